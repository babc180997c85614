"""The figures. Widths are percentages, so labels keep their size on a phone."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from html import escape
from itertools import pairwise
from typing import NamedTuple


def _figure(height: int, parts: Sequence[str]) -> str:
    return f'<svg height="{height}" role="img">{"".join(parts)}</svg>'


def _label(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}%" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, style: str = "") -> str:
    return f'<line class="{style}" x1="{x1:.1f}%" y1="{y1:.0f}" x2="{x2:.1f}%" y2="{y2:.0f}"/>'


def share_bar(estimate: float, low: float, high: float) -> str:
    def x(share: float) -> float:
        return 4 + 92 * share

    ticks = [step / 4 for step in range(5)]
    return _figure(
        56,
        [
            *(_line(x(t), 2, x(t), 34) + _label(x(t), 52, f"{t:.0%}") for t in ticks),
            _line(x(0), 18, x(1), 18),
            f'<g class="rival"><rect x="{x(low):.1f}%" width="{x(high) - x(low):.1f}%" y="9" '
            f'height="18" opacity=".3"/><circle cx="{x(estimate):.1f}%" cy="18" r="7"/></g>',
        ],
    )


def fit_bars(rows: Sequence[tuple[str, float, str]], needed: float, band: str) -> str:
    """A bar for each name, fit and style, over the band in which a model's own lists lie."""
    top, step = 2 - needed, 42
    bottom = 22 + step * len(rows)

    def x(fit: float) -> float:
        return 100 * min(max(fit, 0.005), top) / top

    parts = [
        f'<rect class="good" x="{x(needed):.1f}%" width="{100 - x(needed):.1f}%" y="20" '
        f'height="{bottom - 20}" opacity=".12"/>',
        _line(x(1), 20, x(1), bottom, "change"),
        _label(100, 13, band, "end"),
        _label(0, bottom + 16, "0", "start"),
        _label(x(1), bottom + 16, "1"),
    ]
    for at, (name, fit, style) in enumerate(rows):
        y = 36 + step * at
        parts.append(
            f'<g class="{style} bar">{_label(0, y, f"{name}  {fit:.2f}", "start")}'
            f'<rect width="{x(fit):.1f}%" y="{y + 6}" height="14" rx="3"/></g>'
        )
    return _figure(bottom + 20, parts)


def curves(series: Mapping[str, Sequence[int]]) -> str:
    """One line for each style's values, over a common axis that starts at 0."""
    top = max(1, *(max(values) for values in series.values()))

    def y(value: float) -> float:
        return 150 - 140 * value / top

    parts = [
        _line(12, y(value), 100, y(value)) + _label(10, y(value) + 4, str(value), "end")
        for value in (0, top // 2, top)
    ]
    for style, values in sorted(series.items()):  # wide, then solid, then dashed
        points = [(13 + 86 * at / max(1, len(values) - 1), y(v)) for at, v in enumerate(values)]
        lines = "".join(_line(*start, *end) for start, end in pairwise(points))
        parts.append(f'<g class="{style} series">{lines}</g>')
    return _figure(160, parts)


def timeline(tones: Sequence[str], changes: Sequence[int], first: str, last: str) -> str:
    """One bar for each check, and a dashed line before each change."""
    step = 100 / len(tones)
    bars = [
        f'<rect class="{tone}" x="{(at + 0.08) * step:.3f}%" width="{0.84 * step:.3f}%" y="10" '
        'height="34"/>'
        for at, tone in enumerate(tones)
    ]
    marks = [_line(at * step, 0, at * step, 54, "change") for at in changes]
    return _figure(74, [*bars, *marks, _label(0, 70, first, "start"), _label(100, 70, last, "end")])


class Point(NamedTuple):
    name: str
    x: float
    y: float
    style: str


def scatter(points: Sequence[Point], show_y: Callable[[float], str]) -> str:
    """Both axes start at 0. A name that would cover another moves down."""
    right, top = (1.1 * max(values) or 1 for values in zip(*(p[1:3] for p in points), strict=True))

    def x(value: float) -> float:
        return 16 + 82 * value / right

    def y(value: float) -> float:
        return 190 - 180 * value / top

    parts = [
        _line(16, y(value), 100, y(value)) + _label(14, y(value) + 4, show_y(value), "end")
        for value in (0, top / 2.2, top / 1.1)
    ]
    parts += [_label(x(value), 208, f"{value:.0f}") for value in (0, right / 2.2, right / 1.1)]
    taken: list[tuple[float, float]] = []
    for name, across, up, style in sorted(points, key=lambda point: -point.y):
        at, height = x(across), y(up) + 4
        beside, anchor = (at - 2.5, "end") if at > 75 else (at + 2.5, "start")
        middle = beside + (10 if anchor == "start" else -10)
        while any(abs(middle - a) < 20 and abs(height - b) < 14 for a, b in taken):
            height += 7
        taken.append((middle, height))
        dot = f'<circle class="{style}" cx="{at:.1f}%" cy="{y(up):.0f}" r="6"/>'
        parts.append(dot + _label(beside, height, name[:24], anchor))
    return _figure(round(max(214, *(height + 4 for _, height in taken))), parts)
