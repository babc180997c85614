"""A command's arguments as one typed value: its flags, and its function's options."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, ParamSpec, Protocol, TypeVar, cast, overload

from ..errors import UsageError
from ..storage import files
from ..storage.files import PathLike
from ..storage.registry import BaselinePool
from ..text import Lang, Text, comma_list
from ..types import Baseline
from .listener import Listener
from .pasted import refuse_pasted_keys
from .preview import Preview

Given = TypeVar("Given", bound="Call")
Outcome = TypeVar("Outcome")
Outcome_co = TypeVar("Outcome_co", covariant=True)
Arguments = ParamSpec("Arguments")

Baselines = Baseline | PathLike | Sequence[Baseline | PathLike]
Names = str | Sequence[str]
Paths = PathLike | Sequence[PathLike]
"""The option of a repeatable flag takes one value, or several."""

_WITH_COMMAS = ("probes", "tags", "effort_tiers")
_READ = (
    "targets",
    "report",
    "shards",
    "file",
    "baseline",
    "references",
    "questions_file",
    "history",
)


@overload
def several(value: Names) -> Sequence[str]: ...
@overload
def several(value: Paths) -> Sequence[PathLike]: ...
@overload
def several(value: Baselines) -> Sequence[Baseline | PathLike]: ...
@overload
def several(value: object) -> Sequence[object]: ...
def several(value: object) -> Sequence[object]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def paths(value: Paths) -> list[str]:
    return files.expand(os.fspath(path) for path in several(value))


@dataclass(frozen=True, kw_only=True)
class Call:
    lang: Lang = "en"
    json: bool = False
    notify: Callable[[Text], None] | None = None
    """Called, from any thread, with each message that the command line prints on stderr."""
    listener: Listener = field(default_factory=Listener, repr=False)
    inputs: Sequence[str] = field(default=(), repr=False)
    """The files that are read, which no output may replace."""


@dataclass(frozen=True, kw_only=True)
class Saving(Call):
    out: Paths = ()
    force: bool = False


@dataclass(frozen=True, kw_only=True)
class WithRegistry(Call):
    registry: PathLike | None = None
    include_demo: bool = False


@dataclass(frozen=True, kw_only=True)
class WithLineup(WithRegistry):
    baseline: Baselines | None = None
    ignore_rival: Names = ()

    def pool(self) -> BaselinePool:
        given: list[Baseline | PathLike] = []
        for each in several(self.baseline or ()):
            given += [each] if isinstance(each, Baseline) else paths(each)
        ignored = several(self.ignore_rival)
        return BaselinePool.load(
            self.registry, given, ignored, self.include_demo, self.listener.tell
        )


def _inputs(given: dict[str, object]) -> Iterator[str]:
    for name in _READ:
        for each in several(given.get(name, ())):
            if isinstance(each, str | os.PathLike):
                yield from paths(each)
    for reply in several(given.get("replies", ())):
        if isinstance(reply, os.PathLike):
            yield from paths(reply)


def _completed(given: dict[str, object]) -> dict[str, object]:
    """Options as their flags would be typed are read as the flags are. `None` is the default."""
    given = {
        name: list(value) if isinstance(value, Iterator) else value
        for name, value in given.items()
        if value is not None
    }
    if isinstance(given.get("questions"), str | os.PathLike):
        given["questions_file"] = given.pop("questions")
    refuse_pasted_keys(given)
    for name in _WITH_COMMAS:
        if isinstance(listed := given.get(name), str):
            given[name] = comma_list(listed)
    if given.get("lang", "en") not in ("en", "zh"):
        raise UsageError("--lang takes only: zh, en.", "--lang 只能取：zh、en。")
    listener = Listener(cast("Callable[[Text], None] | None", given.get("notify")))
    return {"listener": listener, **given, "inputs": list(_inputs(given))}


def taking(
    kind: Callable[Arguments, Given],
) -> Callable[[Callable[[Given], Outcome]], Callable[Arguments, Outcome]]:
    """Make a function of one `Call` into a function of that call's fields."""
    signature = inspect.signature(kind)
    build = cast("Callable[[], Given]", kind)

    def decorate(run: Callable[[Given], Outcome]) -> Callable[Arguments, Outcome]:
        def function(*args: Arguments.args, **options: Arguments.kwargs) -> Outcome:
            keywords = {"from_" if name == "from" else name: v for name, v in options.items()}
            return run(build(**_completed(signature.bind(*args, **keywords).arguments)))

        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(function, name, getattr(run, name))
        vars(function)["__signature__"] = signature.replace(return_annotation=signature.empty)
        return function

    return decorate


class MaySpend(Protocol[Arguments, Outcome_co]):
    """Asked only what it would send, a command gives a `Preview` in place of its result."""

    @overload
    def __call__(self, *args: object, dry_run: Literal[True], **options: object) -> Preview: ...
    @overload
    def __call__(self, *args: object, prompts: Literal[True], **options: object) -> Preview: ...
    @overload
    def __call__(self, *args: Arguments.args, **options: Arguments.kwargs) -> Outcome_co: ...


def spending(
    kind: Callable[Arguments, Given],
) -> Callable[[Callable[[Given], Outcome | Preview]], MaySpend[Arguments, Outcome]]:
    """`taking`, for a command that has `dry_run`."""

    def decorate(run: Callable[[Given], Outcome | Preview]) -> MaySpend[Arguments, Outcome]:
        return cast("MaySpend[Arguments, Outcome]", taking(kind)(run))

    return decorate
