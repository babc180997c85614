"""`check`: does an endpoint serve the model that it is sold as?"""

from __future__ import annotations

from collections.abc import Sequence

from ..render.history import news
from ..runner.check import Check
from ..runner.identity_tests import identity_test_for_check
from ..runner.results import Result
from ..storage import history
from ..storage.audit import check_embedding
from ..storage.files import PathLike
from ..storage.registry import BaselinePool, named
from ..storage.report import Sealed
from ..types import Baseline
from .arguments import CheckArguments
from .inputs import baseline_pool
from .plain import Preview, previewable
from .running import carry_out, resolve_endpoint


def _line_up(call: CheckArguments) -> tuple[list[Baseline], list[Baseline], bool]:
    """The claimed model's baselines, its rivals, and whether the user chose among baselines."""
    given, ignored = list(call.baseline), call.ignore_rival
    loaded = [each for each in given if isinstance(each, Baseline)]
    rivals = call.rivals or ()
    if call.registry is None and loaded == given and named(loaded, call.model):
        pool = BaselinePool((), loaded, ignored, call.include_demo, chosen=True)
    else:
        pool = baseline_pool(call)
    if call.rivals is not None:
        pool = pool._replace(
            registry=named(pool.registry, call.model),
            ignored=[name for name in ignored if not named(rivals, name)],
        )
    claimed, others = pool.choose(call.model)
    left_out = set(named([*others, *rivals], *ignored))
    return claimed, [b for b in (*others, *rivals) if b not in left_out], pool.chosen


@previewable
def verify(
    url: str | None = None,
    model: str | None = None,
    baseline: Baseline | PathLike | Sequence[Baseline | PathLike] | None = None,
    rivals: Sequence[Baseline] | None = None,
    **options: object,
) -> Result | Preview:
    """Judge an endpoint, as `check` does. Only a baseline that bears the model's name stands for
    it. Where one is given as a `Baseline`, a registry is read only if it is named; `rivals` take
    the place of the registry's. With no baseline and no registry named, references are used.

    Raises `ApiError` if the endpoint could not be tested; its `report` holds the evidence so far.
    """
    call = resolve_endpoint(
        CheckArguments.read(options, url=url, model=model, baseline=baseline, rivals=rivals)
    )
    log = call.history
    test = identity_test_for_check(call.model, call.options, *_line_up(call), bool(log))
    job = Check(call.url, call.model, call.options, test)
    if call.embed_baselines:
        check_embedding([([*job.claimed, *job.rivals], 1)])
    if log and not call.dry_run:
        history.check_appendable(log, job.url, job.model)

    def record(sealed: Sealed) -> None:
        for text in news(history.append(log, sealed.report)) if log else ():
            call.listener.tell(text)

    return carry_out(job, job.run, call, record)
