"""`identify`: which model is behind an endpoint, or behind a chat that has no API?"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields

from ..errors import UsageError
from ..identity.references.screening import Flaw
from ..identity.standing import ListEvidence
from ..runner.by_hand import ByHand
from ..runner.options import DepthOptions, ReferenceFileOptions, flag_name
from ..runner.results import Result
from ..storage import files
from ..text import Text, join
from .arguments import IdentifyArguments, ReplyText, WithJson, as_list
from .inputs import with_inputs
from .outputs import Outputs
from .plain import Preview, previewable

_MOST_REPLIES = 200
_REPLY_BYTES = 2**18
_NAMED = 3
HOW_TO_ASK = Text(
    "Open a new chat for each prompt, with search and code tools off and as little thinking as "
    "it allows.",
    "每条提示词都要新开一个对话，关闭联网搜索和代码工具，并尽量关掉深度思考。",
)
_HOW_TO_GO_ON = Text(
    "Save each reply as a text file, then run: sothstan identify --replies FILE...",
    "把每条回复各存成一个文本文件，然后运行：sothstan identify --replies 文件...",
)


_WITH_NO_API = {
    "model",
    "transport",
    "verbose",
    *(
        each.name
        for group in (WithJson, DepthOptions, ReferenceFileOptions)
        for each in fields(group)
    ),
}
"""The options that every way with no API takes."""
_ALSO_TAKES = {"prompts": (), "paste": ("out", "force"), "replies": ("out", "force", "encoding")}


def _refuse_idle(names: Iterable[str], way: str) -> None:
    if idle := ", ".join(map(flag_name, names)):
        raise UsageError(
            f"With {way}, leave out {idle}, which would do nothing.",
            f"{idle} 在使用 {way} 时不起作用，请去掉。",
        )


def _prompts(by_hand: ByHand, call: IdentifyArguments) -> Preview:
    by_length: dict[int, str] = {}
    while len(by_length) < by_hand.test.quota.needed:
        prompt, asked = by_hand.prompt(call.lang)
        by_length[asked] = prompt
    prompts = list(by_length.values())
    lines = [Text(line, line) for prompt in prompts for line in ("", prompt)][1:]
    preview = Preview({"kind": "prompts", "exit_code": 0, "prompts": prompts}, unwrapped=lines)
    call.listener.show_plain(preview)
    for hint in () if call.json else (HOW_TO_ASK, _HOW_TO_GO_ON):
        call.listener.tell(hint)
    return preview


def _add_replies(by_hand: ByHand, call: IdentifyArguments) -> None:
    replies: list[tuple[str | None, str]] = []
    for each in call.replies:
        if isinstance(each, ReplyText):
            replies.append((each.text, ""))
        else:
            replies += [(None, path) for path in files.expand([os.fspath(each)])]
    if len(replies) > _MOST_REPLIES:
        raise UsageError(
            f"--replies takes at most {_MOST_REPLIES} files.",
            f"--replies 最多接受 {_MOST_REPLIES} 个文件。",
        )
    for at, (text, path) in enumerate(replies, 1):
        flaws = by_hand.add(
            files.read_text(path, _REPLY_BYTES, call.encoding) if text is None else text
        )
        for nth, flaw in enumerate(flaws, 1):
            name = (path or f"#{at}") + f" ({nth}/{len(flaws)})" * (len(flaws) > 1)
            if flaw:
                en, zh = flaw.text
                call.listener.tell(Text(f"{name} is not counted: {en}.", f"{name} 不计入：{zh}。"))


def _confirmation(flaws: Sequence[Flaw | None], so_far: ListEvidence) -> Text:
    """What became of one paste, and how far the run has got."""
    parts = [
        Text(f"Not counted: {flaw.text.en}.", f"这条不计入：{flaw.text.zh}。")
        for flaw in flaws
        if flaw
    ]
    if taken := flaws.count(None):
        parts.append(Text(f"Got {taken} list{'s' * (taken > 1)}.", f"收到 {taken} 条数列。"))
    done, names = so_far.usable, so_far.candidates[:_NAMED]
    total = max(so_far.needed or 0, done + so_far.more) if so_far.more else done
    if names:
        like = Text(f"; so far like {' or '.join(names)}", f"；目前像 {' 或 '.join(names)}")
    elif done:
        like = Text("; so far like no known model", "；目前不像任何已知模型")
    else:
        like = Text("", "")
    return join([*parts, Text(f"{done} of {total}{like.en}.", f"进度 {done}/{total}{like.zh}。")])


def _converse(by_hand: ByHand, paste: Callable[[str], str | None], call: IdentifyArguments) -> None:
    try:
        wanted = by_hand.wanted()
        while wanted > 0:
            prompt, asked = by_hand.prompt(call.lang)
            if (reply := paste(prompt)) is None:
                return
            flaws = by_hand.add(reply, asked)
            call.listener.tell(_confirmation(flaws, by_hand.so_far()))
            wanted = max(0, wanted - len(flaws)) or by_hand.wanted()
    except KeyboardInterrupt:
        if not by_hand.observations:
            raise


def _ask_endpoint(call: IdentifyArguments) -> Result | Preview:
    """The one way that needs the runner and the HTTP client, so it loads them."""
    from ..runner.check import identify_job
    from .running import carry_out, resolve_endpoint

    call = resolve_endpoint(call)
    job = identify_job(call.url, call.model, call.options)
    return carry_out(job, job.run, call)


@previewable
def identify(
    url: str | None = None, model: str | None = None, **options: object
) -> Result | Preview:
    """Which model is this? Ask the endpoint for `model`, or take the replies to `prompts` from a
    chat. Such replies, with a `model`, get a check's verdict."""
    if replies := options.get("replies"):
        options["replies"] = [ReplyText(r) if isinstance(r, str) else r for r in as_list(replies)]
    call = with_inputs(IdentifyArguments.read(options, url=url, model=model))
    given = [name for name, value in options.items() if value or type(value) in (int, float)]
    live = call.url or call.from_ or call.via
    if sum(map(bool, (live, call.paste, call.prompts, call.replies))) != 1:
        raise UsageError(
            "Give just one of: a URL with --model, --paste, --prompts or --replies.",
            "请在以下方式中选一种：接口地址加 --model、--paste、--prompts 或 --replies。",
        )
    if live:
        _refuse_idle({"encoding"}.intersection(given), "URL")
        return _ask_endpoint(call)
    way = next(name for name in _ALSO_TAKES if name in given)
    _refuse_idle(
        [n for n in given if n not in (way, *_WITH_NO_API, *_ALSO_TAKES[way])], flag_name(way)
    )
    by_hand = ByHand(call.model or None, call.options)
    if call.prompts:
        return _prompts(by_hand, call)
    outputs = Outputs(call)
    _add_replies(by_hand, call)
    if call.paste:
        _converse(by_hand, call.paste, call)
    result = by_hand.result()
    outputs.write_report(result)
    return result
