"""Removing a gateway's notices and banners from observations, again as more of them are learnt."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ..identity.baselines.words import CHOICES_KEPT, choices
from ..probes.gateway_text import CLEARLY_FAMILIAR, UNQUOTED, GatewayText
from ..text import printable
from ..types import Baseline, Observation, Reply, Request, RequestId

_QUOTED = 200
_LONGEST = 2**16
"""A longer reply is no notice, and is not kept in memory to be read again."""
_PREAMBLE_END = re.compile(r"\n\s*\n|\n(?=\W{0,3}1[.)、])|\n(?=.*[,，、].*[,，、])")


class _Heard(NamedTuple):
    request: Request
    reply: Reply
    redact: Callable[[str], str]


def _after_a_preamble(text: str) -> Iterator[str]:
    yield from (text[match.end() :] for match in list(_PREAMBLE_END.finditer(text))[-4:])
    yield "\n".join(text.splitlines()[-CHOICES_KEPT:])


class Sifter:
    """Safe to use from several threads."""

    def __init__(self, gateway: GatewayText, baselines: Sequence[Baseline] = ()) -> None:
        """The `baselines`' design replies show where in a reply its answer starts."""
        self._gateway = gateway
        self._baselines = baselines
        self._heard: dict[tuple[RequestId, str | None], _Heard] = {}
        self._as_in_baselines: set[RequestId] = set()
        self._lock = threading.Lock()

    @property
    def known(self) -> tuple[int, bool]:
        """Changes whenever earlier replies have to be sifted again."""
        return self._gateway.known, self._baselines_hold_it

    @property
    def _baselines_hold_it(self) -> bool:
        """The baselines hold the same banner, so it must stay in this run's replies."""
        return len(self._as_in_baselines) >= 2

    @cached_property
    def _familiar(self) -> set[tuple[str, int, str]]:
        questions = (question for each in self._baselines for question in each.questions)
        return {(q.id, *place) for q in questions for r in q.design for place in enumerate(r)}

    def _familiarity(self, topic: str, text: str) -> int:
        return sum((topic, *place) in self._familiar for place in enumerate(choices(Reply(text))))

    def hear(self, request: Request, reply: Reply, redact: Callable[[str], str]) -> None:
        if len(reply.text) + len(reply.unparted) <= _LONGEST:
            with self._lock:
                self._heard[request.id, reply.sha256] = _Heard(request, reply, redact)
                self._gateway.learn(request, reply.text)

    def _clearly_better(self, request: Request, text: str, others: list[str]) -> str | None:
        topic = request.topic
        others = [other for other in others if other != text]
        # Design replies are to bare questions, and show nothing of those under a system prompt.
        if request.system or not (topic and others and self._baselines):
            return None
        best = max(others, key=lambda other: self._familiarity(topic, other))
        gain = self._familiarity(topic, best) - self._familiarity(topic, text)
        return best if gain >= CLEARLY_FAMILIAR else None

    def sift(self, observation: Observation) -> Observation:
        """`observation` is as the client made it."""
        heard = self._heard.get((observation.id, observation.sha256))
        if heard is None:
            return observation
        request, reply, redact = heard
        whole = (reply.unparted or reply.text).strip()
        with self._lock:
            own, foreign = self._gateway.split(request, reply.text)
            if foreign and not own:
                return Observation(
                    observation.id,
                    observation.status,
                    "notice",
                    set_apart=printable(foreign, _QUOTED),
                    gateway=observation.gateway,
                    retries=observation.retries,
                    at=observation.at,
                    request_id=observation.request_id,
                )
            if self._clearly_better(request, own, [whole]):
                self._as_in_baselines.add(request.id)
            answered = observation.answer is not None
            if self._baselines_hold_it or request.id in self._as_in_baselines:
                own, foreign = whole, ""
                if reply.unparted:
                    reply, answered = replace(reply, thinking=""), reply.finish != "filter"
            elif later := self._clearly_better(request, own, list(_after_a_preamble(own))):
                own, foreign, reply = later, foreign or UNQUOTED, replace(reply, thinking=own)
        answer = None
        if answered and request.normalise:
            answer = tuple(map(redact, request.normalise(replace(reply, text=own)))) or None
        return replace(
            observation,
            answer=answer,
            thought=reply.thought,
            length=len(own.encode()),
            set_apart=printable(foreign, _QUOTED) or None,
        )
