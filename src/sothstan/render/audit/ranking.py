"""Each model's relays in order, and one sentence on which to keep."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...catalog.names import read_name
from ...catalog.prices import Price
from ...storage.audit import Row
from ...text import Text, join
from ...types import Area
from ...verdict.lines import Status
from ...verdict.ranking import LEVEL_COST, LEVEL_SPEED, Measures, Tier, rank
from ...verdict.session_cost import TURNS
from .. import svg
from ..page import Facts, Figure, Line, Section, Table, Words
from ..words import AREAS, NOTHING, RELAY, SESSION, TONES, VERDICT, VERDICTS

RULE = Text(
    "Passes with no failed line come first, then other passes, the unsettled and the flagged. "
    "Within each, the cheaper session comes first; costs are compared only in one currency. Costs "
    f"within {LEVEL_COST:.0%}, or whose ranges overlap, are level (=). A session is {TURNS} turns "
    "of a coding agent; Cache is the follow-ups that hit the prompt cache.",
    "各项均无问题的通过在最前，其次是其他通过、未确定、发现问题。同一档里会话花费低的在前，"
    f"只比较同一币种。相差不到 {LEVEL_COST:.0%} 或范围重叠的算并列（=）。"
    f"一次会话指编程助手的 {TURNS} 轮对话；“缓存”是命中提示词缓存的追问次数。",
)
_NAMED = 3
_MOST_POINTS = 24
_DOTS = {
    "good": Text("passed", "通过"),
    "warn": Text("suspicious, or a line failed", "可疑，或有未通过的项"),
    "bad": Text("another model", "不是这个模型"),
    "none": Text("unsettled", "未确定"),
}


class Ranked(NamedTuple):
    row: Row
    measures: Measures
    rank: int
    tier: Tier
    level: bool

    @property
    def place(self) -> str:
        return f"{self.rank}{'=' * self.level}"


def rankings(rows: Sequence[Row]) -> list[list[Ranked]]:
    """One for each model, however its relays spell it. The most widely offered is first."""
    by_model: dict[object, list[Row]] = {}
    for row in rows:
        by_model.setdefault(read_name(row.model), []).append(row)
    every = []
    for same in sorted(by_model.values(), key=len, reverse=True):
        measures = [row.measures or Measures.of(row.open().report) for row in same]
        places = rank([(row.label, each) for row, each in zip(same, measures, strict=True)])
        shared = {a.rank for a, b in pairwise(places) if a.rank == b.rank}
        every.append(
            [Ranked(same[at], measures[at], n, tier, n in shared) for at, n, tier in places]
        )
    return every


def _money(measures: Measures) -> Callable[[float], str]:
    return Price(currency="CNY" if measures.currency == "CNY" else "USD").show


def cost(measures: Measures) -> Text:
    if measures.currency is None:
        return Text("-", "-")
    show = _money(measures)
    low, high = show(measures.cost_low or 0), show(measures.cost_high or 0)
    amount = low if low == high else f"{low}–{high}"
    at = Text(" at list price", "（按官方价）") if measures.at_list_price else NOTHING
    return Text(amount + at.en, amount + at.zh)


def _names(ranked: Sequence[Ranked]) -> Text:
    names, more = [each.row.name for each in ranked[:_NAMED]], len(ranked) - _NAMED
    if more > 0:
        return Text(
            f"{', '.join(names)} and {more} more", f"{'、'.join(names)} 等 {len(ranked)} 家"
        )
    return Text(" and ".join(filter(None, [", ".join(names[:-1]), names[-1]])), "、".join(names))


def _lines(measures: Measures) -> list[Line]:
    """Without Channel, which never passes or fails."""
    areas = (area for area in Area if area is not Area.CHANNEL and area.value in measures.lines)
    return [Line(area, Status(measures.lines[area.value]), ()) for area in areas]


def _faster(level: Sequence[Ranked]) -> Ranked | None:
    by_speed = sorted(level, key=lambda each: -(each.measures.tokens_per_second or 0))
    first, second = (each.measures.tokens_per_second for each in by_speed[:2])
    return by_speed[0] if first and second and first > LEVEL_SPEED * second else None


def _why_first(best: Ranked, second: Ranked | None) -> Text:
    if second and second.tier is best.tier:
        ours, (en, zh) = cost(best.measures), cost(second.measures)
        return Text(
            f"it passed, and a session costs {ours.en}, against {en} at {second.row.name}",
            f"它通过了检测，一次会话花 {ours.zh}，而 {second.row.name} 要 {zh}",
        )
    if best.tier is Tier.CLEAN_PASS:
        return Text("it alone passed with no failed line", "只有它通过了检测且各项都没有问题")
    return Text("it alone passed", "只有它通过了检测")


def which_to_keep(ranked: Sequence[Ranked]) -> Text:
    best, level = ranked[0], [each for each in ranked if each.rank == 1]
    if best.tier > Tier.PASS:
        return Text(
            "None of them passed, so none can be recommended.", "没有一家通过检测，无法推荐。"
        )
    names = _names(level)
    if len({each.measures.unit for each in level}) > 1:
        return Text(
            f"{names.en} passed, but their costs cannot be compared: give each one's "
            "price, in one currency.",
            f"{names.zh} 都通过了检测，但花费无法比较：请用同一币种给出各家的价格。",
        )
    if len(level) == 1:
        why = _why_first(best, ranked[1] if ranked[1:] else None)
    elif faster := _faster(level):
        best = faster
        why = Text("it is level on cost, and clearly faster", "花费相当，而它明显更快")
    else:
        unpriced = best.measures.unit is None or best.measures.at_list_price
        prices = Text("Their own prices might.", "给出各家的实际价格，也许能分出高下。")
        return join(
            [Text(f"Nothing parts {names.en}.", f"{names.zh} 不相上下。"), *[prices] * unpriced]
        )
    flaws = (AREAS[each.area] for each in _lines(best.measures) if each.status is Status.FAILED)
    if (failed := join(flaws, ", ", "、")).en:
        why = Text(
            f"{why.en}, though it failed on {failed.en}", f"{why.zh}，不过“{failed.zh}”未通过"
        )
    return Text(f"Keep {best.row.name}: {why.en}.", f"建议留下 {best.row.name}：{why.zh}。")


def _figures(measures: Measures) -> list[str]:
    hits, first, pace = measures.cache_hits, measures.first_token_ms, measures.tokens_per_second
    return [
        "-" if hits is None else f"{hits:g}/{measures.follow_ups or 0:g}",
        "-" if first is None else f"{first / 1000:.1f} s",
        "-" if pace is None else f"{pace:.0f}",
        f"{measures.failures}/{measures.requests}",
    ]


_HEADER = (
    "#",
    RELAY,
    VERDICT,
    SESSION,
    AREAS[Area.CACHE],
    Text("1st token", "首字"),
    Text("Tokens/s", "token/秒"),
    Text("Failed", "失败"),
)


def _table(ranked: Sequence[Ranked]) -> Table:
    model = ranked[0].row.model
    rows: list[list[Words]] = [
        [e.place, e.row.name, VERDICTS[e.row.label], cost(e.measures), *_figures(e.measures)]
        for e in ranked
    ]
    heading = Text(f"Which to keep for {model}", f"{model} 留哪家")
    statuses = [_lines(each.measures) for each in ranked]
    return Table(_HEADER, rows, heading, which_to_keep(ranked), statuses=statuses)


def _plot(ranked: Sequence[Ranked]) -> list[Figure]:
    """Of the relays whose cost is in the unit of the best one that has a speed."""
    timed = [each for each in ranked if each.measures.unit and each.measures.tokens_per_second]
    shown = [each for each in timed if each.measures.unit == timed[0].measures.unit][:_MOST_POINTS]
    if len(shown) < 2:
        return []
    points = [
        svg.Point(
            each.row.name,
            each.measures.tokens_per_second or 0,
            each.measures.cost,
            "warn" if each.tier is Tier.PASS else TONES[each.row.label],
        )
        for each in shown
    ]
    sign = _money(shown[0].measures)
    caption = Text(
        "Up is a dearer session, and right is more tokens a second. Of those that passed, lower "
        "right is best.",
        "越靠上会话越贵，越靠右每秒输出的 token 越多；通过的几家里，右下角最好。",
    )
    legend = [(style, name) for style, name in _DOTS.items() if style in {p.style for p in points}]
    heading = Text("Cost against speed", "花费与速度")
    return [Figure(svg.scatter(points, sign), heading, caption, legend)]


def ranking_sections(rows: Sequence[Row]) -> list[Section]:
    """None for an audit in which no two relays sell one model."""
    sections: list[Section] = []
    for ranked in (each for each in rankings(rows) if len(each) > 1):
        sections += [_table(ranked), *_plot(ranked)]
    return [*sections, Facts([(Text("Order", "排序"), RULE)])] if sections else []
