"""Reading and writing users' files: whole or not at all, with errors that name the file."""

from __future__ import annotations

import glob
import itertools
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any

from ..errors import FileError
from ..types import Json

PathLike = str | os.PathLike[str]
MAX_BYTES = 16 * 2**20
START_BYTES = 2000
"""Enough of a JSON file to tell what kind it is."""


@contextmanager
def reporting(path: PathLike, writing: bool = False) -> Iterator[None]:
    """Turn the system's error into one that names the file."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or str(error)
        raise FileError(
            f"Cannot {'write' if writing else 'read'} {path}: {cause}.",
            f"无法{'写入' if writing else '读取'} {path}：{cause}。",
        ) from None


def too_large(name: object, limit: int) -> FileError:
    size = f"{limit / 2**30:g} GiB" if limit >= 2**30 else f"{limit / 2**20:g} MiB"
    return FileError(f"{name} is over the limit of {size}.", f"{name} 超过了 {size} 的大小上限。")


def read_bytes(path: PathLike, limit: int = MAX_BYTES) -> bytes:
    with reporting(path), open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > limit or len(data := file.read(limit + 1)) > limit:
            raise too_large(path, limit)
    return data


def encoding_of(data: bytes, unmarked: str = "utf-8") -> str:
    """Three bytes hold a byte-order mark, and are too few for the library to guess from."""
    marked = json.detect_encoding(data[:3])
    return unmarked if marked == "utf-8" else marked


def read_text(path: PathLike, limit: int, encoding: str = "utf-8") -> str:
    data = read_bytes(path, limit)
    try:
        text = data.decode(encoding_of(data, encoding))
    except UnicodeError:
        text = "\0"
    except LookupError:
        raise FileError(
            f"Unknown --encoding: {encoding}.", f"未知的 --encoding：{encoding}。"
        ) from None
    if "\0" in text:
        raise FileError(
            f"{path} is not {encoding.upper()} text. Save it as UTF-8, or name its encoding with "
            "--encoding (gbk, utf-16, cp1252...).",
            f"{path} 不是 {encoding.upper()} 文本。请另存为 UTF-8，"
            "或用 --encoding 指明编码（gbk、utf-16 等）。",
        )
    return text


def keys_in(start: bytes) -> set[str]:
    """The keys near the start of a JSON file, which may be cut short, damaged or huge."""
    text = start[:START_BYTES].decode(encoding_of(start), "replace")
    return set(re.findall(r'"(\w+)"\s*:', text))


def first_keys(path: PathLike) -> set[str]:
    with reporting(path), open(path, "rb") as file:
        return keys_in(file.read(START_BYTES))


def default_registry() -> Path:
    """Where baselines are kept, unless `--registry` says otherwise."""
    return Path(os.path.expanduser(os.environ.get("SOTHSTAN_REGISTRY") or "baselines"))


def expand(patterns: Iterable[str]) -> list[str]:
    """Windows shells leave wildcards to the program. A name that matches nothing is kept."""
    return [
        path
        for pattern in patterns
        for path in (not os.path.exists(pattern) and sorted(glob.glob(pattern))) or [pattern]
    ]


def without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    """A reader would see the first of two equal keys, and the hash would cover the second."""
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("an object repeats a key")
    return members


def not_json(name: object, error: Exception) -> FileError:
    return FileError(f"{name} is not valid JSON: {error}.", f"{name} 不是有效的 JSON：{error}。")


def parse_json(data: bytes | str, name: object) -> Any:
    try:
        return json.loads(data, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise not_json(name, error) from None


def read_json(path: PathLike, limit: int = MAX_BYTES) -> Any:
    return parse_json(read_bytes(path, limit), path)


def to_json(value: Any) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{os.urandom(6).hex()}.tmp")


def check_writable(path: PathLike) -> None:
    """Fail now, before anything is spent, if the result could not be saved later."""
    with reporting(path, writing=True):
        target = Path(path).resolve()
        if target.exists() and not target.is_file():
            raise OSError("it is a folder" if target.is_dir() else "it is no ordinary file")
        # The name is part of the trial, since each system forbids some.
        trial = _beside(target).with_suffix(f".{target.name[-60:]}.tmp")
        trial.touch()
        trial.unlink()
        try:  # Windows refuses one or the other while a program holds the file
            open(target, "r+b").close()
            os.replace(target, target)
        except FileNotFoundError:
            pass
        except PermissionError:
            raise FileError(
                f"Cannot replace {path}: it is read-only, or open in a program such as Excel. "
                "Close it, or save under another name.",
                f"无法覆盖 {path}：文件是只读的，或正被 Excel 等程序打开。请先关闭，或换个文件名。",
            ) from None


def write_text(path: PathLike, text: str | Iterable[str]) -> None:
    """Replace the file in one step. A crash leaves the old one, or the new one."""
    with reporting(path, writing=True):
        target = Path(path).resolve()
        draft = _beside(target)
        try:
            with open(draft, "w", encoding="utf-8", errors="replace", newline="") as file:
                with suppress(OSError):  # a private file stays private
                    shutil.copymode(target, draft)
                file.writelines([text] if isinstance(text, str) else text)
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def whole_lines(path: PathLike, limit: int = MAX_BYTES) -> list[bytes]:
    """A kill can tear only the last line, which then has no line break."""
    return read_bytes(path, limit).split(b"\n")[:-1]


def mend_lines(path: Path) -> None:
    """Drop a torn last line, so that more can be appended."""
    with reporting(path, writing=True):
        os.truncate(path, path.read_bytes().rfind(b"\n") + 1)


def keep_dated(path: Path) -> Path:
    """Copy a file that is about to be replaced, to a name that no registry reads."""
    with reporting(path, writing=True):
        day = date.fromtimestamp(path.stat().st_mtime)
        names = (f"{path.name}.{day}{f'.{n}' if n > 1 else ''}.bak" for n in itertools.count(1))
        copy = next(each for each in map(path.with_name, names) if not each.exists())
        shutil.copy2(path, copy)
    return copy


def safe_name(name: str) -> str:
    """A file name for any model, on any system."""
    safe = re.sub(r"[^\w.-]+", "_", name).strip("._")[:100] or "model"
    reserved = re.match(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", safe, re.IGNORECASE)
    return f"model_{safe}" if reserved else safe
