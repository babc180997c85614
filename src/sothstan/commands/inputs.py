"""Loading what a command's arguments name: questions, references, probes and baselines."""

from __future__ import annotations

import os
from dataclasses import fields, replace
from typing import TypeVar

from ..errors import UsageError
from ..probes import BY_NAME
from ..runner.options import ProbeOptions, check_choices
from ..storage import files
from ..storage.files import PathLike
from ..storage.registry import BaselinePool, load_references
from ..types import Baseline
from .arguments import Common, WithBaselines

Call = TypeVar("Call", bound=Common)

_QUESTIONS_BYTES = 2**18


def _read_questions(path: PathLike, encoding: str) -> list[str]:
    if questions := files.read_text(path, _QUESTIONS_BYTES, encoding).splitlines():
        return questions
    raise UsageError(f"{path} holds no questions.", f"{path} 中没有任何问题。")


def with_inputs(call: Call) -> Call:
    """The arguments with the contents of the files of questions and references, for their names."""
    given = {each.name: vars(call)[each.name] for each in fields(call)}
    if isinstance(call, ProbeOptions) and call.probes is not None:
        check_choices("probes", call.probes or [""], BY_NAME)
    if isinstance(path := given.get("questions"), str | os.PathLike):
        given["questions"] = _read_questions(path, given["encoding"])
    if isinstance(path := given.get("references"), str | os.PathLike):
        given["references"] = load_references(path)
    return replace(call, **given)


def baseline_pool(call: WithBaselines) -> BaselinePool:
    given: list[Baseline | PathLike] = []
    for each in call.baseline:
        given += [each] if isinstance(each, Baseline) else files.expand([os.fspath(each)])
    return BaselinePool.load(
        call.registry, given, call.ignore_rival, call.include_demo, call.listener.tell
    )
