"""Texts that wait on disk, so that an audit's memory does not grow with its reports."""

from __future__ import annotations

import tempfile
import threading
import weakref
import zlib
from typing import NamedTuple

from . import files


class SpillFile:
    """It has no name, so the system removes it however the program ends."""

    def __init__(self) -> None:
        with files.reporting("a temporary file", writing=True):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()

    def put(self, text: str) -> SpilledText:
        packed = zlib.compress(text.encode(), 1)
        with self._lock, files.reporting(tempfile.gettempdir(), writing=True):
            start = self._file.seek(0, 2)
            self._file.write(packed)
            self._file.flush()
        return SpilledText(self, start, len(packed))

    def _get(self, start: int, size: int) -> str:
        with self._lock, files.reporting(tempfile.gettempdir()):
            self._file.seek(start)
            packed = self._file.read(size)
        return zlib.decompress(packed).decode()


class SpilledText(NamedTuple):
    spill_file: SpillFile
    start: int
    size: int

    def text(self) -> str:
        return self.spill_file._get(self.start, self.size)
