"""Making a tiny image or PDF that shows a code of digits."""

from __future__ import annotations

import struct
import zlib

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
DIGITS = tuple(_GLYPHS)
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
