from __future__ import annotations

import itertools
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from ..commands.identify import identify
from ..identity.references.features import SHORTEST
from ..identity.references.parsing import read_numbers
from ..identity.references.screening import LONGEST, Flaw, read_list
from ..text import Text
from . import flags
from .console import Console
from .parser import Args, Parser, call

_WHOLE = 2 * SHORTEST
"""A paragraph with so many numbers is the list, and not one of several groups."""
_HOW = Text(
    "Open a new chat for each prompt, with search and code tools off and as little thinking as "
    "it allows.",
    "每条提示词都要新开一个对话，关闭联网搜索和代码工具，并尽量关掉深度思考。",
)


def configure(parser: Parser) -> None:
    flags.add_endpoint(parser)
    add = parser.add
    add(
        "--paste",
        "no API: show prompts to put to a chat, and take its replies",
        "不用接口：显示提示词，再把网页或应用里的回复粘贴回来",
        action="store_true",
    )
    add("--prompts", "print prompts, and stop", "只打印提示词", action="store_true")
    add(
        "--replies",
        "judge saved replies to those prompts, one a file",
        "判定已保存的回复，每个文件一条",
        nargs="+",
        action="extend",
        type=Path,
        metavar="FILE",
    )
    flags.add_encoding(parser)
    flags.add_references(parser, optional=False)
    flags.add_outputs(parser)
    flags.add_sending(parser)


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


def _fetch(prompt: str, number: int, console: Console) -> str | None:
    """`None` once the input has ended."""
    if number == 1:
        with suppress(ImportError):
            import_module("readline")  # without it, macOS takes no line over 1,024 characters
        console.tell(_HOW)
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


def _show_prompts(args: Args, console: Console) -> int:
    """Unwrapped, since they are to be copied."""
    preview = call(identify, args, console)
    console.show(preview.render("json" if console.json else "txt"))
    if not console.json:
        console.tell(_HOW)
        console.tell(
            Text(
                "Save each reply as a text file, then run: sothstan identify --replies FILE...",
                "把每条回复各存成一个文本文件，然后运行：sothstan identify --replies 文件...",
            )
        )
    return 0


def run(args: Args, console: Console) -> int:
    if args.prompts:
        return _show_prompts(args, console)
    if args.paste:
        numbers = itertools.count(1)
        args.paste = lambda prompt: _fetch(prompt, next(numbers), console)
    return flags.exit_code(identify, args, console)
