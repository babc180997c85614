"""The words that many pages share, and small tools for making sentences."""

from __future__ import annotations

from collections.abc import Sequence

from ..text import Text
from ..types import Area
from ..verdict.lines import Status

VERDICTS = {
    "AUTHENTIC": Text("AUTHENTIC", "AUTHENTIC 一致"),
    "SUSPICIOUS": Text("SUSPICIOUS", "SUSPICIOUS 可疑"),
    "MISMATCH": Text("MISMATCH", "MISMATCH 不符"),
    "INCONCLUSIVE": Text("INCONCLUSIVE", "INCONCLUSIVE 无法判定"),
    "ERROR": Text("Could not test", "无法测试"),
}
"""Each label as people read it."""
AREAS = {
    Area.MODEL: Text("Model", "模型"),
    Area.BILL: Text("Bill", "计费"),
    Area.CACHE: Text("Cache", "缓存"),
    Area.TAMPERING: Text("Tampering", "篡改"),
    Area.FEATURES: Text("Features", "功能"),
    Area.SERVICE: Text("Service", "服务"),
    Area.CHANNEL: Text("Channel", "渠道"),
}
STATUSES: dict[Status, Text] = {
    Status.PASSED: Text("passed", "通过"),
    Status.FAILED: Text("failed", "未通过"),
    Status.UNSETTLED: Text("unsettled", "未确定"),
    Status.NOT_CHECKED: Text("not checked", "未检查"),
}
TONES = {
    "AUTHENTIC": "good",
    "SUSPICIOUS": "warn",
    "MISMATCH": "bad",
    "INCONCLUSIVE": "none",
    "ERROR": "none",
    "IDENTIFIED": "ours",
    "passed": "good",
    "failed": "bad",
    "unsettled": "warn",
    "not_checked": "none",
}
"""The colour of each label and status."""
NOTE, COST = Text("Note", "备注"), Text("Spent", "花费")
CHAIN = Text("Chain head", "哈希链头")
RELAY, MODEL, VERDICT = Text("Relay", "中转"), Text("Model", "模型"), Text("Verdict", "结论")
SESSION = Text("Session", "会话花费")
NOTHING = Text("", "")


def when(date: str) -> str:
    """To the minute."""
    return date[:16].replace("T", " ")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def either(names: Sequence[str]) -> Text:
    return Text(" or ".join(names), " 或 ".join(names))


def span(first: str, last: str, zh: str = "至") -> Text:
    return (
        Text(first, first) if first == last else Text(f"{first} to {last}", f"{first} {zh} {last}")
    )


def capitalised(text: Text) -> Text:
    return Text(text.en[:1].upper() + text.en[1:], text.zh)


def with_stop(text: Text) -> Text:
    return Text(f"{text.en}.", f"{text.zh}。")


def without_stop(text: Text) -> Text:
    return Text(text.en.removesuffix("."), text.zh.removesuffix("。"))
