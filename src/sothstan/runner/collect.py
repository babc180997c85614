"""`collect`: recording a baseline from a trusted endpoint."""

from __future__ import annotations

import math
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

from ..errors import ApiError, BudgetExceeded, UsageError
from ..identity.baselines.blocks import AnswerBlocks
from ..identity.baselines.questions import prompts_for
from ..identity.depths import DEPTHS
from ..probes import BY_NAME, gathered, read
from ..probes.probe import Phase
from ..storage import chain, files
from ..storage.evidence_log import EvidenceLog, read_log
from ..text import Text
from ..types import Baseline, Json, Question, text_id
from ..verdict.report import Evidence
from .job import Job, setup_for
from .keeping import keep_on_disk
from .options import Options, check_name, check_range
from .selection import Probes, in_phase

DEFAULT_REQUESTS = 700
MIN_SAMPLES = 4
_ENOUGH = 0.8
"""The share of the replies asked for that every question needs."""
FEWEST_SAMPLES = 12
"""A baseline shrinks to fit its tokens down to this, which still tells a plain swap."""
_SAMPLES_A_ROUND = 2


class Collect(Job):
    limits_cost = False

    def __init__(self, url: str, model: str, options: Options, family: str = "") -> None:
        samples = options.samples or DEPTHS[options.depth].collect_samples
        check_range("samples", samples, MIN_SAMPLES, 400)
        setup = replace(
            setup_for(model, options),
            collecting=True,
            seed=options.rng.getrandbits(48) if options.seed is None else options.seed,
            prompts=prompts_for(options.questions),
            samples=samples,
            effort_tiers=list(dict.fromkeys(options.effort_tiers)),
            trials=options.trials,
        )
        super().__init__(url, model, options, setup)
        self._identity = in_phase(self.probes, Phase.IDENTITY)
        options.refuse_key("--family", family)
        self._family = check_name("--family", family) if family else ""
        self._log: EvidenceLog | None = None
        self._resumed: Evidence | None = None

    def _default_requests(self) -> int:
        return max(DEFAULT_REQUESTS, math.ceil(1.05 * self.plan.total()) + 25)

    @property
    def _settings(self) -> Json:
        options = self.options
        return {
            "target": [self.url, self.model, self.client.model, options.api, options.stream],
            "texts": [options.seed, options.adversarial, chain.digest(list(self.setup.prompts))],
        }

    def keep_journal(self, path: Path, discard_other: bool) -> int:
        """Keep paid work in `path`, and take up what is there. Returns how much that is."""
        self._log = EvidenceLog(path)
        if not path.exists():
            return 0
        sealed, resume = read_log(path)
        if resume.get("settings") == self._settings:
            files.mend_lines(path)
            self._resumed = sealed.report.evidence
            self.date, self.setup = self._resumed.run.date, replace(self.setup, seed=resume["seed"])
            return len(self._resumed.observations)
        if not discard_other:
            raise UsageError(
                f"{path} holds an interrupted run with other settings. Repeat that command to "
                "resume it, or add --force to start again.",
                f"{path} 保存着一次参数不同的未完成采集。重复原命令可继续，或加 --force 重新开始。",
            )
        files.keep_dated(path)
        path.unlink()
        return 0

    def _start(self) -> None:
        resume, resumed = {"settings": self._settings, "seed": self.setup.seed}, self._resumed
        shape = resumed.run.shape if resumed else None
        if shape:  # replies over two protocols would not be one baseline
            self.options = replace(self.options, api=shape.api)
        if self._log:
            keep_on_disk(self, self._log, resume)
        self.open(shape)
        # What failed by chance is left out, so that it is asked for again.
        opening = self.session.observations[0].id
        self.session.keep(
            each
            for each in (resumed.observations if resumed else ())
            if each.id != opening and BY_NAME[each.id.probe].records.keeps(each)
        )

    def _fit_budget(self) -> None:
        """If the requests cost more than was allowed for, the questions keep half of the budget."""
        done = Counter(each.id.probe for each in self.session.observations)
        asked = sum(done[probe.name] for probe in self._identity)
        fewest = min(FEWEST_SAMPLES, self.setup.samples) * len(self.setup.prompts) - asked
        self.stop_unless_room_for(fewest)
        if self.shortfall((self.plan - done).total()):
            room = self.budget.requests_left - max(self.budget.requests_left // 2, 1.1 * fewest)
            # Without the counts, no later check could rule out a hidden prompt.
            for probe in sorted(
                self._side, key=lambda p: (p.schedule.phase.value, -p.schedule.priority)
            ):
                cost = max(0, self.plan[probe.name] - done[probe.name])
                if cost > room and not done[probe.name]:
                    self.probes = [each for each in self.probes if each is not probe]
                else:
                    room -= cost

    @property
    def _side(self) -> Probes:
        return [probe for probe in self.probes if probe not in self._identity]

    def _ask_questions(self) -> None:
        """If the budget will end it, in rounds, so that the questions get equal shares."""
        most = self.setup.samples
        short = self.shortfall(most * len(self.setup.prompts))
        for samples in [*range(MIN_SAMPLES, most if short else 0, _SAMPLES_A_ROUND), most]:
            self.session.run_probes(self._identity, replace(self.setup, samples=samples))

    def _questions(self, needed: float) -> list[Question] | None:
        """`None` if one of them has too few replies."""
        answers = gathered(read(self.session.observations)).of(AnswerBlocks)
        by_question = answers.by_question()
        questions = []
        for prompt in self.setup.prompts:
            every = by_question.get(text_id(prompt), [])
            replies = every[: self.setup.samples]
            blocks = [block for block in answers.blocks if block.question == text_id(prompt)]
            lost = sum(block.lost for block in blocks)
            # What was lost is on record, and makes later checks more cautious.
            if len(replies) < max(MIN_SAMPLES, min(needed, max(FEWEST_SAMPLES, needed - lost))):
                return None
            rng = random.Random(f"{self.setup.seed} {prompt}")
            questions.append(
                Question.split(prompt, replies, rng, lost * len(replies) // len(every))
            )
        return questions

    def _answered(self) -> bool:
        return any(each.fault is None for each in self.session.observations)

    def run(self) -> Baseline:
        try:
            return self._collect()
        finally:
            self.session.close()
            if self._log:
                self._log.close()

    def _collect(self) -> Baseline:
        self._start()
        self._fit_budget()
        needed = _ENOUGH * self.setup.samples
        try:
            last = in_phase(self.probes, Phase.AGENT_CONTEXT)
            self.session.run_probes([p for p in self._side if p not in last], self.setup)
            self._fit_budget()
            self._ask_questions()
            self.session.run_probes(last, self.setup)
        except ApiError as error:
            if error.kind == "notice" and self._log and not self._answered():
                self._log.discard()
            raise
        except BudgetExceeded:
            if self.budget.short_of_tokens:
                needed = min(needed, _ENOUGH * FEWEST_SAMPLES)
            if self._questions(needed) is None:
                raise
        self.session.raise_if_failing()
        questions = self._questions(needed)
        if questions is None:
            text = Text(
                "Too many replies failed or were empty to make a baseline. Run the command again.",
                "失败或为空的回复太多，无法生成基线。请重新运行。",
            )
            raise ApiError(text, "empty")
        shown = self.client.redact.answer
        answered = [e for p in self._identity for e in self.session.seen[p.name] if e.answer]
        return Baseline(
            model=shown(self.model),
            family=self._family,
            date=self.date,
            host=self.client.endpoint.host,
            shape=self.client.shape,
            seed=self.setup.seed or 0,
            questions=tuple(questions),
            observations=tuple(
                replace(each, at=None, request_id=None)  # a baseline is shared; these are private
                for each in self.session.observations
                if BY_NAME[each.id.probe] not in self._identity
            ),
            adversarial=self.setup.adversarial,
            probe_versions={probe.name: probe.records.version for probe in self.probes},
            thinking=round(sum(each.thought for each in answered) / len(answered), 3),
            tags=tuple(self.options.tags),
        )
