"""What lists say of a claim.

Nothing here is proved. Its error rates are measured by `tools/bench_lists.py`, and the thresholds
were set with that benchmark in view. They keep three promises:

- No model is named against the claim unless it fits the lists itself.
- A middling fit with no rival far ahead never accuses: another channel or month causes that.
- Lists that an honest cause may have shaped (see `confounders`) can withhold a pass, and no more.
"""

from __future__ import annotations

import datetime
import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from ...catalog.names import read_name
from ...types import Threshold
from ..standing import ListEvidence, Reason
from . import confounders
from .contest import Contest, is_cheaper
from .naming import FIT_NOISE, FITS, RULED_OUT, Tally, identified
from .references import References
from .screening import NumberList

DRIFT = Threshold(
    "list_drift",
    2.2,
    "A rival's log-likelihood lead for each list, on top of `list_ruled_out`, that accuses",
)
LEAD = Threshold("list_lead", 4, "Summed log-likelihood lead over every rival that a pass needs")
STRANGE_FIT = Threshold(
    "list_strange_fit",
    0.4,
    "Fit to the claim, less `list_fit_noise`, under which lists accuse though no rival fits",
)
STRANGE_GAP = Threshold(
    "list_strange_gap",
    1.5,
    "Multiple of the accusing gap that accuses even if no rival fits, or at the first look",
)
MIX_ODDS = Threshold("list_mix_odds", 20, "Odds in favour of a mix at which it is reported")
CLOSE_FIT = Threshold(
    "list_close_fit",
    0.9,
    "Fit needed by the claim's own lists in a mix, and by a model of another family that is named",
)
STEADY = Threshold(
    "list_steady",
    1.5,
    "Largest spread of fit in a steady model. Others take more to reject or to name",
)
DECISIVE_GAP = Threshold(
    "list_decisive_gap",
    5,
    "Mean log-likelihood gap a list at which one check raises a history's alarm",
)
OLD_DAYS = Threshold(
    "list_old_days",
    90,
    "Age of a reference, in days, from which the vendor may have changed the model",
)
FEWEST = int(Threshold("list_fewest", 3, "Fewest lists that accuse"))
FEWEST_FOR_A_MIX = Threshold("list_fewest_for_a_mix", 5, "Fewest lists that show a mix")
FEWEST_STRAYS = Threshold(
    "list_fewest_strays",
    2,
    "Fewest lists of one rival that show a mix: any model writes an odd one",
)

PASSES = (Reason.MATCHES, Reason.RIVAL_ALIKE)
_SWAPS = (Reason.RIVAL, Reason.SUCCESSOR)


class Claim(NamedTuple):
    model: str
    """As the references spell it, if they hold it."""
    family: str | None = None
    """Matters only for a model that has no reference."""
    through_client: bool = False
    """Whether the lists were asked under a client's own prompt and tools, as no recording was."""


class Quota(NamedTuple):
    needed: int
    """The lists that a pass takes."""
    most: int
    """The lists that may be asked for while the question is open."""
    usual: int = 0
    """The lists that are asked for though fewer would pass, to bound what a pass could miss."""


def is_old(last_recorded: str, today: datetime.date) -> bool:
    return (today - datetime.date.fromisoformat(last_recorded)).days > OLD_DAYS


def _far(count: int) -> float:
    """The summed gap that neither luck nor other wording gives an honest model."""
    return RULED_OUT + DRIFT * count


def _without_reference(
    references: References, family: str | None, seen: Tally, named: ListEvidence
) -> ListEvidence:
    first = seen.ranking[0]
    kin = (seen.gaps[at] for at in seen.ranking if references.models[at].family == family)
    if (
        family is not None
        and seen.count >= FEWEST
        and next(kin, math.inf) - seen.gaps[first] > _far(seen.count)
        and seen.fits[first] >= CLOSE_FIT
        and references.models[first].fit_spread <= STEADY
    ):
        return replace(
            named, outcome=Reason.OTHER_FAMILY, more=0, rival=named.closest, rival_fits=True
        )
    return replace(named, outcome=Reason.NO_BASELINE, more=max(named.more, FEWEST - seen.count))


def _all_fit(seen: Contest) -> bool:
    leads = seen.count >= FEWEST and seen.fit >= FITS and seen.gap < -LEAD
    return leads and seen.mix.log_odds < math.log(MIX_ODDS)


def _outcome(seen: Contest, needed: int, repointed: bool, twins: bool) -> Reason:
    count, far, allowance = seen.count, _far(seen.count), seen.allowance(seen.rival)
    gap = seen.gap - allowance * count
    at_home = any(fit >= FITS for fit in seen.home_fits)
    swapped = gap > far and seen.rival_fit >= FITS and not at_home
    unlike = seen.fit < STRANGE_FIT - FIT_NOISE / math.sqrt(count) and not (allowance and gap < 0)
    rules = {
        Reason.TOO_FEW: count < FEWEST or (_all_fit(seen) and count < needed),
        Reason.SUCCESSOR: swapped and repointed,
        Reason.RIVAL: swapped,
        Reason.MIXED: count >= FEWEST_FOR_A_MIX
        and seen.mix.strays >= FEWEST_STRAYS
        and seen.mix.log_odds > math.log(MIX_ODDS)
        and fmean(seen.home_fits or [0]) >= CLOSE_FIT,
        Reason.REJECTED: (gap > STRANGE_GAP * far or unlike) and (not at_home or count >= needed),
        Reason.UNDECIDED: not _all_fit(seen),
        Reason.RIVAL_ALIKE: twins,
    }
    return Reason.first(rules)


def _more(outcome: Reason, seen: Contest, quota: Quota) -> int:
    count, usual = seen.count, max(quota.needed, quota.usual)
    nameless = seen.rival_fit < FITS - FIT_NOISE / math.sqrt(count)
    if outcome in _SWAPS or (outcome is Reason.REJECTED and nameless):
        # The first few lists may all be odd by chance, above all where a model often writes such.
        plain = seen.gap > STRANGE_GAP * _far(count) and seen.claimed.fit_spread <= STEADY
        return 0 if plain else max(0, 2 * FEWEST - count)
    if count < FEWEST:
        return FEWEST - count
    if count < quota.needed and not _all_fit(seen):
        return min(FEWEST, quota.needed - count)
    plain_mix = seen.mix.log_odds > 2 * math.log(MIX_ODDS)
    if outcome is Reason.REJECTED or (outcome is Reason.MIXED and plain_mix):
        return 0
    if count < usual:
        return usual - count
    # One stray list may be an honest slip. If it is a mix, others will follow.
    return FEWEST if outcome is Reason.UNDECIDED or seen.mix.log_odds > 0 else 0


def _with_reference(
    seen: Contest, named: ListEvidence, quota: Quota, today: datetime.date, lost: int | None
) -> ListEvidence:
    claimed, mix = seen.claimed, seen.mix
    twins = tuple(name for name in (claimed.name, *claimed.twins) if name != seen.name)
    succeeded = any(name in claimed.successors for name in named.candidates)
    repointed = succeeded and is_old(claimed.last_recorded, today)
    outcome = _outcome(seen, quota.needed, repointed, bool(twins))
    mixed = outcome is Reason.MIXED
    rival = mix.rival if mixed else seen.rival
    gone = seen.gap > DECISIVE_GAP * seen.count and seen.fit < STRANGE_FIT
    return replace(
        named,
        outcome=outcome,
        more=_more(outcome, seen, quota),
        fit=seen.fit,
        rival=rival.name if rival else None,
        rival_fits=outcome in _SWAPS or bool(mixed and rival and seen.fit_of_strays(rival) >= FITS),
        lag=seen.gap_behind(rival) / seen.count if rival else None,
        twins=twins,
        share=seen.share(rival) if rival and (mixed or outcome in _SWAPS) else None,
        could_miss=seen.could_miss(lost) if outcome in PASSES and lost is not None else None,
        path=mix.path if mix.log_odds > 0 else None,
        close_call=seen.gap > -LEAD or seen.fit < FITS - FIT_NOISE / math.sqrt(seen.count),
        all_fit=_all_fit(seen),
        decisive=outcome.accuses and gone,
    )


def _accuses(evidence: ListEvidence) -> bool:
    return evidence.outcome is not None and evidence.outcome.accuses


def _withdrawn(evidence: ListEvidence, outcome: Reason, more: int) -> ListEvidence:
    return replace(
        evidence, outcome=outcome, more=more, share=None, rival_fits=False, decisive=False
    )


def _through_a_client(references: References, claim: Claim, found: ListEvidence) -> ListEvidence:
    """A client's prompt may move a model's lists, but hardly to another vendor's or tier's."""
    claimed, rival = references.get(claim.model), references.get(found.rival or "")
    if rival and found.rival_fits:
        other_tier = read_name(rival.name).tier != read_name(claim.model).tier
        other_vendor = claimed is None or rival.family != claimed.family
        if other_vendor or (other_tier and is_cheaper(rival, claim.model)):
            outcome = Reason.RIVAL_VIA_CLIENT if found.outcome in _SWAPS else found.outcome
            return replace(found, outcome=outcome, decisive=False)
    return _withdrawn(found, Reason.UNDECIDED, found.more)


def judge(
    references: References,
    claim: Claim,
    lists: Sequence[NumberList],
    quota: Quota,
    today: datetime.date,
    lost: int | None = 0,
) -> ListEvidence:
    """Ask for `more` lists and call again, until it is 0 or no more come.

    `lost` counts the attempts that gave no list. `None` saves working out what a pass could miss.
    """
    claimed = references.get(claim.model)

    def evidence_of(some: Sequence[NumberList]) -> ListEvidence:
        if not some:
            outcome = Reason.TOO_FEW if claimed else Reason.NO_BASELINE
            return ListEvidence(references.used, outcome=outcome, more=FEWEST)
        seen = Tally(references, some)
        named = identified(references, seen, quota.most)
        if claimed is None:
            return _without_reference(references, claim.family, seen, named)
        against = Contest(references, claimed, claim.model, seen)
        return _with_reference(against, named, quota, today, lost)

    evidence = evidence_of(lists)
    if _accuses(evidence):
        for outcome, rest in confounders.without_each(references, claimed, lists):
            if len(rest) < len(lists) and not _accuses(evidence_of(rest)):
                evidence = _withdrawn(evidence, outcome, FEWEST if rest else evidence.more)
                break
    if _accuses(evidence) and claim.through_client:
        evidence = _through_a_client(references, claim, evidence)
    more = max(0, min(evidence.more, quota.most - len(lists)))
    return replace(evidence, more=more, needed=quota.needed)
