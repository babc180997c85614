"""What a mock model does with tools, and with tasks that have one right answer."""

from __future__ import annotations

import re

from .calls import Call


def tool_call(call: Call) -> tuple[str, dict[str, object]] | None:
    asked = re.search(r"run this line unchanged, with max_lines (\d+):\n(.*)", call.prompt)
    if call.tool and asked and not call.awaits_reading:
        return call.tool, {"command": asked[2], "max_lines": int(asked[1])}
    return None


def answer(call: Call) -> str | None:
    """The right answer, from whatever reached the model."""
    prompt = call.prompt
    context = "\n".join([call.system, *call.turns, *(use.result for use in call.uses)])
    if asked := re.search(r"Repeat this line and nothing else:\n(.*)", prompt):
        return asked[1]
    if "workspace's code" in prompt:
        return " ".join(re.findall(r"Workspace code: (\d+)", context)) or "I do not know."
    if "extension?" in prompt:
        return " ".join(re.findall(r"extension, which is (\d+)", context)) or "I do not know."
    if "checksums" in prompt:
        return " ".join(re.findall(r"checksum (\d+)", context)) or "None were printed."
    if asked := re.search(r"(?:exactly|number is) (\d+)", prompt):
        return asked[1]
    if asked := re.search(r"Count from 1 to (\d+)", prompt):
        return " ".join(str(number + 1) for number in range(int(asked[1])))
    if "five-digit codes" in prompt:
        return " ".join(re.findall(r"code is (\d{5})", prompt)) or "None."
    return "OK" if "OK." in prompt else None
