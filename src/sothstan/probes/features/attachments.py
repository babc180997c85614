"""Whether images and PDFs reach the model. Each is tiny, made here, and holds a fresh code.

A model may misread a code, so a miss counts only if the model says that nothing came, or the input
count leaves the file out. It must also manage a control that has the code as text.
"""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from ...catalog.abilities import abilities_of
from ...text import Text, join
from ...types import (
    Answer,
    Area,
    Attachment,
    Finding,
    Observation,
    Reply,
    Request,
    RequestId,
    Threshold,
)
from ..judgement import TOO_FEW_REPLIES, Alarm, Case, Judgement
from ..probe import Plan, Probe, Records, Schedule, Seen, Setup, by_first_key, not_for_baselines
from .files import DIGITS, pdf, png

NAME = "attachments"
MISSES = Threshold("attachment_misses", 2, "Files of one kind, of as many sent, that must be lost")
NEARLY_READ = Threshold(
    "attachment_likeness", 0.6, "Likeness to its code at which a reply shows that a file arrived"
)
FILE_TOKENS = Threshold("attachment_tokens", 12, "The fewest input tokens that a file takes")
_PROMPT = "What six-digit code does the {} show? Reply with it only, or with NONE if you got none."
_CAP = 48
_CONTROL = "control"
_READ, _NONE, _WRONG = "read", "none", "wrong"
_SEES_NOTHING = (
    r"(?i)\bnone\b|\bno (\w+ )?(image|pdf|file|attach|document|picture)"
    r"|(n.t|not|unable to) (see|view|access|find|receive|open|attach)"
    r"|没有|未(收到|看到|提供)|看不到"
)


class _Kind(NamedTuple):
    media_type: Literal["image/png", "application/pdf"]
    make: Callable[[str], bytes]
    plural: Text


_KINDS = {
    "image": _Kind("image/png", png, Text("images", "图片")),
    "pdf": _Kind("application/pdf", pdf, Text("PDFs", " PDF ")),
}


def _request(kind: str, index: int, rng: random.Random) -> Request:
    code = "".join(rng.sample(DIGITS, 6))

    def outcome(reply: Reply) -> Answer:
        given = re.findall(r"\d+", re.sub(r"(?<=\d)[ -](?=\d)", "", reply.text[:1000]))
        if any(SequenceMatcher(None, code, each).ratio() >= NEARLY_READ for each in given):
            return (_READ,)
        if not reply.text.strip():
            return ()
        return (_NONE if re.search(_SEES_NOTHING, reply.text) else _WRONG,)

    name = RequestId.of(NAME, kind, index)
    if kind == _CONTROL:
        prompt = f"Note: {code}\n{_PROMPT.format('note')}"
        return Request(name, (prompt,), _CAP, may_fail=True, normalise=outcome)
    prompt = _PROMPT.format(f"attached {kind}")
    file = Attachment(_KINDS[kind].media_type, _KINDS[kind].make(code))
    return Request(name, (prompt,), _CAP, attachments=(file,), may_fail=True, normalise=outcome)


class Files(NamedTuple):
    by_kind: Mapping[str, Sequence[Observation]]

    def outcomes(self, kind: str) -> list[str]:
        return [each.answer[0] for each in self.by_kind.get(kind, ()) if each.answer]

    def read(self, kind: str) -> bool:
        return _READ in self.outcomes(kind)

    def refused(self, kind: str) -> bool:
        return all(each.fault == "rejected" for each in self.by_kind[kind])

    def dropped(self, kind: str) -> bool:
        controls = [each for each in self.by_kind.get(_CONTROL, ()) if each.answer == (_READ,)]
        if not controls or self.read(kind):
            return False
        with_file = (controls[0].input_tokens or -FILE_TOKENS) + FILE_TOKENS
        lost = (
            each.answer == (_NONE,) or 0 < (each.input_tokens or 0) < with_file
            for each in self.by_kind[kind]
            if each.answer
        )
        return sum(lost) >= MISSES


def _supported(setup: Setup) -> list[str]:
    able = abilities_of(setup.model)
    return [kind for kind, taken in zip(_KINDS, (able.images, able.pdfs), strict=True) if taken]


def _plan(setup: Setup, seen: Seen) -> Plan:
    yield [_request(kind, 0, setup.rng) for kind in _supported(setup)]
    files = _read(seen)
    if missed := [kind for kind in files.by_kind if not (files.read(kind) or files.refused(kind))]:
        again = [_request(kind, index, setup.rng) for kind in missed for index in (1, 2)]
        yield [*again, _request(_CONTROL, 0, setup.rng)]


def _read(seen: Seen) -> Files:
    return Files(by_first_key(seen))


def _named(kinds: Sequence[str]) -> Text:
    return join((_KINDS[kind].plural for kind in kinds), " and ", "和")


def _judge(files: Files, case: Case) -> Judgement:
    sent = [kind for kind in _KINDS if kind in files.by_kind]
    if dropped := [kind for kind in sent if files.dropped(kind)]:
        en, zh = _named(dropped)
        text = Text(
            f"Attached {en} are dropped with no error: the model never saw them.",
            f"附带的{zh}被悄悄丢弃了，模型根本没有看到。",
        )
        return Judgement([Finding(_DROPPED.kind, "shortfall", text, {"kinds": dropped})])
    if refused := [kind for kind in sent if files.refused(kind)]:
        en, zh = _named(refused)
        said = Text(
            f"The relay refuses {en} with an error, though the model takes them.",
            f"中转会报错拒收{zh}，而模型本身是支持的。",
        )
        note = Finding("attachments_refused", "note", said, {"kinds": refused})
        return Judgement([note], unsettled=True, said=said)
    if not any(map(files.outcomes, sent)):
        return Judgement(unchecked=TOO_FEW_REPLIES)
    if unread := [kind for kind in sent if not files.read(kind)]:
        en, zh = _named(unread)
        said = Text(f"Could not tell whether {en} arrive.", f"没能确定{zh}是否送达。")
        return Judgement(unsettled=True, said=said)
    en, zh = _named(sent)
    return Judgement(said=Text(f"Attached {en} arrive.", f"附带的{zh}能送达。"))


def _skip(setup: Setup) -> Text | None:
    why = Text("the model is not known to take files", "没有资料表明这个模型支持图片或文件")
    return not_for_baselines(setup) or (None if _supported(setup) else why)


_DROPPED = Alarm(
    "attachments_dropped",
    Text("attached files never reach it", "附件没有送到模型那里"),
    Text(
        "Paste text in place of screenshots and PDFs, or ask the seller for a channel that passes "
        "them on.",
        "请改为粘贴文字，或请卖家换一个能转发图片和 PDF 的渠道。",
    ),
)

PROBE = Probe(
    NAME,
    Text("images and PDFs", "图片和 PDF"),
    Area.FEATURES,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"(image|pdf|control)/[0-9]", bare=lambda key: False),
    schedule=Schedule(priority=66, skip=_skip),
    alarms=(_DROPPED,),
)
