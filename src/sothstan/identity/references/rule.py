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

from ...types import Threshold
from ..standing import ListEvidence, Reason
from . import confounders
from .contest import Contest
from .naming import FIT_NOISE, FITS, RULED_OUT, Tally, identified
from .references import Reference, References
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
    "list_strange_gap", 1.5, "Multiple of the accusing gap that accuses even if no rival fits"
)
MIX_ODDS = Threshold("list_mix_odds", 12, "Odds in favour of a mix at which it is reported")
CLOSE_FIT = Threshold(
    "list_close_fit",
    0.9,
    "Fit needed by the claim's own lists in a mix, and by a model of another family that is named",
)
STEADY = Threshold(
    "list_steady",
    1.5,
    "Largest spread of fit in a model that is named against a claim with no reference",
)
DECISIVE_GAP = Threshold(
    "list_decisive_gap",
    7,
    "Mean log-likelihood gap a list at which one check raises a history's alarm",
)
OLD_DAYS = Threshold(
    "list_old_days",
    90,
    "Age of a reference, in days, from which the vendor may have changed the model",
)


FEWEST = int(Threshold("list_fewest", 3, "Fewest lists that accuse"))
FEWEST_FOR_A_MIX = Threshold("list_fewest_for_a_mix", 5, "Fewest lists that show a mix")
_PASSES = (Reason.MATCHES, Reason.RIVAL_ALIKE)
_SWAPS = (Reason.RIVAL, Reason.SUCCESSOR)


class Claim(NamedTuple):
    model: str
    """As the references spell it, if they hold it."""
    family: str | None = None
    """Matters only for a model that has no reference."""


class Quota(NamedTuple):
    needed: int
    """The lists that a pass takes."""
    most: int
    """The lists that may be asked for while the question is open."""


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
        return replace(named, outcome=Reason.OTHER_FAMILY, more=0, rival=named.closest)
    return replace(named, outcome=Reason.NO_BASELINE, more=max(named.more, FEWEST - seen.count))


def _repointed(claimed: Reference, named: ListEvidence, today: datetime.date) -> bool:
    age = today - datetime.date.fromisoformat(claimed.last_recorded)
    return age.days > OLD_DAYS and any(name in claimed.successors for name in named.candidates)


def _all_fit(seen: Contest) -> bool:
    calm = seen.log_odds < math.log(MIX_ODDS)
    return seen.count >= FEWEST and seen.fit >= FITS and seen.gap < -LEAD and calm


def _outcome(seen: Contest, needed: int, repointed: bool, twins: bool) -> Reason:
    count, far = seen.count, _far(seen.count)
    at_home = any(fit >= FITS for fit in seen.home_fits)
    swapped = seen.gap > far and seen.rival_fit >= FITS and not at_home
    strange = seen.gap > STRANGE_GAP * far or seen.fit < STRANGE_FIT - FIT_NOISE / math.sqrt(count)
    rules = {
        Reason.TOO_FEW: count < FEWEST or (_all_fit(seen) and count < needed),
        Reason.SUCCESSOR: swapped and repointed,
        Reason.RIVAL: swapped,
        Reason.MIXED: count >= FEWEST_FOR_A_MIX
        and seen.log_odds > math.log(MIX_ODDS)
        and fmean(seen.home_fits or [0]) >= CLOSE_FIT,
        Reason.REJECTED: strange and (not at_home or count >= needed),
        Reason.UNDECIDED: not _all_fit(seen),
        Reason.RIVAL_ALIKE: twins,
    }
    return Reason.first(rules)


def _more(outcome: Reason, seen: Contest, needed: int) -> int:
    nameless = seen.rival_fit < FITS - FIT_NOISE / math.sqrt(seen.count)
    if outcome in _SWAPS or (outcome is Reason.REJECTED and nameless):
        return 0
    if outcome is Reason.TOO_FEW:
        return (FEWEST if seen.count < FEWEST else needed) - seen.count
    if seen.count < needed:
        return min(FEWEST, needed - seen.count)
    # One stray list may be an honest slip. If it is a mix, others will follow.
    stray = 0 < seen.log_odds < 2 * math.log(MIX_ODDS)
    return FEWEST if outcome is Reason.UNDECIDED or stray else 0


def _with_reference(
    seen: Contest, model: str, named: ListEvidence, needed: int, today: datetime.date
) -> ListEvidence:
    claimed = seen.claimed
    twins = tuple(name for name in (claimed.name, *claimed.twins) if name != model)
    outcome = _outcome(seen, needed, _repointed(claimed, named, today), bool(twins))
    rival = seen.mixed_in if outcome is Reason.MIXED else seen.rival
    gone = seen.gap > DECISIVE_GAP * seen.count and seen.fit < STRANGE_FIT
    return replace(
        named,
        outcome=outcome,
        more=_more(outcome, seen, needed),
        fit=seen.fit,
        rival=rival.name if rival else None,
        lag=seen.gap_behind(rival) / seen.count if rival else None,
        twins=twins,
        share=seen.share(rival) if rival and outcome in (*_SWAPS, Reason.MIXED) else None,
        could_miss=seen.could_miss() if outcome in _PASSES else None,
        all_fit=_all_fit(seen),
        decisive=outcome.accuses and gone,
    )


def _accuses(evidence: ListEvidence) -> bool:
    return evidence.outcome is not None and evidence.outcome.accuses


def judge(
    references: References,
    claim: Claim,
    lists: Sequence[NumberList],
    quota: Quota,
    today: datetime.date,
) -> ListEvidence:
    """Ask for `more` lists and call again, until it is 0 or no more come."""
    claimed = references.get(claim.model)

    def evidence_of(some: Sequence[NumberList]) -> ListEvidence:
        if not some:
            outcome = Reason.TOO_FEW if claimed else Reason.NO_BASELINE
            return ListEvidence(references.used, outcome=outcome, more=FEWEST)
        seen = Tally(references, some)
        named = identified(references, seen, quota.most)
        if claimed is None:
            return _without_reference(references, claim.family, seen, named)
        against = Contest(references, claimed, seen)
        return _with_reference(against, claim.model, named, quota.needed, today)

    evidence = evidence_of(lists)
    if _accuses(evidence):
        for outcome, rest in confounders.without_each(references, claimed, lists):
            if len(rest) < len(lists) and not _accuses(evidence_of(rest)):
                more = FEWEST if rest else evidence.more
                evidence = replace(evidence, outcome=outcome, more=more, share=None, decisive=False)
                break
    more = max(0, min(evidence.more, quota.most - len(lists)))
    return replace(evidence, more=more, needed=quota.needed)
