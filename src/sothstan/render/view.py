"""A result in any of its formats, for the command line and the library alike."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

from ..errors import UsageError
from ..storage import files
from ..text import Lang
from ..types import Json
from . import WRITERS, render
from .page import Page

FORMATS = (".json", *WRITERS)


def unknown_format(path: object, formats: Iterable[str]) -> UsageError:
    listed = ", ".join(formats)
    return UsageError(
        f"{path}: --out must end in one of {listed}.", f"{path}：--out 必须以 {listed} 之一结尾。"
    )


def json_text(document: Json) -> str:
    """Kept to ASCII, so that it survives any console."""
    return json.dumps(document, indent=1) + "\n"


class View:
    formats: tuple[str, ...] = FORMATS

    def page(self) -> Page:
        raise NotImplementedError

    def _json(self) -> Iterable[str]:
        raise NotImplementedError

    def pieces(self, extension: str, lang: Lang) -> Iterable[str]:
        if extension not in self.formats:
            raise unknown_format(extension, self.formats)
        return self._json() if extension == ".json" else [render(self.page(), extension, lang)]

    def render(self, extension: str = "txt", lang: Lang = "en") -> str:
        return "".join(self.pieces(f".{extension.lstrip('.').lower()}", lang))

    def save(self, path: files.PathLike, lang: Lang = "en") -> None:
        """In the format that the name ends in. Any file of that name is replaced."""
        files.write_text(path, self.pieces(Path(path).suffix.lower(), lang))
