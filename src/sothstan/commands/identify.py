from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..errors import UsageError
from ..runner.by_hand import ByHand
from ..runner.check import identify_job
from ..runner.results import Result
from ..storage import files
from ..text import Text
from .calls import Saving, paths, several, spending
from .endpoint import settled
from .outputs import Outputs
from .preview import Preview
from .sending import AtEndpoint
from .spending import carry_out, prepare

_MOST_REPLIES = 200
_REPLY_BYTES = 2**18


@dataclass(frozen=True, kw_only=True)
class IdentifyCall(AtEndpoint, Saving):
    replies: Sequence[files.PathLike] = ()
    """A `str` is a reply, and a `Path` a file that holds one."""
    prompts: bool = False
    paste: Callable[[str], str | None] | None = None
    """Takes a prompt and gives the chat's reply, or `None` to stop."""


def _prompts(by_hand: ByHand, call: IdentifyCall) -> Preview:
    by_length: dict[int, str] = {}
    while len(by_length) < by_hand.test.quota.needed:
        prompt, asked = by_hand.prompt(call.lang)
        by_length[asked] = prompt
    prompts = list(by_length.values())
    lines = [Text(line, line) for prompt in prompts for line in ("", prompt)][1:]
    return Preview({"kind": "prompts", "exit_code": 0, "prompts": prompts}, lines)


def _add_replies(by_hand: ByHand, call: IdentifyCall) -> None:
    replies: list[tuple[str | None, str]] = []
    for each in several(call.replies):
        replies += [(each, "")] if isinstance(each, str) else [(None, path) for path in paths(each)]
    if len(replies) > _MOST_REPLIES:
        raise UsageError(
            f"--replies takes at most {_MOST_REPLIES} files.",
            f"--replies 最多接受 {_MOST_REPLIES} 个文件。",
        )
    for text, path in replies:
        by_hand.add(files.read_text(path, _REPLY_BYTES, call.encoding) if text is None else text)
    for at, flaw in enumerate(by_hand.flaws() if call.listener.hears else ()):
        if flaw:
            name, why = replies[at][1] or f"#{at + 1}", flaw.text
            call.listener.tell(
                Text(f"{name} is not counted: {why.en}.", f"{name} 不计入：{why.zh}。")
            )


def _converse(by_hand: ByHand, paste: Callable[[str], str | None], call: IdentifyCall) -> None:
    try:
        while wanted := by_hand.wanted():
            for _ in range(wanted):
                prompt, asked = by_hand.prompt(call.lang)
                if (reply := paste(prompt)) is None:
                    return
                by_hand.add(reply, asked)
                if flaw := by_hand.flaws()[-1]:
                    call.listener.tell(
                        Text(f"Not counted: {flaw.text.en}.", f"这条不计入：{flaw.text.zh}。")
                    )
    except KeyboardInterrupt:
        if not by_hand.observations:
            raise


@spending(IdentifyCall)
def identify(call: IdentifyCall) -> Result | Preview:
    """Which model is this? Ask the endpoint for `model`, or take the replies to `prompts` from a
    chat. Such replies, with a `model`, get a check's verdict."""
    live = call.url or call.from_
    if sum(map(bool, (live, call.paste, call.prompts, call.replies))) != 1:
        raise UsageError(
            "Give just one of: a URL with --model, --paste, --prompts or --replies.",
            "请在以下方式中选一种：接口地址加 --model、--paste、--prompts 或 --replies。",
        )
    if live:
        call = settled(call)
        job, outputs = identify_job(call.url, call.model, call.options()), Outputs(call)
        return prepare(job, call) or carry_out(job, job.run, outputs)
    by_hand = ByHand(call.model or None, call.options())
    if call.prompts:
        return _prompts(by_hand, call)
    outputs = Outputs(call)
    _add_replies(by_hand, call)
    if call.paste:
        _converse(by_hand, call.paste, call)
    result = by_hand.result()
    outputs.write_report(result)
    return result
