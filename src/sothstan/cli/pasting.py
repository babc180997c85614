"""`identify --paste`: showing a prompt, and reading the reply that is pasted back."""

from __future__ import annotations

import select
import sys
from contextlib import suppress
from importlib import import_module

from ..commands.identify import HOW_TO_ASK
from ..identity.references.parsing import read_numbers
from ..identity.references.screening import LONGEST, Flaw, read_list
from ..text import Text
from .console import Console, is_terminal

_NEARLY_WHOLE = 250
"""With fewer numbers so far, one empty line is taken for a break within the list."""
_PASTE_SECONDS = 0.2
"""The lines of one paste follow each other sooner than this."""


def _more_is_waiting() -> bool:
    """Where the input cannot be polled, as in a file or a pipe on Windows, more may be."""
    if sys.platform == "win32" and is_terminal(sys.stdin):
        import msvcrt

        return msvcrt.kbhit()
    try:
        return bool(select.select([sys.stdin], [], [], _PASTE_SECONDS)[0])
    except (OSError, ValueError):
        return True


def _pasted() -> str | None:
    """One paste, or `None` at the end of the input. Chats put empty lines inside a list, so a paste
    ends at two of them, or at one after a whole list if nothing else has arrived."""
    lines: list[str] = []
    with suppress(EOFError):
        while True:
            lines.append(input().strip())
            if lines[-1] or not any(lines):
                continue
            if lines[-2]:
                whole = len(read_numbers("\n".join(lines))) >= _NEARLY_WHOLE
                if whole and not _more_is_waiting():
                    break
            elif not (is_terminal(sys.stdin) and _more_is_waiting()):
                break
    return "\n".join(lines).strip() or None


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
