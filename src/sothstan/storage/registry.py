"""Finding what a claim is judged against: the baselines of a registry, and a references file.

A registry is a folder or zip file of baselines, at any depth and among other files.
"""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files as packaged
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ..catalog.names import spellings_among
from ..errors import FileError, UsageError
from ..identity.references.references import References, unpack
from ..text import Text
from ..types import Baseline
from . import files
from .baseline import MAX_BYTES, digest_of, from_json, load_baseline, resembles
from .schema import invalid, validate

MAX_BASELINES = 1000
MAX_FILES = 10_000
MAX_UNPACKED_BYTES = 128 * 2**20
MAX_REFERENCES_BYTES = 8 * 2**20
_NAMED_IN_A_NOTE = 5
_File = tuple[str, bytes]
"""A name, and the content up to one byte past a baseline's limit."""


def _is_litter(name: str) -> bool:
    """What archivers, editors, git and our own unfinished runs add."""
    hidden = name.startswith(".") and name != ".."
    return hidden or name.endswith(".partial") or name == "__MACOSX"


def _is_json(name: str) -> bool:
    return name.lower().endswith(".json") and not _is_litter(name)


def _too_many(path: Path) -> FileError:
    return FileError(
        f"{path} holds more than {MAX_BASELINES} baselines or {MAX_FILES} JSON files.",
        f"{path} 中的基线超过了 {MAX_BASELINES} 个，或 JSON 文件超过了 {MAX_FILES} 个。",
    )


def _in_zip(path: Path) -> Iterator[_File]:
    """Nothing is unpacked to disk, and no member is read past its limit."""
    try:
        with files.reporting(path), zipfile.ZipFile(path) as archive:
            members = [
                member
                for member in sorted(archive.infolist(), key=lambda member: member.filename)
                if _is_json(PurePosixPath(member.filename).name)
                and not any(map(_is_litter, PurePosixPath(member.filename).parts))
            ]
            if len(members) > MAX_FILES:
                raise _too_many(path)
            if sum(min(m.file_size, MAX_BYTES) for m in members) > MAX_UNPACKED_BYTES:
                raise files.too_large(path, MAX_UNPACKED_BYTES)
            for member in members:
                # Only these two can be unpacked a bounded piece at a time.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile("only stored and deflated members are read")
                with archive.open(member) as file:
                    yield f"{path}:{member.filename}", file.read(MAX_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise FileError(
            f"{path} is neither a folder nor a readable zip file: {error}.",
            f"{path} 既不是文件夹，也不是可读的 zip 文件：{error}。",
        ) from None


def _json_files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Links to folders are followed, each once."""
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    with files.reporting(folder):
        entries = {entry: entry.is_dir() for entry in sorted(folder.iterdir())}
    for entry, is_folder in entries.items():
        if is_folder and not _is_litter(entry.name):
            yield from _json_files(entry, seen)
        elif _is_json(entry.name):
            yield entry


def _in_folder(folder: Path) -> Iterator[_File]:
    paths = list(islice(_json_files(folder, set()), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise _too_many(folder)
    for path in paths:
        with files.reporting(path), open(path, "rb") as file:
            yield str(path), file.read(MAX_BYTES + 1)


def _baseline_in(name: str, data: bytes) -> Baseline | None:
    """`None` if the file is plainly something else. A rival that dropped out for being damaged
    would weaken every pass, so a file that does not say what it is counts as a baseline."""
    try:
        if len(data) > MAX_BYTES:
            raise files.too_large(name, MAX_BYTES)
        document = files.parse_json(data, name)
    except FileError:
        if resembles(files.keys_in(data), whole=False):
            raise
        return None
    meant = isinstance(document, dict) and resembles(document.keys(), whole=True)
    return from_json(document, name) if meant else None


def distinct(baselines: Iterable[Baseline]) -> list[Baseline]:
    return list({digest_of(baseline): baseline for baseline in baselines}.values())


@cache
def demo_baselines() -> tuple[Baseline, ...]:
    entries = sorted((packaged("sothstan") / "baselines").iterdir(), key=lambda entry: entry.name)
    return tuple(from_json(files.parse_json(e.read_bytes(), e.name), e.name) for e in entries)


def load_registry(
    path: files.PathLike | None = None, tell: Callable[[Text], None] | None = None
) -> list[Baseline]:
    """Only the default `./baselines` may be missing. `tell` hears which files were skipped."""
    where = files.default_registry() if path is None else Path(path)
    if path is None and where == Path("baselines") and not where.exists():
        return []
    found, strays = [], []
    for name, data in _in_folder(where) if where.is_dir() else _in_zip(where):
        if baseline := _baseline_in(name, data):
            found.append(baseline)
        else:
            strays.append(name)
        if len(found) > MAX_BASELINES:
            raise _too_many(where)
    if strays and tell:
        more = len(strays) - _NAMED_IN_A_NOTE
        names = ", ".join(strays[:_NAMED_IN_A_NOTE]) + (f" (+{more})" if more > 0 else "")
        tell(Text(f"Skipped, not a baseline: {names}", f"不是基线，已跳过：{names}"))
    return distinct(found)


def place_for(model: str) -> Path:
    """Where a new baseline goes, so that a check finds it."""
    where = files.default_registry()
    if not where.is_dir() and (where.exists() or where.suffix.lower() == ".zip"):
        raise UsageError(
            f"The registry {where} is no folder, so nothing can be added. Name a file with --out.",
            f"基线库 {where} 不是文件夹，无法加入新基线。请用 --out 指定保存位置。",
        )
    return where / f"{files.safe_name(model)}.json"


def reads(path: Path) -> bool:
    """Whether the default registry would find a baseline at `path`."""
    return _is_json(path.name) and path.resolve().is_relative_to(files.default_registry().resolve())


def named(baselines: Sequence[Baseline], *models: str) -> list[Baseline]:
    """The baselines of these models, under any spelling that is read as a model's name."""
    known = list(dict.fromkeys(baseline.model for baseline in baselines))
    wanted = {name for model in models for name in spellings_among(model, known)}
    return [baseline for baseline in baselines if baseline.model in wanted]


def _of_another_model(model: str, given: Sequence[Baseline]) -> UsageError:
    other = given[0].model
    return UsageError(
        f"There is no baseline of {model}: the one given is of {other}, which can only be a rival. "
        f"If {model} is the endpoint's own name for {other}, check with "
        f"--model {other} --request-model {model}.",
        f"没有 {model} 的基线：给出的是 {other} 的基线，只能用作对照。"
        f"如果 {model} 只是 {other} 在该接口上的别名，"
        f"请用 --model {other} --request-model {model} 检测。",
    )


class BaselinePool(NamedTuple):
    """The baselines that a command may use, as its flags name them."""

    registry: Sequence[Baseline] = ()
    given: Sequence[Baseline] = ()
    ignored: Sequence[str] = ()
    include_demo: bool = False
    chosen: bool = False
    """The user named baselines, or left one out."""
    references: References | None = None
    """For `score`, in place of the built-in ones."""
    no_references: bool = False

    @classmethod
    def load(
        cls,
        registry: files.PathLike | None = None,
        baseline: Iterable[Baseline | files.PathLike] = (),
        ignore_rival: Sequence[str] = (),
        include_demo: bool = False,
        tell: Callable[[Text], None] | None = None,
    ) -> BaselinePool:
        given = [each if isinstance(each, Baseline) else load_baseline(each) for each in baseline]
        chosen = bool(registry or given or ignore_rival)
        return cls(load_registry(registry, tell), given, ignore_rival, include_demo, chosen)

    def choose(
        self, model: str, one_of_many: bool = False
    ) -> tuple[list[Baseline], list[Baseline]]:
        """The claimed model's baselines and its rivals. Only a baseline that bears the model's name
        stands for it, and those `given` then take the registry's place.

        To give baselines and have none of the model is a mistake, unless it is `one_of_many`.
        """
        given, pool = self.given, [*self.registry, *(demo_baselines() if self.include_demo else ())]
        own = named([*given, *pool], model)
        claimed = [baseline for baseline in own if baseline in given] or own
        if given and not claimed and not one_of_many:
            raise _of_another_model(model, given)
        if unknown := [name for name in self.ignored if not named([*given, *pool], name)]:
            raise UsageError(
                f"--ignore-rival {unknown[0]}: there is no baseline of that name.",
                f"--ignore-rival {unknown[0]}：没有这个名字的基线。",
            )
        demos = self.include_demo or any(baseline.demo for baseline in claimed)
        others = [*given, *(baseline for baseline in pool if demos or not baseline.demo)]
        left_out = {*own, *named([*given, *pool], *self.ignored)}
        return distinct(claimed), distinct(b for b in others if b not in left_out)


def references_from_json(document: Any, name: object) -> References:
    if isinstance(document, dict) and "lists" in document:
        raise invalid(name, "references", "these are recordings; fit_references.py fits them")
    try:
        return unpack(validate(document, "references", name))
    except ValueError as error:
        raise invalid(name, "references", str(error)) from None


def load_references(path: files.PathLike) -> References:
    return references_from_json(files.read_json(path, MAX_REFERENCES_BYTES), path)
