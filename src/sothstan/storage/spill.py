"""Texts that wait on disk, so that an audit's memory does not grow with its reports."""

from __future__ import annotations

import tempfile
import threading
import weakref
import zlib
from typing import NamedTuple

from . import files

_WORTH_COMPRESSING = 32 * 2**20
"""Bytes. Up to this size the file saves time by holding its texts as they are."""


class SpillFile:
    """It has no name, so the system removes it however the program ends."""

    def __init__(self) -> None:
        with files.reporting("a temporary file", writing=True):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock, self._size = threading.Lock(), 0

    def put(self, text: str) -> SpilledText:
        packed = zlib.compress(text.encode(), level=1 if self._size > _WORTH_COMPRESSING else 0)
        with self._lock, files.reporting(tempfile.gettempdir(), writing=True):
            start = self._file.seek(self._size)
            self._file.write(packed)
            self._file.flush()
            self._size += len(packed)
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
