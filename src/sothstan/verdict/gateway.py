"""What all replies show of the gateway. None of it bears on which model answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..catalog.names import find_name
from ..probes.gateway_text import UNQUOTED
from ..probes.probe import Alarm, Case
from ..text import Text
from ..types import Area, Figures, Finding, Observation, Threshold

TEXT_ADDED = Alarm(
    "text_added",
    Text("the relay adds text of its own to replies", "中转在回复里夹带了自己的文字"),
    Text(
        "Ask the seller to turn it off: added text can break programs that parse replies.",
        "请卖家关掉它：夹带的文字可能让解析回复的程序出错。",
    ),
)
TERSE_BYTES = Threshold(
    "terse_bytes", 12, 'An answer of at most this many bytes, such as "OK", is terse'
)
TERSE_REPLIES = Threshold(
    "text_added_terse", 2, "Added text is an alarm if it surrounds this many terse answers"
)
NEARLY_ALL = Threshold(
    "text_added_share", 0.9, "Added text is also an alarm if this share of all replies carry it"
)


def _model_field(case: Case) -> list[Finding]:
    rivals = case.rivals
    expected = {case.run.model, case.run.request_model, case.model, *case.claimed.traffic.labels}
    labels = case.endpoint.traffic.labels
    # A baseline shows which labels to expect. With none, any spelling of the model will do.
    spelled = {name for name in labels if not case.baseline and find_name(name, sorted(expected))}
    others = [name for name in labels if name not in expected | spelled]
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
    figures: Figures = {"labels": others, "rival": rival}
    return [Finding("model_field_differs", "note", text, figures, Area.MODEL)]


def _headers(names: list[str]) -> list[Finding]:
    listed = ", ".join(names)
    text = Text(f"Headers show a gateway: {listed}.", f"响应头显示经过了网关：{listed}。")
    return [Finding("gateway", "note", text, {"gateways": names}, Area.SERVICE)] if names else []


def _commonest(observations: Sequence[Observation]) -> str:
    return Counter(each.set_apart or "" for each in observations).most_common(1)[0][0]


def _notices(case: Case) -> list[Finding]:
    traffic = case.endpoint.traffic
    notices = [each for each in traffic.observations if each.fault == "notice"]
    if not notices:
        return []
    count, replies, said = len(notices), len(notices) + len(traffic.replies), _commonest(notices)
    text = Text(
        f'{count} of {replies} replies ({count / replies:.0%}) were a notice such as "{said}", '
        "and not the model's answer. They were set apart.",
        f"{replies} 条回复中有 {count} 条（{count / replies:.0%}）是“{said}”之类的通知，"
        "不是模型的回答，已剔除。",
    )
    figures: Figures = {"notices": count, "share": round(count / replies, 3), "text": said}
    return [Finding("notices_set_apart", "note", text, figures, Area.SERVICE)]


def _banners(case: Case) -> list[Finding]:
    """A weak model can open many replies with one phrase. So it is an alarm only if it comes with
    nearly all of them, or around answers that are otherwise just as they were asked for."""
    replies = case.endpoint.traffic.replies
    marked = [each for each in replies if each.set_apart]
    if not marked:
        return []
    quoted = [each for each in marked if each.set_apart != UNQUOTED]
    count = (
        f"{len(marked)} of {len(replies)} replies",
        f"{len(replies)} 条回复中有 {len(marked)} 条",
    )
    figures: Figures = {"replies": len(marked), "text": _commonest(quoted) if quoted else None}
    if not quoted:
        text = Text(
            f"{count[0]} had text before the answer, such as thinking. It was set apart.",
            f"{count[1]}在回答前带有思考之类的文字，已剔除。",
        )
        return [Finding("text_added", "note", text, figures, Area.TAMPERING)]
    text = Text(
        f'{count[0]} carry text that is no part of the answer: "{figures["text"]}". '
        "It was set apart before the answers were judged.",
        f"{count[1]}夹带了不属于回答的文字：“{figures['text']}”。判断前已将其剔除。",
    )
    around_terse = sum(each.length <= TERSE_BYTES for each in quoted) >= TERSE_REPLIES
    usual = any(each.set_apart == figures["text"] for each in case.claimed.traffic.replies)
    alarm = (around_terse or len(quoted) >= NEARLY_ALL * len(replies)) and not usual
    return [Finding("text_added", "alarm" if alarm else "note", text, figures, Area.TAMPERING)]


def gateway_findings(case: Case) -> list[Finding]:
    gateways = case.endpoint.traffic.gateways
    return [*_banners(case), *_notices(case), *_model_field(case), *_headers(gateways)]
