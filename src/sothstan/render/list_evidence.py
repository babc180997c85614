"""What number lists show, whatever is claimed: in words, as a picture and as figures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..identity.references.naming import FITS
from ..identity.references.references import built_in
from ..identity.references.screening import Flaw
from ..identity.standing import ListEvidence, Reason, number_lists
from ..text import Text
from ..types import Area
from ..verdict.report import BY_HAND, Report
from . import svg
from .page import Figure

_DRAWN, _WRITTEN = 6, 3


_NO_LISTS = Text(
    "The model has to write the numbers itself. Turn off search and code tools, or ask the seller "
    "for a channel without them.",
    "数列必须由模型自己写。请关闭联网搜索和代码工具，或请卖家换一个不带这些工具的渠道。",
)
UNKNOWN_MODEL = Text(
    "It may be newer than the references, or a mix. `sothstan list-baselines --built-in` "
    "shows the models that we know.",
    "它可能比内置的参考数据更新，也可能是几个模型混用。"
    "`sothstan list-baselines --built-in` 可以列出已知的模型。",
)


def either(names: Sequence[str]) -> Text:
    return Text(" or ".join(names), " 或 ".join(names))


def _days(first: str, last: str) -> Text:
    return Text(first, first) if first == last else Text(f"{first} to {last}", f"{first} 至 {last}")


def basis(identity: ListEvidence) -> Text:
    own = identity.reference
    days = _days(own.first_recorded, own.last_recorded) if own else _days(*identity.references[-2:])
    what = Text(f"{identity.references.models} models", f"{identity.references.models} 个模型")
    if own:
        what = Text(own.model, own.model)
    if identity.references.source == built_in().source:
        return Text(
            f"This rests on a third party's recordings of {what.en} ({days.en}), made under other "
            "wording. Its error rate is measured on those, not proved.",
            f"依据是第三方用另一套措辞录下的样本（{what.zh}，{days.zh}）。"
            "误判率是在这些样本上实测的，没有数学证明。",
        )
    return Text(
        f"This rests on recordings of {what.en} ({days.en}) that are not the built-in ones. Our "
        "error rate is measured on a third party's, under other wording, and not proved.",
        f"依据不是内置的参考数据（{what.zh}，{days.zh}）。"
        "误判率是在第三方用另一套措辞录下的样本上实测的，没有数学证明。",
    )


def likeness(identity: ListEvidence) -> Text:
    """What the lists are like, whatever is claimed."""
    count, names, closest = (
        number_lists(identity.usable),
        either(identity.candidates),
        identity.closest,
    )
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


def for_lack_of_lists(report: Report) -> Text:
    flaws = {name for each in report.findings if each.area is Area.MODEL for name in each.figures}
    if flaws & {Flaw.REPLAY.value, Flaw.REPEAT.value}:
        return Text(
            "Some lists were copies of earlier ones, so the model did not write them for you. Ask "
            "the seller why, and to turn any cache off for your key.",
            "有些数列和以前的一模一样，不是模型现写的。请卖家解释，并为你的密钥关闭缓存。",
        )
    return _NO_LISTS


def after_naming(report: Report, identity: ListEvidence) -> Text:
    if identity.candidates:
        again = "identify --paste" if report.evidence.url == BY_HAND else "check"
        return Text(
            f"This does not look for a mix of models. For that, run `sothstan {again}` with "
            "--model and the model that you pay for.",
            f"这一步不查掺假。要查，请运行 `sothstan {again}`，并用 --model 指明你买的模型。",
        )
    return UNKNOWN_MODEL if identity.closest else for_lack_of_lists(report)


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
