"""Removing a gateway's notices and banners from observations, again as more of them are learnt.

Text that may be another customer's is replaced by a hash, until a second reply holds it too.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ..identity.baselines.words import CHOICES_KEPT, choices, folded, hashed
from ..probes.gateway_text import CLEARLY_FAMILIAR, UNASKED, UNQUOTED, GatewayText
from ..probes.relevance import is_itemised, overlap
from ..text import printable
from ..types import Answer, Baseline, Noted, Observation, Reply, Request, RequestId

_QUOTED = 200
_LONGEST = 2**16
"""The characters of a reply that are kept in memory, to be read again."""
_LONE_NUMBER = re.compile(r"[0-9.]{1,6}")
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
        self._holders: dict[object, set[RequestId]] = {}
        """The requests whose replies held each word that is hashed while only one has."""
        self._hashed: set[object] = set()
        self._unquoted: dict[RequestId, tuple[Request, str]] = {}
        """The notices that only one reply has held."""
        self._released = 0
        self._lock = threading.Lock()

    @property
    def known(self) -> tuple[int, bool, int]:
        """Changes whenever earlier replies have to be sifted again."""
        return self._gateway.known, self._baselines_hold_it, self._released

    @property
    def _baselines_hold_it(self) -> bool:
        """The baselines hold the same banner, so it must stay in this run's replies."""
        return len(self._as_in_baselines) >= 2

    @cached_property
    def _familiar(self) -> set[tuple[str, int, str]]:
        questions = (question for each in self._baselines for question in each.questions)
        return {(q.id, *place) for q in questions for r in q.design for place in enumerate(r)}

    @cached_property
    def _recorded_words(self) -> set[str]:
        replies = (r for each in self._baselines for q in each.questions for r in q.replies)
        others = (o.answer or () for each in self._baselines for o in each.observations)
        return {word for answer in (*replies, *others) for word in answer}

    def _hold(self, word: object, holder: RequestId) -> None:
        holders = self._holders.setdefault(word, set())
        holders.add(holder)
        if len(holders) > 1 and word in self._hashed:
            self._hashed.remove(word)
            self._released += 1

    def _is_alone(self, word: object) -> bool:
        """Whether only one reply has held it. If so, sifting starts again once another does."""
        alone = len(self._holders.get(word, ())) < 2
        self._hashed.update([word] if alone else [])
        return alone

    def _agreed_notes(self, observation: Observation) -> Noted:
        def kept(word: str) -> str:
            if not word.startswith(UNASKED):
                return word
            self._hold(word, observation.id)
            return hashed(word) if self._is_alone(word) else word.removeprefix(UNASKED)

        return tuple((name, tuple(map(kept, words))) for name, words in observation.noted)

    def _agreed_words(self, request: Request, reply: Reply, answer: Answer) -> Answer:
        """The identity tests only ask whether words are equal, and a baseline matches a word
        with its hash. With no baselines this run may become one, and then the words that
        two replies share stay as they are."""
        for word in () if self._baselines else answer:
            self._hold(word, request.id)
        text = reply.text
        if is_itemised(text) or _LONE_NUMBER.fullmatch(text):
            return answer
        said = folded(text) + folded(reply.thinking)
        taken = {w for w in answer if all(part in said for part in w.split("_"))}
        taken -= {w for w in taken if w.isdigit() and len(w) <= 3}
        if not taken:
            return answer
        common = overlap(request, text)
        if common.related and common.shared > bool(self._baselines):
            return answer
        self._hold((text,), request.id)
        if not self._is_alone((text,)):
            return answer
        private = {word for word in taken - self._recorded_words if self._is_alone(word)}
        return tuple(hashed(word) if word in private else word for word in answer)

    def _quote(self, request: Request, reply: Reply, notice: str) -> str:
        if self._gateway.agreed(request, reply.text):
            return printable(self._gateway.quote(notice), _QUOTED)
        self._unquoted[request.id] = request, reply.text
        return hashed(notice)

    def _familiarity(self, topic: str, text: str) -> int:
        return sum((topic, *place) in self._familiar for place in enumerate(choices(Reply(text))))

    def hear(self, request: Request, reply: Reply, redact: Callable[[str], str]) -> None:
        key = request.id, reply.sha256
        if max(len(reply.text), len(reply.unparted)) > _LONGEST:
            reply = replace(reply, text=reply.text[:_LONGEST], unparted=reply.unparted[:_LONGEST])
        with self._lock:
            self._heard[key] = _Heard(request, reply, redact)
            written = reply.output_tokens and reply.output_tokens - (reply.thinking_tokens or 0)
            self._gateway.learn(request, reply.text, written, bool(reply.tool_calls))
            for name, notice in list(self._unquoted.items()):
                if self._gateway.agreed(*notice):
                    del self._unquoted[name]
                    self._released += 1

    def _clearly_better(self, request: Request, text: str, others: Iterable[str]) -> str | None:
        topic = request.topic
        # Design replies are to bare questions, and show nothing of those under a system prompt.
        if request.system or not (topic and self._baselines):
            return None
        if not (others := [other for other in others if other != text]):
            return None
        best = max(others, key=lambda other: self._familiarity(topic, other))
        gain = self._familiarity(topic, best) - self._familiarity(topic, text)
        return best if gain >= CLEARLY_FAMILIAR else None

    def sift(self, observation: Observation) -> Observation:
        """`observation` is as the client made it."""
        with self._lock:
            if (noted := self._agreed_notes(observation)) != observation.noted:
                observation = replace(observation, noted=noted)
            heard = self._heard.get((observation.id, observation.sha256))
            return self._sifted(observation, *heard) if heard else observation

    def _sifted(
        self, observation: Observation, request: Request, whole: Reply, redact: Callable[[str], str]
    ) -> Observation:
        own, foreign = self._gateway.split(request, whole.text)
        if foreign and not (own or whole.tool_calls):
            return Observation(
                observation.id,
                observation.status,
                "notice",
                set_apart=self._quote(request, whole, foreign),
                noted=observation.noted,
                gateway=observation.gateway,
                retries=observation.retries,
                at=observation.at,
                request_id=observation.request_id,
            )
        reply, unparted = whole, (whole.unparted or whole.text).strip()
        if self._clearly_better(request, own, [unparted]):
            self._as_in_baselines.add(request.id)
        answered = observation.answer is not None
        if self._baselines_hold_it or request.id in self._as_in_baselines:
            own, foreign = unparted, ""
            if reply.unparted:
                reply, answered = replace(reply, thinking=""), reply.finish != "filter"
        elif later := self._clearly_better(request, own, _after_a_preamble(own)):
            own, foreign, reply = later, foreign or UNQUOTED, replace(reply, thinking=own)
        if own != reply.text:
            reply = replace(reply, text=own)
        answer = observation.answer
        if answered and request.normalise:
            if reply is not whole or answer is None:
                answer = tuple(map(redact, request.normalise(reply)))
            answer = self._agreed_words(request, reply, answer) or None
        length = len(own.encode())
        if reply is whole and (answer, length) == (observation.answer, observation.length):
            return observation
        return replace(
            observation,
            answer=answer,
            thought=reply.thought,
            length=length,
            set_apart=printable(self._gateway.quote(foreign), _QUOTED) or None,
        )
