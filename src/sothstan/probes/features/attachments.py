"""Whether images and PDFs reach the model. Each is tiny, made here, and holds a fresh code.

A model may misread a code, so a miss counts only if the model says that nothing came, or the input
count leaves the file out. It must also manage a control that has the code as text.
"""

from __future__ import annotations

import random
import re
import struct
import zlib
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
from ..probe import Plan, Probe, Records, Schedule, Seen, Setup
from ..rehearsal import not_for_baselines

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
_SEES_NOTHING = re.compile(
    r"\bnone\b|\bno (\w+ )?(image|pdf|file|attach|document|picture)|没有|未(收到|看到|提供)|看不到"
    r"|(n.t|not|unable to) (see|view|access|find|receive|open|attach)",
    re.IGNORECASE,
)

# Seven rows of five dots. 0, 1 and 8 are left out, as the easiest to misread.
_GLYPHS = {
    "2": (0x0E, 0x11, 0x01, 0x02, 0x04, 0x08, 0x1F),
    "3": (0x1E, 0x01, 0x01, 0x0E, 0x01, 0x01, 0x1E),
    "4": (0x02, 0x06, 0x0A, 0x12, 0x1F, 0x02, 0x02),
    "5": (0x1F, 0x10, 0x1E, 0x01, 0x01, 0x11, 0x0E),
    "6": (0x06, 0x08, 0x10, 0x1E, 0x11, 0x11, 0x0E),
    "7": (0x1F, 0x01, 0x02, 0x04, 0x08, 0x08, 0x08),
    "9": (0x0E, 0x11, 0x11, 0x0F, 0x01, 0x02, 0x0C),
}
_DOT, _BOLD, _MARGIN = 7, 3, 32
"""Pixels. Each dot is drawn larger than its place, so that diagonal ones join into a stroke."""


def png(code: str) -> bytes:
    """Black digits on white, as 8-bit RGB, which every vendor takes."""
    width, height = 2 * _MARGIN + (7 * len(code) - 2) * _DOT, 2 * _MARGIN + 7 * _DOT
    rows = [bytearray(b"\xff" * 3 * width) for _ in range(height)]
    for place, digit in enumerate(code):
        dots = ((x, y) for y, bits in enumerate(_GLYPHS[digit]) for x in range(5) if bits << x & 16)
        for x, y in dots:
            left, top, size = _MARGIN + (7 * place + x) * _DOT, _MARGIN + y * _DOT, _DOT + _BOLD
            for row in rows[top : top + size]:
                row[3 * left : 3 * (left + size)] = bytes(3 * size)

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    chunks = b"IHDR" + header, b"IDAT" + pixels, b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def pdf(code: str) -> bytes:
    """One small page with real text, in a font that every reader has."""
    text = f"BT /F1 28 Tf 24 40 Td (Code: {code}) Tj ET"
    objects = (
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 240 100] /Contents 4 0 R"
        " /Resources << /Font << /F1 5 0 R >> >> >>",
        f"<< /Length {len(text)} >>\nstream\n{text}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    )
    body, entries = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        entries += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{entries}{trailer}".encode()


class _Kind(NamedTuple):
    media_type: Literal["image/png", "application/pdf"]
    make: Callable[[str], bytes]
    plural: Text


_KINDS = {
    "image": _Kind("image/png", png, Text("images", "图片")),
    "pdf": _Kind("application/pdf", pdf, Text("PDFs", " PDF ")),
}


def _request(kind: str, index: int, rng: random.Random) -> Request:
    code = "".join(rng.sample(list(_GLYPHS), 6))

    def outcome(reply: Reply) -> Answer:
        given = re.findall(r"\d+", re.sub(r"(?<=\d)[ -](?=\d)", "", reply.text[:1000]))
        if any(SequenceMatcher(None, code, each).ratio() >= NEARLY_READ for each in given):
            return (_READ,)
        return (
            (_NONE if _SEES_NOTHING.search(reply.text) else _WRONG,) if reply.text.strip() else ()
        )

    prompt, files = f"Note: {code}\n{_PROMPT.format('note')}", []
    if kind != _CONTROL:
        prompt = _PROMPT.format(f"attached {kind}")
        files = [Attachment(_KINDS[kind].media_type, _KINDS[kind].make(code))]
    name = RequestId.of(NAME, kind, index)
    return Request(
        name, (prompt,), _CAP, attachments=tuple(files), may_fail=True, normalise=outcome
    )


class Files(NamedTuple):
    by_kind: Mapping[str, Sequence[Observation]]

    def outcomes(self, kind: str) -> list[str]:
        return [each.answer[0] for each in self.by_kind.get(kind, ()) if each.answer]

    def refused(self, kind: str) -> bool:
        return all(each.fault == "rejected" for each in self.by_kind[kind])

    def dropped(self, kind: str) -> bool:
        controls = [each for each in self.by_kind.get(_CONTROL, ()) if each.answer == (_READ,)]
        if not controls or _READ in self.outcomes(kind):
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
    if missed := [
        k for k in files.by_kind if _READ not in files.outcomes(k) and not files.refused(k)
    ]:
        again = [_request(kind, index, setup.rng) for kind in missed for index in (1, 2)]
        yield [*again, _request(_CONTROL, 0, setup.rng)]


def _read(seen: Seen) -> Files:
    by_kind: dict[str, list[Observation]] = {}
    for each in seen:
        by_kind.setdefault(each.id.key[0], []).append(each)
    return Files(by_kind)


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
    unread = [kind for kind in sent if _READ not in files.outcomes(kind)]
    if not any(map(files.outcomes, sent)):
        return Judgement(unchecked=TOO_FEW_REPLIES)
    if unread:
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
    _plan,
    _read,
    _judge,
    records=Records(keys=r"(image|pdf|control)/[0-9]", bare=lambda key: False),
    schedule=Schedule(priority=66, skip=_skip),
    alarms=(_DROPPED,),
)
