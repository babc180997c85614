"""Results that have no page: only a few lines of text, or JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, ParamSpec, Protocol, TypeVar, cast, overload

from ..render.view import View, json_text
from ..text import Lang, Text, printable, wrap
from ..types import Json

Outcome = TypeVar("Outcome", covariant=True)
Parameters = ParamSpec("Parameters")


@dataclass(frozen=True)
class Plain(View):
    report: Json
    """What `--json` prints."""
    _: KW_ONLY
    unwrapped: Sequence[Text] = ()
    """The first lines, which must stay whole: a table's, or text to be copied."""
    lines: Sequence[Text] = ()
    formats = (".json", ".txt")
    exit_code = 0

    def text(self, lang: Lang, columns: int | None = None) -> str:
        whole = [printable(line.to(lang)) for line in self.unwrapped]
        wrapped = [part for line in self.lines for part in wrap(printable(line.to(lang)), columns)]
        return "".join(line + "\n" for line in whole + wrapped)

    def _json(self) -> Iterable[str]:
        return [json_text(self.report)]

    def pieces(self, extension: str, lang: Lang) -> Iterable[str]:
        return [self.text(lang)] if extension == ".txt" else super().pieces(extension, lang)


class Preview(Plain):
    """What a command would send, where it was asked to send nothing."""


class _Previewable(Protocol[Parameters, Outcome]):
    @overload
    def __call__(self, *args: object, dry_run: Literal[True], **options: object) -> Preview: ...
    @overload
    def __call__(self, *args: object, prompts: Literal[True], **options: object) -> Preview: ...
    @overload
    def __call__(self, *args: Parameters.args, **options: Parameters.kwargs) -> Outcome: ...


def previewable(run: Callable[Parameters, Outcome | Preview]) -> _Previewable[Parameters, Outcome]:
    """Tells type checkers that only `dry_run` or `prompts` makes the function give a `Preview`."""
    return cast("_Previewable[Parameters, Outcome]", run)
