"""What all replies show of the gateway: text that it adds, its notices, labels and headers.

None of it bears on which model answers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ...catalog.names import find_name
from ...identity.baselines.words import HASHED
from ...text import Text
from ...types import Area, Figures, Finding, Observation, Threshold
from ..gateway_text import SUPPORT, TERSE_BYTES, UNQUOTED, has_a_brand, is_unbilled
from ..judgement import Alarm, Case, Judgement, checked_if, request_ids
from ..probe import Probe, Schedule

ADDED = Threshold(
    "text_added_replies", 2, "Replies with a branded or unbilled line that raise `text_added`"
)
BYTES_A_TOKEN = Threshold(
    "output_bytes_a_token", 12, "Output counts are taken for wrong above this many bytes a token"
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
    texts = Counter(each.set_apart or HASHED for each in observations)
    return next((text for text, _ in texts.most_common() if not text.startswith(HASHED)), "")


def _notices(case: Case) -> list[Finding]:
    traffic = case.endpoint.traffic
    notices = [each for each in traffic.observations if each.fault == "notice"]
    if not notices:
        return []
    count, replies, said = len(notices), len(notices) + len(traffic.replies), _commonest(notices)
    such = Text(f' such as "{said}"', f"“{said}”之类的") if said else Text("", "")
    text = Text(
        f"{count} of {replies} replies ({count / replies:.0%}) were a notice{such.en}, "
        "and not the model's answer. They were set apart.",
        f"{replies} 条回复中有 {count} 条（{count / replies:.0%}）是{such.zh}通知，"
        "不是模型的回答，已剔除。",
    )
    figures: Figures = {"notices": count, "share": round(count / replies, 3), "text": said or None}
    return [Finding("notices_set_apart", "note", text, figures, Area.SERVICE)]


def _with_relays_text(
    quoted: Sequence[Observation], replies: Sequence[Observation]
) -> list[Observation]:
    """A model may open every reply with one polite line, but it is billed for that line, and puts
    no link or brand in it."""
    counts_hold = all(
        e.length <= BYTES_A_TOKEN * (e.output_tokens or e.length) + TERSE_BYTES for e in replies
    )

    def is_the_relays(reply: Observation) -> bool:
        line, output = reply.set_apart or "", reply.output_tokens
        written = output and output - (reply.thinking_tokens or 0)
        return has_a_brand(line) or (counts_hold and is_unbilled(line, written))

    return list(filter(is_the_relays, quoted))


def _banners(case: Case) -> list[Finding]:
    replies = case.endpoint.traffic.replies
    marked = [each for each in replies if each.set_apart]
    if not marked:
        return []
    quoted = [each for each in marked if each.set_apart != UNQUOTED]
    some, total = len(marked), len(replies)
    count = Text(f"{some} of {total} replies", f"{total} 条回复中有 {some} 条")
    usual = {each.set_apart for each in case.claimed.traffic.replies}
    relays = [each for each in _with_relays_text(quoted, replies) if each.set_apart not in usual]
    figures: Figures = {
        "replies": some,
        "text": _commonest(relays or quoted) or None,
        "request_ids": request_ids(relays),
    }
    if not quoted:
        text = Text(
            f"{count.en} had text before the answer, such as thinking. It was set apart.",
            f"{count.zh}在回答前带有思考之类的文字，已剔除。",
        )
        return [Finding("text_added", "note", text, figures)]
    text = Text(
        f'{count.en} carry text that is no part of the answer: "{figures["text"]}". '
        "It was set apart before the answers were judged.",
        f"{count.zh}夹带了不属于回答的文字：“{figures['text']}”。判断前已将其剔除。",
    )
    return [Finding("text_added", "alarm" if len(relays) >= ADDED else "note", text, figures)]


def _judge(nothing: None, case: Case) -> Judgement:
    traffic = case.endpoint.traffic
    findings = [*_banners(case), *_notices(case), *_model_field(case), *_headers(traffic.gateways)]
    return checked_if(len(traffic.replies) >= SUPPORT)._replace(findings=findings)


_ADDED = Alarm(
    "text_added",
    Text("the relay adds text of its own to replies", "中转在回复里夹带了自己的文字"),
    Text(
        "Ask the seller to turn it off: added text can break programs that parse replies.",
        "请卖家关掉它：夹带的文字可能让解析回复的程序出错。",
    ),
)

PROBE = Probe(
    "added_text",
    Text("text added to replies", "回复里是否夹带文字"),
    Area.TAMPERING,
    _judge,
    schedule=Schedule(priority=140, needs=(), reads_others=True),
    alarms=(_ADDED,),
)
