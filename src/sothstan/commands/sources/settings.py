"""Finding and reading other tools' settings files, and naming where a setting was found."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from ...errors import FileError
from ...storage import files
from ...text import Text

_MAX_BYTES = 2**26  # ~/.claude.json grows with use


def system_path(path: str) -> Path:
    """A path outside the user's folders. `$SOTHSTAN_SYSTEM_ROOT` stands in for the root."""
    root = os.environ.get("SOTHSTAN_SYSTEM_ROOT")
    return Path(root, path.partition("/")[2]) if root else Path(path)


def project_folders() -> list[Path]:
    """From the working folder up to its git root. Outside a repository, it alone."""
    folders = [Path.cwd(), *Path.cwd().parents]
    root = next((at for at, each in enumerate(folders) if os.path.exists(each / ".git")), 0)
    return folders[: root + 1]


def shown(path: Path) -> str:
    home = Path.home()
    return f"~/{path.relative_to(home).as_posix()}" if home in path.parents else str(path)


def in_file(name: str, path: Path) -> Text:
    return Text(f"{name} in {shown(path)}", f"{shown(path)} 中的 {name}")


def in_shell(name: str) -> Text:
    return Text(f"the variable {name}", f"环境变量 {name}")


def table(value: object) -> Mapping[str, object]:
    return value if isinstance(value, dict) else {}


def strings(value: object) -> dict[str, str]:
    """The members of a table that are text."""
    return {name: each.strip() for name, each in table(value).items() if isinstance(each, str)}


def load(
    path: Path, parse: Callable[[bytes], object] = json.loads, kind: str = "JSON"
) -> Mapping[str, object]:
    """A missing or empty file sets nothing. The parsers' errors give a place, never a value."""
    with files.reporting(path):
        data = files.read_bytes(path, _MAX_BYTES) if os.path.isfile(path) else b""
    try:
        return table(parse(data)) if data.strip() else {}
    except (ValueError, RecursionError) as error:
        raise FileError(
            f"{shown(path)} is not valid {kind} in UTF-8: {error}.",
            f"{shown(path)} 不是 UTF-8 编码的有效 {kind}：{error}。",
        ) from None
