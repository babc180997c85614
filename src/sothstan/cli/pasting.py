"""`identify --paste`: showing a prompt, and reading the reply that is pasted back."""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module

from ..commands.identify import HOW_TO_ASK
from ..identity.references.features import SHORTEST
from ..identity.references.parsing import read_numbers
from ..identity.references.screening import LONGEST, Flaw, read_list
from ..text import Text
from .console import Console

_WHOLE = 2 * SHORTEST
"""A paragraph with so many numbers is the list, and not one of several groups."""


def _pasted() -> str | None:
    """A reply ends at an empty line after its list, or at two. `None` at the end of input."""
    lines: list[str] = []
    paragraph: list[str] = []
    with suppress(EOFError):
        while True:
            line = input().strip()
            if line:
                paragraph.append(line)
                lines.append(line)
            elif lines and (not paragraph or len(read_numbers("\n".join(paragraph))) >= _WHOLE):
                break
            else:
                paragraph = []
    return "\n".join(lines) if lines else None


def fetch(prompt: str, number: int, console: Console) -> str | None:
    """`None` once the input has ended."""
    if number == 1:
        with suppress(ImportError):
            import_module("readline")  # without it, macOS takes no line over 1,024 characters
        console.tell(HOW_TO_ASK)
    console.tell(Text(f"\nPrompt {number}:\n", f"\n第 {number} 条提示词：\n"), lines=True)
    console.tell_as_is(prompt)
    console.tell(
        Text(
            "\nPaste the reply, then press Enter until it goes on. Ctrl-C judges what there is.",
            "\n粘贴回复，然后连按回车，直到继续为止。按 Ctrl-C 可以提前结束并判定。",
        ),
        lines=True,
    )
    while (reply := _pasted()) is not None:
        # Words alone may be the tail of the last reply, so they are not held against the model.
        if read_list(reply, LONGEST) is not Flaw.REFUSAL:
            return reply
        console.tell(
            Text(
                "That held no list. Paste the list, asking again in a new chat if need be.",
                "这段文字里没有数列。请粘贴数列；如果模型拒绝了，可以新开对话再问一次。",
            )
        )
    return None
