"""The relay's own list of models: for a name that it does not know, or that a tool leaves open."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import SequenceMatcher

from ..catalog.names import read_name
from ..errors import SothstanError, UsageError
from ..http import Budget, Spend
from ..runner.options import Options
from ..runner.session import new_client
from ..text import Text, first_few, join

_SHOWN = 5
_LIKE = 0.6


def fetch(url: str, options: Options, model: str = "") -> list[str]:
    return new_client(url, model, options, Budget(Spend.default_for(4))).list_models()


def listed(url: str, options: Options, model: str = "") -> list[str]:
    """Many relays keep no list, so a failure gives an empty one."""
    try:
        return fetch(url, options, model)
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


def some_of(names: Sequence[str]) -> Text:
    some = first_few(names, 2 * _SHOWN)
    return Text(f"The relay lists {some}.", f"中转提供的模型有：{some}。")


def _suggestion(name: str, names: Sequence[str]) -> Text | None:
    """What to say when the relay, which lists `names`, has refused the model `name`."""
    if name in names:
        return Text(
            "It does list that name, so your key may lack access, or its channel may be down.",
            "不过它的模型列表里有这个名字，可能是你的密钥没有权限，或对应的渠道暂时不可用。",
        )
    if near := first_few(nearest(name, names)):
        return Text(
            f"The nearest names that it lists: {near}.", f"它的模型列表里最接近的名字：{near}。"
        )
    return some_of(names) if names else None


def explain(error: SothstanError, url: str, options: Options, asked: Sequence[str]) -> None:
    """Add to an error about one of the `asked` models what the relay's list says."""
    if error.kind == "model":
        names = listed(url, options, asked[0])
        refused = next((name for name in asked if name not in names), asked[0])
        if hint := _suggestion(refused, names):
            error.text = join([error.text, hint])
