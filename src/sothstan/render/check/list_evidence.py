"""What number lists show, whatever is claimed: in words, as a picture and as figures."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date

from ...catalog.names import read_name
from ...identity.references.naming import FITS
from ...identity.references.reading import paths_served
from ...identity.references.references import built_in
from ...identity.references.rule import is_old
from ...identity.references.screening import Flaw
from ...identity.standing import ListEvidence, Path, Reason, number_lists
from ...text import Text, join
from ...verdict.report import BY_HAND, Report
from .. import svg
from ..page import Figure
from ..words import either, span
from .next_steps import flaws_in

_DRAWN, _WRITTEN = 6, 3


def basis(report: Report) -> Text | None:
    """Whose recordings the lists were compared with."""
    if report.identity is None:
        return None
    own, every = report.identity.reference, report.identity.references
    days = span((own or every).first_recorded, (own or every).last_recorded)
    what = (
        Text(own.model, own.model)
        if own
        else Text(f"{every.models} models", f"{every.models} 个模型")
    )
    if every.source == built_in().source:
        return Text(
            f"It was compared with a third party's samples of {what.en} ({days.en}).",
            f"对照的是第三方录下的样本（{what.zh}，{days.zh}）。",
        )
    return Text(
        f"It was compared with samples of {what.en} ({days.en}) that are not the built-in ones.",
        f"对照的样本（{what.zh}，{days.zh}）不是内置的。",
    )


def age(report: Report) -> Text | None:
    """That the claimed model's reference was old on the day of the run, if it was."""
    own = report.identity and report.identity.reference
    if not (own and is_old(own.last_recorded, date.fromisoformat(report.evidence.run.date[:10]))):
        return None
    model, day = own.model, own.last_recorded
    return Text(f"Our samples of {model} are old ({day}).", f"用来对照的样本较旧（{day}）。")


def not_tried(report: Report) -> Text | None:
    """The kinds of request for which a relay could keep another model unseen."""
    if report.evidence.url == BY_HAND or not (report.verdict and report.verdict.deciding_lists):
        return None
    served, run = paths_served(report.evidence.observations), report.evidence.run
    paths = () if run.via else (Path.STREAMED, Path.UNSTREAMED, Path.LONG_PROMPT, Path.TOOLS)
    kinds = [path.text for path in paths if path not in served]
    kinds += [Text("other efforts", "其他思考强度"), Text("large token caps", "很大的 token 上限")]
    en, zh = join(kinds, ", ", "、")
    return Text(f"Not tried: {en}.", f"没试过：{zh}。")


def filtered(report: Report) -> Text | None:
    """That a filter kept the lists back, if one did."""
    if Flaw.FILTERED not in flaws_in(report):
        return None
    en, zh = "the vendor's or the relay's", "厂商或中转"
    if read_name(report.evidence.run.model).family == "claude":
        en, zh = "most likely Anthropic's", "多半是 Anthropic "
    return Text(
        f"A safety filter, {en}, refused our requests for numbers, so we stopped asking. That is "
        "no sign of cheating.",
        f"安全过滤器（{zh}的）拒绝了写数字的请求，我们就不再问了。这不说明中转作假。",
    )


def likeness(identity: ListEvidence) -> Text:
    """What the lists are like, whatever is claimed."""
    count, closest = number_lists(identity.usable), identity.closest
    names = either(identity.candidates)
    if len(identity.candidates) > 1:
        return Text(
            f"In {count.en}, it fits {names.en}, which these cannot tell apart.",
            f"{count.zh}与 {names.zh} 吻合，但区分不了是哪一个。",
        )
    if identity.candidates:
        return Text(f"In {count.en}, it fits {names.en}.", f"{count.zh}与 {names.zh} 吻合。")
    if closest is None:
        return Text("No reply was a usable list.", "没有得到可用的数列。")
    return Text(
        f"In {count.en}, it is closest to {closest}, but no model that we know fits.",
        f"{count.zh}最接近 {closest}，但与已知的模型都不吻合。",
    )


def naming(identity: ListEvidence) -> Text:
    """The headline where nothing is claimed."""
    names = either(identity.candidates)
    if identity.candidates:
        return Text(f"This is most likely {names.en}", f"这很可能是 {names.zh}")
    if identity.closest is None:
        return Text("There is nothing to name a model by", "没有可用来识别模型的回复")
    return Text("No model that we know fits", "与已知的模型都不吻合")


def _shown(identity: ListEvidence, most: int) -> list[str]:
    """The claim, the model that is named against it or as the closest, then the best fits."""
    claimed = identity.reference.model if identity.reference else None
    named = None if identity.all_fit else identity.rival or identity.closest
    others = sorted(identity.fits, key=lambda name: -identity.fits[name])
    order = dict.fromkeys([claimed, named, *others])
    return [name for name in order if name and name in identity.fits][:most]


def picture(identity: ListEvidence, thresholds: Mapping[str, float]) -> list[Figure]:
    claimed = identity.reference.model if identity.reference else None
    names, needed = _shown(identity, _DRAWN), thresholds.get(FITS.name, FITS)

    def drawn(paid: str, own: str) -> str:
        rows = [
            (name + paid * (name == claimed), identity.fits[name], style(name)) for name in names
        ]
        return svg.fit_bars(rows, needed, own)

    def style(name: str) -> str:
        fits = name in (*identity.candidates, identity.rival) and identity.fits[name] >= needed
        mixed_in = name == identity.rival and identity.outcome is Reason.MIXED
        return "ours" if name == claimed else "rival" if fits or mixed_in else "none"

    figure = Figure(
        Text(drawn(" (paid for)", "its own lists"), drawn("（你买的）", "该模型自己的水平")),
        Text("Whose number lists are these?", "这些数列像谁写的？"),
        Text(
            "Asked for random numbers, every model has habits of its own. Each bar shows how well "
            "these lists fit one model. That model's own lists get about 1, a stranger's about 0, "
            "and a mix lies between.",
            "让模型随口写数字，每个模型都有自己的习惯。每根横条表示这些数列与一个模型的吻合度："
            "该模型自己写的约为 1，毫不相干的约为 0，掺着来的介于两者之间。",
        ),
    )
    return [figure] if names else []


def figures(identity: ListEvidence) -> list[tuple[Text, Text]]:
    fits = ", ".join(f"{name} {identity.fits[name]:.2f}" for name in _shown(identity, _WRITTEN))
    scaled = Text(f"{fits} (a model's own lists get about 1)", f"{fits}（模型自己写的约为 1）")
    used = identity.references
    known, source, digest = used.models, used.source, used.digest[:12]
    origin = Text(
        f"{known} models, from {source}; {digest}", f"{known} 个模型，来自 {source}；{digest}"
    )
    rows = [(Text("Fit", "吻合度"), scaled)] if fits else []
    return [*rows, (Text("References", "参考数据"), origin)]
