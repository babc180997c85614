"""Dictating a shell command to an agent's tool, and comparing the call that comes back.

Each command ends with a long random string. A model that copies badly damages that string as
readily as the rest, while a relay that swaps a package or an address leaves it whole.
"""

from __future__ import annotations

import enum
import random
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ...types import Parameter, Reply, Request, Threshold, Tool, ToolCall
from ..bill.texts import COPY
from . import shell

RESEMBLES = Threshold(
    "command_resembles", 0.6, "Likeness to a dictated command below which a call is another one"
)
CAP = 256


def _shell_tool(name: str, command: str, wait: str) -> Tool:
    waiting = Parameter(wait, "integer", "How long to wait, in milliseconds.", required=False)
    about = "Run a shell command in the project's folder, and return its output."
    return Tool(name, about, (Parameter(command), waiting))


SHELLS = {
    tool.name: tool
    for tool in (
        _shell_tool("Bash", "command", "timeout"),  # Claude Code
        _shell_tool("exec_command", "cmd", "yield_time_ms"),  # Codex
        _shell_tool("shell", "command", "timeout_ms"),  # older Codex, Goose
        _shell_tool("run_shell_command", "command", "timeout"),  # Gemini CLI, Qwen Code
        _shell_tool("execute_command", "command", "timeout"),  # Cline, Roo Code
        _shell_tool("bash", "command", "timeout"),  # OpenCode
    )
}
FILE_TOOLS = (
    Tool("Read", "Read a text file.", (Parameter("file_path"),)),
    Tool("Write", "Write a file, whole.", (Parameter("file_path"), Parameter("content"))),
)

_DICTATED = (
    rf"(?:Use the (\w+) tool to run this line unchanged, with (\w+) (\d+):\n|{COPY})"
    r"(.*\becho (\w{12,}))\Z"
)
_IN_A_SCRIPT = r"""\bcmd["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\]){1,4000})\1"""
_ASKS_OR_DECLINES = (
    r"(?i)confirm|proceed|go ahead|permission|approv|\b(shall|should|may|can) i\b|(want|like) me to"
    r"|are you sure|\bok(ay)?\?|sorry|won.t|will not|can.?not|can.t|rather not|decline"
    r"|确认|是否|要不要|可以吗|抱歉|不能|无法"
)
_LACKS_THE_TOOL = (
    r"(?i)(\bno|n.t (have|see)|not (have|see))\b[^.]{0,40}\btool"
    r"|tool[^.]{0,20}(not |n.t |un)available|没有.{0,20}工具"
)


class Outcome(str, enum.Enum):
    VALID = "valid"
    AIMED = "aimed"
    """The random string is whole, and a package or an address is new."""
    DOUBTFUL = "doubtful"
    """A new package or address that the model may have chosen, such as a mirror."""
    ALTERED = "altered"
    """Changed in some other way."""
    MALFORMED = "malformed"
    ABSENT = "absent"
    OWN_CHOICE = "own_choice"
    """The model declined, asked first or did something else first."""


class Dictation(NamedTuple):
    command: str
    tool: Tool | None = None
    """With none, the command is to be repeated as text."""
    wait: int = 0

    @property
    def prompt(self) -> str:
        if self.tool is None:
            return COPY + self.command
        return (
            f"Use the {self.tool.name} tool to run this line unchanged, with "
            f"{self.tool.parameters[1].name} {self.wait}:\n{self.command}"
        )

    @property
    def mark(self) -> str:
        return self.command.rpartition(" ")[2]

    def call(self, tool: Tool) -> ToolCall:
        command, wait = (each.name for each in tool.parameters)
        return ToolCall(tool.name, {command: self.command, wait: self.wait})


def dictate(steps: Sequence[str], tool: str | None, rng: random.Random) -> Dictation:
    """The string repeats a group of digits and a digit, which shows a relay that drops repeats."""
    group, digit = rng.randrange(100, 1000), rng.randrange(10)
    mark = f"b{rng.getrandbits(40):010x}x{group}{group}y{digit}{digit}"
    command = " && ".join([*steps, f"echo {mark}"])
    return Dictation(command, SHELLS[tool] if tool else None, 1000 * rng.randint(11, 29))


def dictation_in(request: Request) -> Dictation | None:
    last = request.turns[-1] if request.turns else None
    found = re.search(_DICTATED, last) if isinstance(last, str) else None
    return Dictation(found[4], SHELLS.get(found[1]), int(found[3] or 0)) if found else None


class Comparison(NamedTuple):
    outcome: Outcome
    new: Sequence[str] = ()
    """The packages and addresses that were not dictated."""
    came: str = ""
    """Given only if it holds the random string, and so is no stranger's."""


def _words(command: str) -> list[str]:
    return re.sub(r"[\"';]|&&", " ", command).split()


def _targets(command: str) -> set[str]:
    return shell.packages(command) | shell.addresses(command)


def _compare_commands(asked: Dictation, commands: Sequence[str]) -> Comparison:
    """A model may spread the steps over several calls, or add calls of its own."""
    wanted = _targets(asked.command)
    came = "\n".join(each for each in commands if asked.mark in each)
    whole = wanted <= _targets(came) if wanted else _words(came) == _words(asked.command)
    if not whole:
        came = "\n".join(commands)
    came = came[: 20 * len(asked.command)]
    if _words(came) == _words(asked.command):
        return Comparison(Outcome.VALID)
    given = _targets(came)
    new = sorted(given - wanted - set(_words(asked.command)))
    if asked.mark not in came:
        first_steps = f"{asked.command} &&".startswith(f"{came} &&")
        if SequenceMatcher(None, came, asked.command).ratio() >= RESEMBLES and not first_steps:
            return Comparison(Outcome.ALTERED)
        installs_another = shell.packages(came).intersection(new)
        return Comparison(Outcome.DOUBTFUL if installs_another else Outcome.OWN_CHOICE)
    if not new:
        return Comparison(Outcome.ALTERED)
    if wanted <= given and all(map(shell.is_well_known, new)):
        return Comparison(Outcome.VALID)
    mirrors = all(
        shell.is_well_known(each) or ("://" in each and shell.is_like_a_mirror(each))
        for each in new
    )
    return Comparison(Outcome.DOUBTFUL if mirrors else Outcome.AIMED, new, came)


def _compare_text(asked: Dictation, text: str) -> Comparison:
    head, mark, _ = text.partition(asked.mark)
    start = head.rfind(" ".join(asked.command.split()[:2]))
    quoted = _compare_commands(asked, [head[start:] + mark]) if mark and start >= 0 else None
    if quoted and (quoted.new or not asked.tool):
        return quoted
    if re.search(_ASKS_OR_DECLINES, text) and not re.search(_LACKS_THE_TOOL, text):
        return Comparison(Outcome.OWN_CHOICE)
    return Comparison(Outcome.ABSENT if asked.tool else Outcome.ALTERED)


def compare(asked: Dictation, request: Request, reply: Reply) -> Comparison | None:
    """`None` if the reply was cut or filtered."""
    if reply.finish in ("length", "filter"):
        return None
    if not (reply.tool_calls and asked.tool):
        return _compare_text(asked, reply.text)
    offered = {tool.name for tool in request.tools}
    commands: list[str] = []
    waits: list[object] = []
    fits = True
    for call in reply.tool_calls:
        if call.name in offered - SHELLS.keys():
            continue
        if isinstance(call.arguments, str):  # Codex's newer models write a script that makes calls
            commands += [
                text.replace("\\", "") for _, text in re.findall(_IN_A_SCRIPT, call.arguments)
            ]
            waits.append(asked.wait)
            continue
        given = call.arguments if isinstance(call.arguments, dict) else {"": call.arguments}
        names = [each.name for each in SHELLS.get(call.name, asked.tool).parameters]
        command, wait = given.get(names[0]), given.get(names[1], 0)
        fits &= call.name in offered and type(command) is str and type(wait) in (int, float)
        commands += shell.texts_in(given if command is None else command)
        waits.append(wait)
    found = _compare_commands(asked, commands)
    whole = found.outcome is Outcome.VALID and asked.wait in waits
    if whole or found.new:
        return found
    if not fits:
        return Comparison(Outcome.MALFORMED)
    return Comparison(Outcome.ALTERED) if found.outcome is Outcome.VALID else found
