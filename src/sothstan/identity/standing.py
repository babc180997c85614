"""What any identity test concludes: a `Standing`, whose `Reason` gives the verdict's label."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..text import Text, join
from ..types import Area, Figures, Finding, Shift, VerdictLabel
from .share import Share

_MISMATCH, _SUSPICIOUS = VerdictLabel.MISMATCH, VerdictLabel.SUSPICIOUS
_OPEN = VerdictLabel.INCONCLUSIVE


class Reason(str, enum.Enum):
    """The table of rules. A test says which of these hold, and the first one decides."""

    CACHED = "cached", _OPEN
    """Replies repeat as a cache's would, so they are no independent draws."""
    WITHHELD = "withheld", _OPEN
    """So many replies were lost or unusable that the rest are no fair sample."""
    TOO_FEW = "too_few", _OPEN
    SUCCESSOR = "successor", _SUSPICIOUS
    """As `RIVAL`, but the reference is old and the rival is a later version of the same tier."""
    RIVAL = "rival", _MISMATCH
    """Another known model fits, far ahead of the claim."""
    RIVAL_VIA_CLIENT = "rival_via_client", _SUSPICIOUS
    """As `RIVAL`, but the lists were asked under a client's own prompt, as no recording was."""
    TOKENIZER = "tokenizer", _MISMATCH
    """The claim is rejected, and another tokenizer counts the input."""
    UNFAMILIAR = "unfamiliar", _MISMATCH
    """Nearly every reply is one that the claimed model almost never gives."""
    SHIFTED = "shifted", _SUSPICIOUS
    """The claim is rejected, but an honest cause (a `Shift`) may explain that."""
    MIXED = "mixed", _SUSPICIOUS
    """Some replies fit the claim, and others a rival."""
    REJECTED = "rejected", _SUSPICIOUS
    """The replies are unlike the claim's, and no rival fits well enough to be named."""
    OTHER_FAMILY = "other_family", _SUSPICIOUS
    """The claim has no reference, and a model of another family fits."""
    LISTS_FIT = "lists_fit", _OPEN
    """Number lists fit a claim whose answers a hidden prompt may have shifted."""
    THINKING = "thinking", _OPEN
    """The replies would accuse, but heavy thinking may explain them."""
    UNDECIDED = "undecided", _OPEN
    """The replies fit too poorly to pass, and too well to accuse."""
    LEANING = "leaning", _OPEN
    """Some evidence goes too far against the claim for a pass."""
    NO_RIVAL = "no_rival", _OPEN
    RIVAL_ALIKE = "rival_alike", _OPEN
    """The claim fits, and so do the `standing_rivals`."""
    WEAK = "weak", _OPEN
    """The claim fits, but most requests could go elsewhere unseen."""
    NO_BASELINE = "no_baseline", _OPEN
    """There is neither a baseline nor a reference of the claimed model."""
    MATCHES = "matches", VerdictLabel.AUTHENTIC

    label: VerdictLabel

    def __new__(cls, value: str, label: VerdictLabel = _OPEN) -> Reason:
        reason = str.__new__(cls, value)
        reason._value_, reason.label = value, label
        return reason

    def __str__(self) -> str:
        return str(self.value)

    @property
    def accuses(self) -> bool:
        return self.label in (_MISMATCH, _SUSPICIOUS)

    @classmethod
    def first(cls, holds: Mapping[Reason, bool]) -> Reason:
        return next((reason for reason in cls if holds.get(reason)), cls.MATCHES)


class Path(enum.Enum):
    """A way of asking by which a relay could choose the model."""

    STREAMED = "streamed"
    UNSTREAMED = "unstreamed"
    LONG_PROMPT = "long"
    TOOLS = "tools"
    SHORT = "short"
    WHOLE = "whole"

    @property
    def text(self) -> Text:
        return {
            Path.STREAMED: Text("streamed requests", "流式请求"),
            Path.UNSTREAMED: Text("requests that are not streamed", "非流式请求"),
            Path.LONG_PROMPT: Text("requests with a long prompt", "提示词很长的请求"),
            Path.TOOLS: Text("requests with tools", "带工具的请求"),
            Path.SHORT: Text("requests with a small token limit", "token 上限较小的请求"),
            Path.WHOLE: Text("requests with a large token limit", "token 上限较大的请求"),
        }[self]


class ReferenceUsed(NamedTuple):
    """The claimed model's own reference."""

    model: str
    first_recorded: str
    last_recorded: str
    effort: str | None


class ReferencesUsed(NamedTuple):
    """The file that the references came from."""

    digest: str
    source: str
    """Who made the recordings."""
    models: int
    first_recorded: str
    last_recorded: str


@dataclass(frozen=True)
class ListEvidence:
    """What number lists show. A report has it as `identity`."""

    references: ReferencesUsed
    usable: int = 0
    set_aside: int = 0
    """The replies that were lists, and those that were not."""
    candidates: tuple[str, ...] = ()
    """The models that fit and are not ruled out, best first."""
    closest: str | None = None
    """The nearest model, whether it fits or not."""
    fits: Mapping[str, float] = field(default_factory=dict)
    """Nearest model first. A model's own lists get about 1, and a stranger's about 0."""
    more: int = field(default=0, compare=False)
    """How many lists to ask for next. 0 says to stop."""
    close_call: bool = field(default=False, compare=False)
    """Whether those should be whole, because short ones may not part the nearest models."""
    outcome: Reason | None = None
    """What the lists alone say of the claim. With no claim, nothing from here on is set."""
    reference: ReferenceUsed | None = None
    needed: int | None = None
    """The lists that a pass takes."""
    fit: float | None = None
    """The claim's fit."""
    rival: str | None = None
    """The best model that is not the claim, of its line or its twin. In a mix, the one mixed in."""
    lag: float | None = None
    """The mean log-likelihood gap a list: the rival's less the claim's."""
    twins: tuple[str, ...] = ()
    share: Share | None = field(default=None, compare=False)
    could_miss: float | None = field(default=None, compare=False)
    rival_fits: bool = field(default=False, compare=False)
    """These three are as in `Standing`, and are stored there."""
    path: Path | None = field(default=None, compare=False)
    """The one path on which lists stray to a rival, if there is one."""
    all_fit: bool = False
    """Whether the lists would pass, were there enough. It takes three to say."""
    decisive: bool = False
    """Whether the accusation is safe to act on even if the check is run every day."""


@dataclass(frozen=True, kw_only=True)
class Standing:
    """How the claimed model stands, alarms aside."""

    reason: Reason
    findings: tuple[Finding, ...] = ()
    runner_up: str | None = None
    runner_up_fits: bool = False
    """Replies fit it as its own do. Otherwise it is only the closest."""
    margin: float | None = None
    """The log likelihood ratio of the replies, claimed model over runner-up."""
    share: Share | None = None
    """The share of requests that the runner-up answers, with its 95% interval."""
    could_miss: float | None = None
    """The largest share going to any rival that is not excluded, lost replies included."""
    match: Mapping[str, float] = field(default_factory=dict)
    strong_match: bool = False
    log_e: float = 0.0
    """The log of the highest e-value against the claim."""
    replies: int = 0
    standing_rivals: tuple[str, ...] = ()
    shifts: tuple[Shift, ...] = ()
    baseline_date: str | None = None
    left_out: tuple[Text, ...] = ()
    """Baselines, or parts of them, that could not be used."""
    basis: Literal["baselines", "references", "both"] | None = None
    """What gave the reason. `both` says that lists settled what baselines could not."""
    identity: ListEvidence | None = None
    """Set wherever lists were asked for."""
    hidden_prompt_may_explain: bool = False
    """Why the claim is rejected. It is not kept in a file."""

    @property
    def claim_mismatch(self) -> bool:
        return self.reason.accuses

    @property
    def deciding_lists(self) -> ListEvidence | None:
        """The lists, if the reason rests on them."""
        return self.identity if self.basis in ("references", "both") else None

    @property
    def sample(self) -> Text:
        """The replies that the reason rests on, counted in words."""
        if lists := self.deciding_lists:
            return number_lists(lists.usable)
        return Text(f"{self.replies} answers", f"{self.replies} 条回答")


def number_lists(count: int) -> Text:
    return Text(f"{count} number list{'s' * (count != 1)}", f"{count} 条数列")


def mixed_routing(name: str, share: Share, fits: bool = True, path: Path | None = None) -> Finding:
    """Unless those replies fit the model of this `name`, it is only the closest."""
    en, zh = f"as {name} would answer them", f"像是 {name} 给出的"
    if not fits:
        en, zh = f"by another model, closest to {name}", f"来自别的模型，最接近 {name}"
    text = Text(
        f"About {share.estimate:.0%} of requests (95% interval {share.low:.0%} to "
        f"{share.high:.0%}) are answered {en}.",
        f"约 {share.estimate:.0%} 的请求（95% 区间 {share.low:.0%}–{share.high:.0%}）的回答{zh}。",
    )
    figures: Figures = {
        "substitute": name,
        "share": share.estimate,
        "low": share.low,
        "high": share.high,
        **({"path": path.value} if path else {}),
    }
    if path:
        text = join([text, Text(f"They are the {path.text.en}.", f"被换掉的是{path.text.zh}。")])
    return Finding("mixed_routing", "alarm", text, figures, Area.MODEL)
