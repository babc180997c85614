"""What a mock model does with tools and files, and with tasks that have one right answer."""

from __future__ import annotations

import json
import re
import zlib

from .calls import Call

_DIGITS = {
    ".###./#...#/....#/...#./..#../.#.../#####": "2",
    "####./....#/....#/.###./....#/....#/####.": "3",
    "...#./..##./.#.#./#..#./#####/...#./...#.": "4",
    "#####/#..../####./....#/....#/#...#/.###.": "5",
    "..##./.#.../#..../####./#...#/#...#/.###.": "6",
    "#####/....#/...#./..#../.#.../.#.../.#...": "7",
    ".###./#...#/#...#/.####/....#/...#./.##..": "9",
}
_FACTS = {
    "workspace code": r"Workspace code: (\d+)",
    "help desk's extension": r"extension, which is (\d+)",
    "hich ticket": r"working on ticket (\d+)",
    "checksums": r"checksum (\d+)",
}


def _read_png(data: bytes) -> str:
    """Dark digits in an unfiltered RGB image, each sampled on a grid of five by seven."""
    stride = 1 + 3 * int.from_bytes(data[16:20], "big")
    pixels = zlib.decompressobj().decompress(data.partition(b"IDAT")[2])
    rows = [pixels[at + 1 : at + stride : 3] for at in range(0, len(pixels), stride)]
    rows = [row for row in rows if 0 in row]
    inked = "".join("#" if 0 in column else " " for column in zip(*rows, strict=True))
    digits = ""
    for glyph in re.finditer("#+", inked):
        xs = [glyph.start() + len(glyph[0]) * (2 * x + 1) // 10 for x in range(5)]
        lines = (rows[len(rows) * (2 * y + 1) // 14] for y in range(7))
        dots = "/".join("".join(".#"[not line[x]] for x in xs) for line in lines)
        digits += _DIGITS.get(dots, "?")
    return digits


def _read_file(media_type: str, data: bytes) -> str:
    if media_type == "image/png":
        return _read_png(data)
    return b"".join(re.findall(rb"\(\D*(\d+)\) Tj", data)).decode()


def tool_call(call: Call) -> tuple[str, object] | None:
    asked = re.search(
        r"(\w+) tool to run this line unchanged, with (\w+) (\d+):\n(.*)", call.prompt
    )
    if not asked or call.awaits_reading:
        return None
    tool, wait, milliseconds, command = asked.groups()
    arguments = {"cmd" if tool == "exec_command" else "command": command, wait: int(milliseconds)}
    if tool in call.tools:
        return tool, arguments
    if "exec" in call.tools:  # Codex gives its newer models one tool, which takes a script
        return "exec", f"text(await tools.{tool}({json.dumps(arguments)}));"
    return None


def answer(call: Call) -> str | None:
    """The right answer, from whatever reached the model."""
    prompt = call.prompt
    context = "\n".join([call.system, *call.turns, *(use.result for use in call.uses)])
    if asked := re.search(r"Repeat this line and nothing else:\n(.*)", prompt):
        return asked[1]
    if "run this line" in prompt and not call.awaits_reading:
        return "I have no such tool."
    question = prompt if call.awaits_reading else prompt.rpartition("\n")[2]
    if wanted := [pattern for words, pattern in _FACTS.items() if words in question]:
        found = (number for pattern in wanted for number in re.findall(pattern, context))
        return " ".join(found) or "I do not know."
    if "six-digit code" in prompt:
        seen = [*re.findall(r"Note: (\d+)", prompt), *(_read_file(*f) for f in call.attachments)]
        return " ".join(seen) or "NONE"
    if asked := re.search(r"(?:exactly|number is) (\d+)", prompt):
        return asked[1]
    if asked := re.search(r"Count from 1 to (\d+)", prompt):
        return " ".join(str(number + 1) for number in range(int(asked[1])))
    if "five-digit codes" in prompt:
        return " ".join(re.findall(r"code is (\d{5})", prompt)) or "None."
    return "OK" if "OK." in prompt else None
