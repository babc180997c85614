"""Number lists that someone fetches from a chat, where there is no API."""

from __future__ import annotations

from ..identity.references.asking import draw_prompt, pasted_lists
from ..identity.references.reading import replies_in
from ..identity.references.screening import LONGEST, Flaw, Screen
from ..identity.standing import ListEvidence
from ..probes import PROBES
from ..storage.records import now
from ..text import Lang, Text
from ..types import Observation, Run
from ..verdict.report import BY_HAND, BudgetRecord, Evidence
from .identity_tests import naming_test
from .options import Options, check_name
from .results import Result, judge
from .selection import skipping

_NO_API = Text("it needs the API", "需要通过接口检测")


class ByHand:
    """Replies that someone fetches from a chat. With a `model`, they are judged as a check's."""

    def __init__(self, model: str | None, options: Options) -> None:
        options.refuse_key("--model", model)
        self._model = None if model is None else check_name("--model", model)
        self._options = options
        self._date = options.date or now()
        self.test = naming_test(self._model or "", options, model is not None)
        self.observations: list[Observation] = []
        self._screen = Screen(self.test.references)

    def prompt(self, lang: Lang) -> tuple[str, int]:
        """A new prompt, and how many numbers it asks for."""
        return draw_prompt(self._options.rng, lang)

    def add(self, text: str, asked: int = LONGEST) -> list[Flaw | None]:
        """For each reply that the text holds: why it is no evidence, or `None` if it is."""
        added = pasted_lists(len(self.observations), text, asked)
        self.observations += added
        return [self._screen.add(reply) for reply in replies_in(added)]

    def so_far(self) -> ListEvidence:
        return self.test.evidence(self.observations)

    def wanted(self) -> int:
        """How many more lists to fetch before asking again. 0 says that it is settled."""
        return self.so_far().more

    def result(self) -> Result:
        name, others = self._model or BY_HAND, [p for p in PROBES if p.name != self.test.probe]
        skipped = tuple(skipping(others, _NO_API)) if self._model else ()
        evidence = Evidence(
            "check" if self._model else "identify",
            BY_HAND,
            Run(name, name, self._date, skipped=skipped),
            tuple(self.observations),
            BudgetRecord(0, 0, 0, 0, 0, 0),
            self._options.depth,
        )
        return judge(evidence, self.test)
