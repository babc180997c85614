"""The page of a history."""

from __future__ import annotations

from ..text import Text, join
from ..verdict.history import RECENT, Change, Entry, FailedLine, History, NewAlarm
from . import svg
from .page import CANNOT_SHOW, Facts, Figure, Page, Table, Words
from .words import AREAS, CHAIN, NOTE, TONES, VERDICT, VERDICTS, when, with_stop, without_stop

_HEADER = (
    Text("Time (UTC)", "时间（UTC）"),
    VERDICT,
    Text("Details", "详情"),
    Text("Requests", "请求数"),
    CHAIN,
)
_STRICTER = Text(
    "The change alarm is stricter than one check, which flags up to 1 honest run in 100.",
    "变化警报比单次检测更严格；单次检测至多会误报百分之一的诚实接口。",
)


def _change(change: Change) -> Text:
    time = when(change.date)
    if change.kind == "returned":
        return Text(
            f"It matched the claimed model again at {time} UTC.",
            f"{time} UTC 恢复为与声称的模型一致。",
        )
    if change.since is None:
        return Text(
            f"It clearly differed from the claimed model at {time} UTC.",
            f"{time} UTC 时与声称的模型明显不符。",
        )
    since = when(change.since)
    return Text(
        f"Its behaviour changed between {since} and {time} UTC.",
        f"行为在 {since} 到 {time} UTC 之间发生了变化。",
    )


def _alarm(alarm: NewAlarm, history: History) -> Text:
    time = when(alarm.date)
    if alarm.cleared is None:
        return Text(
            f"The alarm {alarm.kind} is new since {time} UTC, and still stands.",
            f"{time} UTC 起出现新警报 {alarm.kind}，至今未消除。",
        )
    until = when(history.entries[alarm.cleared].date)
    return Text(
        f"The alarm {alarm.kind} came at {time} and was gone at {until} UTC.",
        f"警报 {alarm.kind} 出现于 {time}，到 {until} UTC 已消除。",
    )


def _failed_line(failed: FailedLine, history: History) -> Text:
    names = {area.value: name for area, name in AREAS.items()}
    (en, zh), time = names.get(failed.line, (failed.line,) * 2), when(failed.date)
    if failed.cleared is None:
        return Text(
            f"The {en} line turned to failed at {time} UTC.", f"{time} UTC 起“{zh}”一项未通过。"
        )
    until = when(history.entries[failed.cleared].date)
    return Text(
        f"The {en} line failed at {time} and passed again at {until} UTC.",
        f"“{zh}”一项在 {time} 未通过，到 {until} UTC 已恢复。",
    )


def _keeps_failing(history: History) -> Text:
    count = history.recent_rejections
    of = min(int(RECENT), sum(bool(entry.label) for entry in history.entries))
    return Text(
        f"{count} of the last {of} verdicts are against the claimed model",
        f"最近 {of} 次结论中有 {count} 次与声称的模型不符",
    )


def news(history: History) -> list[Text]:
    """How the last check differs from the ones before, and what still stands."""
    *before, last = history.entries
    now = len(before)
    said = [_change(c) for c in history.changes[-1:] if c.at == now or history.away]
    said += [_alarm(a, history) for a in history.new_alarms if a.cleared in (None, now)]
    said += [
        _failed_line(each, history) for each in history.failed_lines if each.cleared in (None, now)
    ]
    if history.keeps_failing:
        said.append(with_stop(_keeps_failing(history)))
    tested = [entry for entry in before if entry.label]
    if not said and last.label and tested and (was := tested[-1]).label != last.label:
        time = when(was.date)
        said.append(
            Text(
                f"This verdict differs from that of {time} UTC, which was {was.label}. "
                "That alone raises no change alarm.",
                f"本次结论与 {time} UTC 的 {was.label} 不同，但仅凭这一点还不算发生变化。",
            )
        )
    return said


def _detail(entry: Entry) -> str:
    share = entry.share if entry.rejected and entry.runner_up_fits else None
    diverted = f"{entry.runner_up} {share.estimate:.0%}" if share and share.low else ""
    return ", ".join(filter(None, [entry.error, diverted, *entry.alarms])) or "-"


def _heading(history: History) -> tuple[str, Text]:
    if history.away:
        return "MISMATCH", Text(
            "CHANGED: it no longer answers as the claimed model does",
            "CHANGED 已变化：回答不再像声称的模型",
        )
    if history.keeps_failing:
        return "SUSPICIOUS", join(
            [Text("FLAGGED: ", "FLAGGED 多次不符："), _keeps_failing(history)], ""
        )
    if kinds := ", ".join(alarm.kind for alarm in history.standing_alarms):
        return "SUSPICIOUS", Text(f"NEW ALARM: {kinds}", f"NEW ALARM 新警报：{kinds}")
    if history.changes:
        return "SUSPICIOUS", Text(
            "CHANGED: it left the claimed model, and came back",
            "CHANGED 曾变化：偏离过声称的模型，现已恢复",
        )
    if standing := [each for each in history.failed_lines if each.cleared is None]:
        return "SUSPICIOUS", without_stop(_failed_line(standing[-1], history))
    checks = len(history.entries)
    if flagged := sum(entry.label in ("SUSPICIOUS", "MISMATCH") for entry in history.entries):
        return "SUSPICIOUS", Text(
            f"{flagged} of {checks} checks {'was' if flagged == 1 else 'were'} flagged, which "
            "raises no change alarm",
            f"{checks} 次检测中有 {flagged} 次发现问题，但还不构成变化警报",
        )
    if history.failed_lines:
        return "INCONCLUSIVE", Text(
            "A line failed for a while, and passes again", "有一项曾未通过，现已恢复"
        )
    label = "AUTHENTIC" if history.entries[-1].label == "AUTHENTIC" else "INCONCLUSIVE"
    return label, Text("No change in behaviour was seen", "没有发现行为变化")


def history_page(history: History) -> Page:
    entries = history.entries
    labels = [entry.label or "ERROR" for entry in entries]
    facts: list[tuple[Words, Words]] = [
        *((Text("Change", "变化"), _change(each)) for each in history.changes),
        *((Text("Alarm", "警报"), _alarm(each, history)) for each in history.new_alarms),
        *((Text("Failed", "未通过"), _failed_line(each, history)) for each in history.failed_lines),
        (NOTE, _STRICTER),
        (CHAIN, history.head),
    ]
    first, last = entries[0].date[:10], entries[-1].date[:10]
    timeline = Figure(
        svg.timeline(
            [TONES[each] for each in labels], [each.at for each in history.changes], first, last
        ),
        Text("Timeline", "时间线"),
        Text(
            "One bar for each check. A dashed line marks a change.",
            "每根竖条是一次检测，虚线表示发生变化。",
        ),
        [(TONES[each], VERDICTS[each]) for each in dict.fromkeys(labels)],
    )
    rows: list[list[Words]] = [
        [when(e.date), VERDICTS[name], _detail(e), str(e.requests_used), e.report_head[:12]]
        for e, name in zip(entries, labels, strict=True)
    ]
    subject = f"{entries[0].model} @ {entries[0].url}"
    return Page(
        *_heading(history), subject, [timeline, Facts(facts), Table(_HEADER, rows)], [CANNOT_SHOW]
    )
