"""The relay's own list of models: for a name that it does not know, or that a tool leaves open."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from ..catalog.names import read_name
from ..errors import SothstanError, UsageError
from ..http import Budget, Spend
from ..runner.options import Options
from ..runner.session import new_client
from ..text import Text, join, printable
from .arguments import Sending
from .sources.claude_code import DEFAULT_MODEL, TIERS
from .sources.connection import Connection

_SHOWN = 5
_LIKE = 0.6
_STANDS_FOR = {
    **{tier: (tier,) for tier in TIERS},
    "opusplan": ("sonnet",),
    "best": ("fable", "opus"),
}
"""Claude Code's short names, and the tiers that each may mean."""


def listed(url: str, options: Options, model: str = "") -> list[str]:
    """Many relays keep no list, so a failure gives an empty one."""
    try:
        return new_client(url, model, options, Budget(Spend.default_for(4))).list_models()
    except UsageError:
        raise
    except SothstanError:
        return []


def nearest(name: str, names: Sequence[str]) -> list[str]:
    """Other spellings of the same model, or else the names that look most like it."""
    wanted = read_name(name)
    others = [each for each in dict.fromkeys(names) if each != name]

    def likeness(other: str) -> float:
        forms = (name.casefold(), other.casefold()), (wanted.line, read_name(other).line)
        part = name.casefold() in other.casefold()
        return max(_LIKE * part, *(SequenceMatcher(None, *form).ratio() for form in forms))

    scores = {each: likeness(each) for each in others}
    same = [each for each in others if read_name(each).line == wanted.line]
    like = [each for each in others if scores[each] >= _LIKE]
    return sorted(same or like, key=lambda each: (-scores[each], len(each)))[:_SHOWN]


def _some_of(names: Sequence[str]) -> Text:
    some = [printable(name, 80) for name in names[: 2 * _SHOWN]]
    more = len(names) - len(some)
    if not more:
        return Text(f"The relay lists {', '.join(some)}.", f"中转提供的模型有：{'、'.join(some)}。")
    return Text(
        f"The relay lists {', '.join(some)} and {more} more.",
        f"中转提供 {'、'.join(some)} 等 {len(names)} 个模型。",
    )


def _suggestion(name: str, names: Sequence[str]) -> Text | None:
    """What to say when the relay, which lists `names`, has refused the model `name`."""
    if name in names:
        return Text(
            "It does list that name, so your key may lack access, or its channel may be down.",
            "不过它的模型列表里有这个名字，可能是你的密钥没有权限，或对应的渠道暂时不可用。",
        )
    if near := [printable(each, 80) for each in nearest(name, names)]:
        return Text(
            f"The nearest names that it lists: {', '.join(near)}.",
            f"它的模型列表里最接近的名字：{'、'.join(near)}。",
        )
    return _some_of(names) if names else None


def explain(error: SothstanError, url: str, options: Options, asked: Sequence[str]) -> None:
    """Add to an error about one of the `asked` models what the relay's list says."""
    if error.kind == "model":
        names = listed(url, options, asked[0])
        refused = next((name for name in asked if name not in names), asked[0])
        if hint := _suggestion(refused, names):
            error.text = join([error.text, hint])


def as_sent(name: str, connection: Connection) -> str:
    """Claude Code keeps `[1m]` to itself, and sends what a short name or an override is set to."""

    def plain(typed: str) -> str:
        return re.sub(r"(?i)\[1m\]$", "", typed)

    if not connection.of_claude_code:
        return name
    name = DEFAULT_MODEL if plain(name).lower() == "default" else plain(name)
    tiers = _STANDS_FOR.get(name.lower(), ())
    name = next(
        (plain(connection.aliases[tier]) for tier in tiers if tier in connection.aliases), name
    )
    overridden = _newest_of_tier(name, list(connection.renames)) or name
    return plain(connection.renames.get(overridden, name))


def is_open(name: str) -> bool:
    """Whether the name leaves the choice of model to the tool."""
    return name.lower() in ("", *_STANDS_FOR)


def _newest_of_tier(name: str, names: Sequence[str]) -> str | None:
    for tier in _STANDS_FOR.get(name.lower(), ()):
        read = {each: read_name(each) for each in names}
        if fitting := [n for n, it in read.items() if (it.stem, it.tier) == ("claude", (tier,))]:
            return max(fitting, key=lambda n: (read[n].version, not read[n].effort, -len(n)))
    return None


def newest(name: str, names: Sequence[str]) -> str | None:
    """The listed model that an open name most likely stands for."""
    return _newest_of_tier(name, names) or (names[0] if len(names) == 1 else None)


def meant(model: str, connection: Connection, call: Sending) -> str:
    """The model that `--model`, or else the tool's settings, stand for."""
    name = as_sent((model or connection.model or "").strip(), connection)
    if not is_open(name):
        return name
    names = [] if call.dry_run else listed(connection.url_for(call.api), call.options)
    if chosen := newest(name, names):
        shown = printable(chosen, 80)
        call.listener.tell(
            Text(
                f"Model: {shown}, from the relay's list, since the settings leave it open. "
                "--model names another.",
                f"模型：{shown}（配置里没写具体的模型，选自中转的模型列表；可用 --model 另选）",
            )
        )
        return chosen
    offered = _some_of(names) if names else Text("", "")
    raise UsageError(
        f"The settings name no exact model. Give yours with --model. {offered.en}".strip(),
        f"配置里没有写具体的模型，请用 --model 指明你买的是哪一个。{offered.zh}",
    )
