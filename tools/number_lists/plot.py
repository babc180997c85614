"""The benchmark's main figures beside the peer's, as SVG."""

from __future__ import annotations

from typing import NamedTuple

from power_plot import text

from .tables import PEER_FIRST, PEER_WRONG, Rate, Results, first_is_right, flagged, rate

SPLITS = ("conditions", "language", "recording")
"""Those on which the peer was measured."""
_OURS, _PALE, _PEER = "#1558c0", "#7fa6e3", "#c2570c"
_WIDTH, _LEFT, _TOP, _GAP, _BAR, _ROW = 210, 86, 44, 62, 15, 66


class _Panel(NamedTuple):
    title: str
    most: int
    series: dict[tuple[str, str], list[Rate | float]]
    """For each name and colour, a figure a split. The peer's have no interval."""


def _draw(left: int, panel: _Panel) -> list[str]:
    def x(percent: float) -> float:
        return left + _WIDTH * percent / panel.most

    bottom = _TOP + _ROW * len(SPLITS) - 12
    parts = [text(left, _TOP - 20, panel.title, "start", 'font-weight="600"')]
    for tick in (0, panel.most / 2, panel.most):
        parts.append(f'<path d="M{x(tick):.0f} {_TOP - 6}V{bottom}" stroke="#e3e6ea"/>')
        parts.append(text(x(tick), bottom + 16, f"{tick:g}%"))
    for place, ((name, colour), figures) in enumerate(panel.series.items()):
        key = bottom + 34 + 18 * place
        parts.append(f'<path d="M{left} {key}h14v11h-14z" fill="{colour}"/>')
        parts.append(text(left + 20, key + 10, name, "start"))
        for row, figure in enumerate(figures):
            value, low, high = figure if isinstance(figure, Rate) else (figure,) * 3
            y = _TOP + _ROW * row + (_BAR + 1) * place
            parts.append(f'<path d="M{left} {y}H{x(value):.1f}v{_BAR}H{left}z" fill="{colour}"/>')
            parts.append(f'<path d="M{x(low):.1f} {y + _BAR / 2}H{x(high):.1f}" stroke="#000"/>')
            parts.append(text(x(high) + 5, y + 12, f"{value:.1f}", "start"))
    return parts


def plot(results: Results) -> str:
    def ours(case: str, counts=flagged) -> list[Rate | float]:
        return [rate(results[split, case], counts) for split in SPLITS if (split, case) in results]

    wrong = {
        ("sothstan", _OURS): ours("honest"),
        ("Peer, 9 lists", "#e3a377"): [*PEER_WRONG[9]],
        ("Peer, 3 lists", _PEER): [*PEER_WRONG[3]],
    }
    first = {("sothstan", _OURS): ours("triples", first_is_right), ("Peer", _PEER): [*PEER_FIRST]}
    caught = {
        ("Swap for any model", _OURS): ours("swap_any"),
        ("Swap within the family", _PALE): ours("swap_family"),
        ("30% mixed in", "#8a929e"): ours("mix30_any"),
    }
    panels = [
        _Panel("Honest, but taken for another", 16, wrong),
        _Panel("First place right, from 3 lists", 100, first),
        _Panel("Cheats that sothstan flags", 100, caught),
    ]
    width, height = _LEFT + len(panels) * (_WIDTH + _GAP) - 14, _TOP + _ROW * len(SPLITS) + 80
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="13" fill="#1b1f24">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        *(text(_LEFT - 8, _TOP + _ROW * row + 28, name, "end") for row, name in enumerate(SPLITS)),
    ]
    for index, panel in enumerate(panels):
        parts += _draw(_LEFT + index * (_WIDTH + _GAP), panel)
    return "\n".join([*parts, "</svg>\n"])
