"""Whether some requests get another customer's reply.

Only requests with one right answer are judged. A *stray* is a finished reply of some length that
lacks that answer, is no refusal, and shares next to no words with the prompt. A weak model strays
too, but it *rambles* more often: it pads the answer, misses it and stays on the subject, or runs
into the cap. A relay's notice is no stray, since it comes again in the same words or is not billed.
Nothing of a stray's text is kept but a hash.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...identity.references.asking import PROBE_NAME as LISTS
from ...stats import binomial_tail
from ...text import Text
from ...types import (
    Answer,
    Area,
    Figures,
    Finding,
    Observation,
    Reply,
    Request,
    RequestId,
    Threshold,
    text_id,
)
from ..bill.texts import COPY
from ..gateway_text import reads_as_a_notice, without_references
from ..judgement import Alarm, Case, Judgement, checked_if, perhaps_the_models, request_ids
from ..probe import Cost, Phase, Plan, Probe, Records, Schedule, Seen, Setup, not_for_baselines
from ..relevance import is_itemised, last_message, overlap, whole_prompt, word_count
from . import shell
from .commands import TWICE

NAME = "crossing"
STRAY_WORDS = Threshold("stray_words", 7, "The fewest words of a reply that may be a stranger's")
BESIDE_A_CALL = Threshold(
    "words_beside_a_call",
    20,
    "Words of its own with which a model may announce a call, and not ramble",
)
STRAY_OVERLAP = Threshold(
    "stray_overlap", 0.12, "The largest share of a stranger's content words that the prompt holds"
)
OWN_STRAYS = Threshold(
    "own_strays",
    0.2,
    "Share of a weak model's wordy misses that have nothing to do with the prompt",
)
STRAY_CHANCE = Threshold(
    "stray_chance", 0.05, "Replies are crossed if a weak model would stray no more often than this"
)
FEWEST_JUDGED = Threshold(
    "crossing_replies", 5, "Replies with the right answer that are needed to judge crossing"
)
_CONFIRMING = 16
_CAP = 48
_FITS, _RAMBLES, _STRAY, _UNBILLED = "fits", "rambles", "stray", "unbilled"
_CLOSED = r"Repeat this line|reply OK|word OK|with exactly|line unchanged|digits only"
_ANCHOR = r"\b(?:OK|\w*[0-9]\w*)\b"
_MARK = r"(?a)\b(?=\w{0,20}[0-9])\w{5,40}\b"
_ABOUT_THE_REQUEST = (
    r"(?i)sorry|apolog|\b(i|we)\s?(can.?not|can.t|won.t|will not|do(n.t| not)|.?a?m (not|unable))\b"
    r"|as an ai|rather not|decline|your (\w+ )?(request|question|message|prompt|instruction)"
    r"|you (asked|want|are asking|.d like)|(good|great|interesting) question|let me think"
    r"|how (can|may) i|\b(shall|should) i\b|(want|like) me to|\bnoted\b|\brandom|\bnumbers\b"
    r"|抱歉|对不起|我(无法|不能)|[你您]的(请求|问题|要求)|随机|已记"
)


def _said(request: Request, reply: Reply) -> str:
    """A call of a tool that was on offer is the model's own choice, whatever it holds."""
    offered = {tool.name for tool in request.tools}
    foreign = (call.arguments for call in reply.tool_calls if call.name not in offered)
    return " ".join([reply.text, *(text for each in foreign for text in shell.texts_in(each))])


def _holds_the_answer(request: Request, text: str) -> bool:
    """Whether it has a list's numbers, the line to copy, or a code or the "OK" of the prompt."""
    if request.id.probe == LISTS:
        numbers = re.finditer(r"[0-9]+\W+(?=[0-9])", text[:4000])
        return any(count >= 3 * STRAY_WORDS for count, _ in enumerate(numbers, 1))
    ending = last_message(request)[-300:]
    last_line = ending.rpartition("\n")[2]
    words = {word for word in re.findall(r"\w+", text[:20_000], re.ASCII) if len(word) > 1}
    return (
        (len(last_line) > 20 and last_line[:20] in text)
        or not words.isdisjoint(re.findall(_ANCHOR, ending))
        or not words.isdisjoint(re.findall(_MARK, whole_prompt(request)))
    )


def _watch(request: Request, reply: Reply) -> Answer:
    """A reply to a request with one right answer fits or rambles, or is a stray with its hash."""
    if request.id.probe != LISTS and (
        request.topic or not re.search(_CLOSED, last_message(request))
    ):
        return ()
    text = _said(request, reply)
    calls = " ".join(each for call in reply.tool_calls for each in shell.texts_in(call.arguments))
    if _holds_the_answer(request, f"{text} {calls}"):
        if request.id.probe == LISTS:
            return (_FITS,)
        unasked = set(text[:4000].split()) - set(last_message(request).split())
        allowed = BESIDE_A_CALL if reply.tool_calls else STRAY_WORDS
        return (_RAMBLES if len(unasked) > allowed else _FITS,)
    if word_count(text) < STRAY_WORDS or is_itemised(text) or reads_as_a_notice(request, text):
        return ()
    common = overlap(request, text)
    if re.search(_ABOUT_THE_REQUEST, text[:400]) or any(shell.remote_uses(calls)):
        return ()
    if common.related or reply.finish == "length":
        return (_RAMBLES,)
    # With no text, a call may be of a tool that the buyer's own client offered.
    if common.shared > STRAY_OVERLAP * common.in_reply or not reply.text.strip():
        return ()
    return _STRAY if (reply.input_tokens or 0) > 1 else _UNBILLED, text_id(without_references(text))


class _Tally(NamedTuple):
    strays: Sequence[Observation]
    rambles: int
    fits: int

    @classmethod
    def of(cls, observations: Seen) -> _Tally:
        notes = [(each, each.noted_by(NAME)) for each in observations if each.id.peer is None]
        kinds = Counter(words[0] for _, words in notes if words)
        texts = Counter(words[1:] for _, words in notes)
        counted = any(each.input_tokens for each, words in notes if words == (_FITS,))
        strays = [
            each
            for each, words in notes
            if len(words) == 2 and texts[words[1:]] == 1 and (words[0] == _STRAY or not counted)
        ]
        return cls(strays, kinds[_RAMBLES], kinds[_FITS])

    @property
    def able(self) -> bool:
        """The model does as it is told well enough for a stray to mean something."""
        return self.fits >= FEWEST_JUDGED and self.rambles <= len(self.strays)

    @property
    def crossed(self) -> bool:
        strays = len(self.strays)
        chance = binomial_tail(strays, strays + self.rambles, OWN_STRAYS)
        return self.able and strays >= TWICE and chance <= STRAY_CHANCE


def _plan(setup: Setup, seen: Seen) -> Plan:
    tally = _Tally.of(setup.observed())
    unproved = tally.strays and tally.able and not tally.crossed
    if not setup.through_a_client and (unproved or setup.names(NAME)):
        lines = (f"job {setup.rng.randrange(10**7, 10**8)} is done" for _ in range(_CONFIRMING))
        yield [
            Request(RequestId.of(NAME, index), (COPY + line,), _CAP)
            for index, line in enumerate(lines)
        ]


def _judge(nothing: None, case: Case) -> Judgement:
    tally = _Tally.of(case.endpoint.traffic.observations)
    strays, judged = len(tally.strays), len(tally.strays) + tally.rambles + tally.fits
    if not strays:
        return checked_if(tally.fits >= FEWEST_JUDGED)
    if tally.rambles > strays:
        why = Text("the model often misses the point by itself", "模型自己就经常答非所问")
        return Judgement(unchecked=why)
    found = Text(
        f"{strays} of {judged} replies had nothing to do with our request.",
        f"{judged} 条回复中有 {strays} 条与我们的请求毫无关系。",
    )
    if not tally.crossed:
        return Judgement(unsettled=True, said=perhaps_the_models(found))
    text = Text(
        f"{found.en} They seem to be other customers', so their text was not kept.",
        f"{found.zh}它们像是发给其他用户的，因此没有保存其内容。",
    )
    figures: Figures = {
        "crossed": strays,
        "replies": judged,
        "request_ids": request_ids(tally.strays),
    }
    return Judgement([Finding(_CROSSED.kind, "alarm", text, figures)])


_CROSSED = Alarm(
    "replies_crossed",
    Text(
        "Stop sending private work through this relay: it gives you other customers' replies, "
        "and may give them yours.",
        "别再通过这个中转发送私密内容：它会把别人的回复发给你，也可能把你的发给别人。",
    ),
    Text(
        "Change the secrets that it has seen, and send the seller the request ids.",
        "请更换它见过的所有密钥，并把请求 ID 发给卖家。",
    ),
    danger=True,
)

PROBE = Probe(
    NAME,
    Text("other customers' replies", "是否串了别人的回复"),
    Area.TAMPERING,
    _judge,
    _plan,
    records=Records(keys=r"[0-9]{1,2}", bare=lambda key: False),
    schedule=Schedule(
        priority=131, phase=Phase.CONFIRM, needs=(), skip=not_for_baselines, reads_others=True
    ),
    cost=Cost(usual=lambda setup: _CONFIRMING if setup.names(NAME) else 0),
    alarms=(_CROSSED,),
    watch=_watch,
)
