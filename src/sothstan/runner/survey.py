"""`probe`: all that needs no baseline, kept so that `score` can judge it once there is one."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..errors import UsageError
from ..probes import PROBES, read
from ..probes.probe import DEFAULT_WINDOW, Setup, by_probe
from ..probes.questions import block_requests, block_sizes, for_peer
from ..types import Request
from ..verdict.likeness import judge_peer
from ..verdict.thresholds import DEPTHS
from ..wire.dialects import is_gpt
from .job import Job, Result, chosen_probes, context_allowance, judge
from .options import Options, check_name, check_range
from .prompts import prompts_for
from .session import new_client

_SAMPLES = {"quick": 3, "standard": 10, "deep": 30}
SAMPLES_WITH_CHEAPER = 22
"""Showing that two names are closer than siblings takes more than telling them apart."""


class Survey(Job):
    kind = "probe"

    def __init__(self, url: str, model: str, options: Options, cheaper: Sequence[str] = ()) -> None:
        cheaper = list(dict.fromkeys(check_name("--cheaper", name) for name in cheaper))
        check_range("cheaper", len(cheaper), 0, 8)
        if (options.request_model or model).strip() in cheaper:
            raise UsageError(
                "--cheaper names the model under test.", "--cheaper 不能是被测模型自己。"
            )
        most = max(_SAMPLES[options.depth], SAMPLES_WITH_CHEAPER if cheaper else 0)
        self._alone = options.samples or _SAMPLES[options.depth]
        setup = Setup(
            rng=options.rng,
            brief=options.depth == "quick",
            seed=options.rng.getrandbits(48) if options.seed is None else options.seed,
            adversarial=options.adversarial,
            prompts=prompts_for(options.questions),
            samples=options.samples or most,
            # The one tier whose juice differs between all the models reported so far.
            effort_tiers=options.effort_tiers or (["high"] if is_gpt(model) else []),
            context_tokens=options.context_tokens or DEFAULT_WINDOW,
        )
        self._probes = list(
            dict.fromkeys([*chosen_probes(options), *(["questions"] if cheaper else [])])
        )
        plan = {name: PROBES[name].usual_requests(setup) for name in self._probes}
        plan["peer"] = len(cheaper) * (plan.get("questions", 0) + 1)
        requests = DEPTHS[options.depth].requests
        if options.samples or options.questions or cheaper:
            requests = max(requests, math.ceil(1.15 * sum(plan.values())))
        super().__init__(
            url,
            model,
            options,
            setup,
            options.limit(requests, context_allowance(self._probes, setup)),
        )
        self.plan.update({name: count for name, count in plan.items() if count})
        self.session.peers = [new_client(url, name, options, self.budget) for name in cheaper]

    def _ask_questions(self) -> None:
        """A cheaper model is asked until it is told apart. One that never is gets every sample."""
        setup, session = self.setup, self.session
        undecided = list(range(len(session.peers)))
        asked = 0
        for stage, size in enumerate(block_sizes(setup.samples)):
            if asked >= self._alone and not undecided:
                break

            def block(stage: int = stage, size: int = size) -> list[Request]:
                return [r for p in setup.prompts for r in block_requests(p, stage, size, setup.rng)]

            session.send(block() + [r for index in undecided for r in for_peer(index, block())])
            asked += size
            here = by_probe(read(session.observations))
            undecided = [i for i in undecided if judge_peer(here, i).outcome != "different"]

    def _work(self) -> None:
        session, setup = self.session, self.setup
        self.open()
        for peer in session.peers:
            self.open_peer(peer)
        session.run_probes([n for n in self._probes if n not in ("questions", "context")], setup)
        if "questions" in self._probes:
            self._ask_questions()
        session.run_probes([name for name in self._probes if name == "context"], setup)

    def run(self) -> Result:
        return judge(self.gather(self._work), (), (), embed=False)
