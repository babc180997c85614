"""A client's program: describing it, finding it, and running it apart from the user's files."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...errors import UsageError
from ...text import printable
from ...types import Ability, Json

_SECONDS = 60.0
"""A client takes about one, but a virus scanner may hold up its first start."""
_POLL = 0.02
_WORK = "project/src"
_OUTPUT_READ = 4096
_INHERITED = (
    "PATH PATHEXT COMSPEC SYSTEMROOT SYSTEMDRIVE WINDIR PROGRAMFILES CLAUDE_CODE_GIT_BASH_PATH"
).split()
"""All that a client gets of our environment: npm's launchers need `node`, and Windows the rest."""
_HOMES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA")
_TEMPORARY = ("TMPDIR", "TEMP", "TMP")


class Task(NamedTuple):
    """One prompt, as a client is told to send it."""

    model: str
    prompt: str
    cap: int
    effort: str | None = "low"
    """`None` leaves it to the client."""
    session: str | None = None
    key_header: str = "authorization"
    """The header that the key goes in, where the client has a choice."""
    trial: bool = False
    """It is not yet known that the client sends to us, so it is given no tool that we can deny."""


class Launch(NamedTuple):
    """How to start a client. Its prompt goes on standard input."""

    arguments: Sequence[str]
    variables: Mapping[str, str] = {}
    files: Mapping[str, str] = {}
    """Texts to write first, by their names in the folder of settings."""


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    command: str
    oldest: tuple[int, ...]
    """The oldest version that is known to take our settings."""
    api: str
    launch: Callable[[Task, str, str, Path], Launch]
    """Takes the task, the address to send to, a made-up key, and the folder of settings."""
    fixed_reply: Sequence[Json] = field(hash=False)
    """The events of a stream that says "OK"."""
    bytes_a_token: float
    """In the body of its request."""
    cached_share: float
    """The share of its prompt that a working cache holds from one prompt to the next."""
    lacks: Collection[Ability] = (Ability.OWN_REQUEST,)

    def installed(self) -> Path | None:
        """On `PATH`. The working folder, where Windows would look first, may hold a download."""
        endings = (".exe", ".cmd") if sys.platform == "win32" else ("",)
        folders = [folder for folder in map(Path, os.get_exec_path()) if folder.is_absolute()]
        paths = (folder / (self.command + ending) for folder in folders for ending in endings)
        return next(filter(_is_program, paths), None)

    def find(self, named: str | os.PathLike[str] | None) -> Path:
        if named is None:
            if path := self.installed():
                return path
            raise UsageError(
                f"{self.title} was not found: there is no `{self.command}` on PATH. Install it, or "
                "name its program with --client.",
                f"没有找到 {self.title}：PATH 里没有 `{self.command}`。"
                "请先安装，或用 --client 指定它的程序。",
            )
        if _is_program(path := Path(os.path.abspath(os.path.expanduser(named)))):
            return path
        raise UsageError(
            f"--client must name {self.title}'s program, and there is none at {path}.",
            f"--client 必须指向 {self.title} 的程序，而 {path} 不是可运行的程序。",
        )

    def check_version(self, said: str) -> None:
        """`said` is what its program prints for `--version`."""
        found = re.search(rf"(?im)^(?:{self.command}\S* )?v?(\d+\.\d+\.\d+)", said)
        if not found:
            raise UsageError(
                f"{self.title} did not give its version, so nothing was sent. Name its own "
                f"program, not a wrapper, with --client. It said: {last_words(said)}",
                f"{self.title} 没有给出版本号，所以没有发送任何请求。请用 --client "
                f"指定它本身的程序，而不是包装脚本。它的输出：{last_words(said)}",
            )
        if tuple(map(int, found[1].split("."))) < self.oldest:
            oldest = ".".join(map(str, self.oldest))
            raise UsageError(
                f"{self.title} {found[1]} is too old for --via. Update it to {oldest} or later.",
                f"{self.title} {found[1]} 版本太旧，不能用于 --via。请升级到 {oldest} 或更高版本。",
            )


def _is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def last_words(output: str) -> str:
    return printable(" ".join(output.split())[-300:]) or "-"


def _end(process: subprocess.Popen[bytes]) -> None:
    """With all that it has started: npm's launcher is only the client's parent."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        taskkill = Path(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([taskkill, "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    process.wait()


class ScratchHome:
    """A home and an empty working folder for a client. The relay sees their paths, so those
    do not name this tool."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._root = Path(self._folder.name).resolve()
        self.settings = self._root / "config"
        # The temporary folder may lie inside a repository of the user's, whose branch and log
        # Claude Code would send. It stops looking at the first, so we give it an empty one.
        for name in ("config", "tmp", _WORK, "project/.git/objects", "project/.git/refs"):
            (self._root / name).mkdir(parents=True)
        (self._root / "project/.git/HEAD").write_bytes(b"ref: refs/heads/main\n")

    def close(self) -> None:
        self._folder.cleanup()

    def _environment(self) -> dict[str, str]:
        return {
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            **dict.fromkeys(_HOMES, str(self._root)),
            **dict.fromkeys(_TEMPORARY, str(self._root / "tmp")),
            "NO_PROXY": "127.0.0.1",
        }

    def run(self, program: Path, launch: Launch, prompt: str, stop: Callable[[], bool]) -> str:
        """Run until the program ends, its time is up or `stop` says so. Gives its last output."""
        for name, text in launch.files.items():
            (self.settings / name).write_text(text, "utf-8")
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
            given.write(prompt.encode("utf-8", "replace"))
            given.seek(0)
            try:
                process = subprocess.Popen(
                    [program, *launch.arguments],
                    stdin=given,
                    stdout=output,
                    stderr=output,
                    cwd=self._root / _WORK,
                    env={**self._environment(), **launch.variables},
                    start_new_session=True,
                )
            except OSError as error:
                return f"{program}: {error.strerror}"
            try:
                deadline = time.monotonic() + _SECONDS
                while process.poll() is None and time.monotonic() < deadline and not stop():
                    time.sleep(_POLL)
            finally:
                _end(process)
            output.seek(max(0, output.seek(0, os.SEEK_END) - _OUTPUT_READ))
            return output.read().decode("utf-8", "replace")
