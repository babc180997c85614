"""What gateways change honestly. All of it is shown, and none of it weighs."""

from __future__ import annotations

from collections.abc import Collection

from ..probes.probe import Readings
from ..text import Text
from ..types import Finding
from .weights import ignores_temperature


def _model_field(
    here: Readings, claimed: Readings, names: Collection[str], rivals: Collection[str]
) -> list[Finding]:
    expected = {*names, *claimed.get("replies", {}).get("models", ())}
    others = [name for name in here["replies"]["models"] if name not in expected]
    if not others:
        return []

    def owner(label: str) -> str:
        """The longest known name in a label, so that "m-mini-0105" is not taken for "m"."""
        inside = [name for name in (*expected, *rivals) if name.lower() in label.lower()]
        return max(inside, key=len, default="")

    rival = next((owner(label) for label in others if owner(label) in rivals), None)
    shown = ", ".join(others)
    text = Text(
        f"Replies are labelled {shown}. A label is free text and weighs nothing.",
        f"回复的 model 字段是 {shown}。这个字段可以随意填写，不作为证据。",
    )
    if rival:
        also = "" if shown == rival else f" ({shown})"
        text = Text(
            f"Replies are labelled as ANOTHER MODEL, {rival}{also}. A label weighs nothing, "
            "but ask the seller why.",
            f"回复的 model 字段写的是【另一个模型】{rival}{also}。它不作为证据，"
            "但值得向卖家问清楚。",
        )
    return [Finding("model_field_differs", "note", text, {"labels": others, "rival": rival})]


def _parameters(here: Readings, claimed: Readings, same_api: bool) -> list[Finding]:
    theirs = claimed.get("limits", {}) if same_api else {}
    ignored = {
        name
        for name, honoured in here.get("limits", {}).items()
        if not honoured and theirs.get(name, name == "cap")
    }
    if claimed and same_api:
        ignored |= set(here["replies"]["dropped"]) - set(claimed["replies"]["dropped"])
    if ignores_temperature(here.get("precision", {}), claimed.get("precision", {})):
        ignored.add("temperature")
    if not ignored:
        return []
    names = sorted(ignored)
    text = Text(
        f"The endpoint ignores or refuses these parameters: {', '.join(names)}.",
        f"接口忽略或拒绝了这些参数：{'、'.join(names)}。",
    )
    return [Finding("parameter_ignored", "note", text, {"parameters": names})]


def _errors(here: Readings, claimed: Readings) -> list[Finding]:
    theirs = claimed.get("errors", {})
    keys = [
        key for key, family in here.get("errors", {}).items() if theirs.get(key, family) != family
    ]
    text = Text(
        "Invalid requests get other errors than at the baseline's endpoint, "
        "as gateways reword them.",
        "无效请求得到的错误与基线接口不同；网关常会改写错误信息。",
    )
    return [Finding("errors_differ", "note", text, {"requests": sorted(keys)})] if keys else []


def _gateway(here: Readings) -> list[Finding]:
    names = here["replies"]["gateways"]
    listed = ", ".join(names)
    text = Text(f"Headers show a gateway: {listed}.", f"响应头显示经过了网关：{listed}。")
    return [Finding("gateway", "note", text, {"gateways": names})] if names else []


def cached_replies(defeats_variation: bool) -> Finding:
    text = Text(
        "Identical requests get one stored reply. The questions are varied, "
        "so they were not affected.",
        "相同的请求会得到同一条缓存回复。提问每次都有变化，因此不受影响。",
    )
    if defeats_variation:
        text = Text(
            "Replies repeat even when the prompt is varied, as they would from a semantic cache.",
            "即使提示词有变化，回复仍然重复，像是来自语义缓存。",
        )
    return Finding("cached_replies", "note", text, {"defeats_variation": defeats_variation})


def has_exact_cache(here: Readings, claimed: Readings) -> bool:
    """Repeats are a cache's if they share an id that other replies lack, or if the model varies."""
    ours, theirs = here.get("cache", {}), claimed.get("cache", {})
    if ours.get("replies", 0) < 3 or ours["texts"] > 1:
        return False
    one_id = ours["reply_id"] is not None and here["replies"]["reply_ids"] > 1
    return bool(one_id or (theirs.get("replies", 0) >= 4 and theirs["texts"] == theirs["replies"]))


def gateway_notes(
    here: Readings,
    claimed: Readings,
    names: Collection[str],
    rivals: Collection[str],
    same_api: bool,
) -> list[Finding]:
    """`names` are those that the claimed model was asked for by."""
    return [
        *_model_field(here, claimed, names, rivals),
        *_parameters(here, claimed, same_api),
        *(_errors(here, claimed) if same_api else ()),
        *_gateway(here),
    ]
