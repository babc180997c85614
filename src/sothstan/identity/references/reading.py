"""What a run's observations hold: its lists, the attempts that gave none, and the paths tried."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from ...types import Answer, Observation, Threshold
from ...wire.faults import Fault
from ..standing import Path
from .asking import HEAVY_MARK, PROBE_NAME, ROOMY_CAP, paths_in
from .parsing import Numbers
from .screening import Flaw, NumberList, Thinking, in_range

MOST_CUT = Threshold(
    "list_most_cut",
    0.1,
    "Share of short lists that the cap cut too soon, above which a pass rests on whole lists alone",
)
_TRIES_A_PATH = 2
_FLAW_NAMED = {flaw.value: flaw for flaw in Flaw}


def own(observations: Sequence[Observation]) -> list[Observation]:
    return [each for each in observations if each.id.probe == PROBE_NAME]


def paths_of(observation: Observation) -> frozenset[Path]:
    paths = paths_in(observation.id.key)
    streamed_anyway = "no_stream" in observation.dropped
    return paths - {Path.UNSTREAMED} | {Path.STREAMED} if streamed_anyway else paths


@lru_cache(maxsize=1024)
def _read_again(words: Answer) -> Numbers | Flaw:
    """A report may hold anything. Every round of a run reads all the lists so far."""
    return in_range(tuple(int(word[:9]) for word in words if word.isascii() and word.isdigit()))


def reply_of(observation: Observation) -> NumberList | Flaw | None:
    """The list as it reads on its own. `None` if the request never reached a model."""
    fault, words = observation.fault, observation.answer
    if fault == "filtered" or observation.finish == "filter":
        return Flaw.FILTERED
    if fault == "thinking" or (observation.finish == "length" and not words):
        return Flaw.CUT
    if fault and (fault in ("budget", "quota") or not Fault(fault).may_follow_answer):
        return None
    if not words:
        return Flaw.REFUSAL if fault == "notice" else Flaw.FAILED
    if words[0] in _FLAW_NAMED:
        return _FLAW_NAMED[words[0]]
    thinking = Thinking.LIGHT if observation.output_tokens else Thinking.UNSEEN
    if words[0] == HEAVY_MARK:
        thinking, words = Thinking.HEAVY, words[1:]
    read = _read_again(words)
    return read if isinstance(read, Flaw) else NumberList(read, thinking, paths_of(observation))


def paths_served(observations: Sequence[Observation]) -> set[Path]:
    """Those on which a model has replied, with a list or not."""
    answered = (each for each in own(observations) if reply_of(each) not in (None, Flaw.FAILED))
    return {path for each in answered for path in paths_of(each)}


def tried_in_vain(observations: Sequence[Observation]) -> Counter[Path]:
    """The failures on each path that has given no reply at all."""
    failed = [each for each in observations if reply_of(each) is Flaw.FAILED]
    working = {Path.SHORT, Path.WHOLE, *paths_served(observations if failed else ())}
    return Counter(path for each in failed for path in paths_of(each) - working)


def refused_paths(observations: Sequence[Observation]) -> set[Path]:
    """Those that the endpoint does not serve, as some serve only streams and some no tools."""
    return {path for path, times in tried_in_vain(observations).items() if times >= _TRIES_A_PATH}


def _cramped(observation: Observation) -> bool:
    """Whether numbers filled the cap. Those of a dear tokenizer have about a byte a token, where
    prose has more and thinking leaves fewer."""
    numbers = observation.cap / 2 < observation.length < 2 * observation.cap
    return numbers and reply_of(observation) is Flaw.CUT


def _past_a_false_start(observations: Sequence[Observation]) -> list[Observation]:
    """The run's lists, less the first ones if their cap was too small for all of them. A gateway's
    own count of the input had then hidden a dear tokenizer, and they are no sample of anything."""
    seen = own(observations)
    first = [each for each in seen if each.cap == seen[0].cap < ROOMY_CAP]
    return [each for each in seen if each not in first] if all(map(_cramped, first)) else seen


def cut_too_soon(observations: Sequence[Observation]) -> bool:
    """Whether the short lists that came are no fair sample: a substitute that thinks at length,
    or spends more tokens on a number, would have written just those that the cap cut."""
    short = [each for each in _past_a_false_start(observations) if Path.SHORT in paths_of(each)]
    return sum(reply_of(each) is Flaw.CUT for each in short) > MOST_CUT * len(short)


def replies_in(observations: Sequence[Observation]) -> list[NumberList | Flaw]:
    """A list or a flaw for each attempt that could have gone to another model, retried ones too."""
    seen, replies = _past_a_false_start(observations), list[NumberList | Flaw]()
    unserved, unfair = tried_in_vain(seen).keys(), cut_too_soon(seen)
    roomiest = max((each.cap for each in seen), default=0)
    for each in seen:
        reply, paths = reply_of(each), paths_of(each)
        # A list that our own cap cut is asked for again with more room, while there is more.
        asked_again = unfair if Path.SHORT in paths else each.cap < roomiest
        if not (reply is None or paths & unserved or (reply is Flaw.CUT and asked_again)):
            replies += [*[Flaw.FAILED] * each.retries, reply]
    return replies
