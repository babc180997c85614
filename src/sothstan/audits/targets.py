"""The targets file. No message repeats a cell, since a key may have been pasted into any."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..errors import FileError, UsageError
from ..http.secrets import KeyFinder
from ..runner.options import check_name
from ..storage import files
from ..text import Text, first_few, printable
from ..wire.protocols import CODECS
from ..wire.urls import Endpoint

_NAMES_A_SECRET = re.compile(
    r"(\b|api)(keys?|sk)\W*\d*\W*$|^((api|access|auth|bearer)\W*)?token\W*\d*$|secret|passw|\bpwd\b"
    r"|credential|authori[sz]ation|cookie|[密秘]钥|令牌$|密码|口令|卡密|兑换码",
    re.ASCII | re.IGNORECASE,
)
_CREDENTIAL = re.compile(
    r"\bbearer +[\w-]{16}|(key|token|secret|password)=[^&\s]{8}|://[^/\s:@]+:[^/\s@]+@",
    re.ASCII | re.IGNORECASE,
)
_LINK = re.compile(r"https?://[!-~]+")
_RANDOM = re.compile(
    r"\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{24}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}",
    re.ASCII | re.IGNORECASE,
)
"""Some vendors' keys have no prefix. In a link, such a run is a page or a referral code."""


def holds_a_key(heading: str, cells: Sequence[str], keys: KeyFinder) -> bool:
    """A column is judged whole: one key in it says what its other cells may be."""
    return bool(_NAMES_A_SECRET.search(heading.replace("_", " "))) or any(
        keys.finds(text) or _CREDENTIAL.search(text) or _RANDOM.search(_LINK.sub("", text))
        for text in {heading, *cells}
    )


MAX_BYTES = 2 * 2**20
MAX_TARGETS = 5000
MAX_COLUMNS = 100
_REQUIRED = ("name", "base_url", "model", "key_env")
_DELIMITERS = ",;\t，|"
_TITLE_LINES = 30
_COMMENT = re.compile(r"""[\s"']*(#|＃|//)""")
"""A spreadsheet puts quotes around a typed comment, or an apostrophe before it."""
Tell = Callable[[Text], None]


class Target(NamedTuple):
    name: str
    base_url: str
    model: str
    key_env: str = ""
    request_model: str = ""
    api: str = ""
    line: int = 0
    columns: tuple[tuple[str, str], ...] = ()
    """The file's other columns, each as heading and cell. They are shown and never acted on."""

    @property
    def identity(self) -> tuple[str, ...]:
        return self.name, self.base_url, self.model, self.key_env, self.request_model, self.api


_COLUMNS = {name.replace("_", ""): name for name in (*_REQUIRED, "request_model", "api")}


def at_line(path: files.PathLike, line: int, en: str, zh: str) -> FileError:
    return FileError(f"{path}, line {line}: {en}", f"{path} 第 {line} 行：{zh}")


def _column(cell: str) -> str | None:
    return _COLUMNS.get(re.sub(r"[\W_]", "", cell).casefold())


def _is_comment(text: str) -> bool:
    return bool(_COMMENT.match(printable(text)))


def _find_header(path: files.PathLike, lines: list[str]) -> tuple[int, str]:
    """The header is the first line that names all required columns, under any delimiter."""
    # One that is commented out counts only if there is no other.
    for index, line in sorted(enumerate(lines[:_TITLE_LINES]), key=lambda n: _is_comment(n[1])):
        for delimiter in _DELIMITERS:
            if set(_REQUIRED) <= set(map(_column, line.split(delimiter))):
                return index, delimiter
    header = ",".join(_REQUIRED)
    raise FileError(
        f"{path} has no header line with all of the columns {header}.",
        f"{path} 缺少包含 {header} 这几列的表头。",
    )


def _rows(
    path: files.PathLike, lines: list[str], start: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    # Strict, so that an unclosed quote cannot swallow the targets after it.
    padding = re.compile(rf'(?<=") +(?={re.escape(delimiter)}|\s*$)')
    at = start
    while at < len(lines):
        rest = (padding.sub("", lines[n]) for n in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells, length = next(reader), reader.line_num
        except csv.Error as error:
            if not _is_comment(lines[at]):
                raise at_line(
                    path, at + 1, f"bad quoting ({error}).", f"引号有误（{error}）。"
                ) from None
            cells, length = ["#"], 1
        yield at + 1, [printable(cell).strip() for cell in cells]
        at += length


def _commented_out(cells: list[str], named: dict[str, str]) -> bool:
    """The mark may stand at the start of the row, or of the cell that one would call its start."""
    starts = next(filter(None, cells), ""), named.get("name", ""), named.get("base_url", "")
    return any(map(_is_comment, starts))


def _target(cells: dict[str, str], line: int) -> Target:
    cells["api"] = cells.get("api", "").lower()
    for name in _REQUIRED[:3]:
        if not cells.get(name):
            raise UsageError(f"{name} is empty.", f"{name} 为空。")
    for name in ("name", "model", "request_model"):
        if cells.get(name):
            check_name(name, cells[name])
    if cells["api"] not in ("", "auto", *CODECS):
        listed = ", ".join(("auto", *CODECS))
        raise UsageError(f"api takes only: {listed}.", f"api 只能取：{listed}。")
    Endpoint.parse(cells["base_url"])
    name, url, model, key_env, alias, api = (cells.get(each, "") for each in _COLUMNS.values())
    return Target(name, url, model, key_env, alias, api, line)


def _with_other_columns(
    path: files.PathLike, header: list[str], rows: dict[Target, list[str]], tell: Tell
) -> list[Target]:
    keys = KeyFinder({os.environ.get(target.key_env) for target in rows if target.key_env})
    for target in rows:
        try:
            for column in ("name", "base_url", "model", "request_model"):
                keys.refuse(column, getattr(target, column))
        except UsageError as error:
            raise at_line(path, target.line, *error.text) from None
    kept: dict[str, list[str]] = {}
    for at, heading in enumerate(header):
        cells = [row[at] if at < len(row) else "" for row in rows.values()]
        if not heading or _column(heading) or _is_comment(heading) or not any(cells):
            continue
        if holds_a_key(heading, cells, keys):
            tell(
                Text(
                    f"{path}: column {at + 1} may hold a key, so it is left out of the results.",
                    f"{path}：第 {at + 1} 列可能含有密钥，不会写入结果。",
                )
            )
        else:
            kept[f"{heading} ({at + 1})" if heading in kept else heading] = cells
    return [
        target._replace(columns=tuple((heading, cells[n]) for heading, cells in kept.items()))
        for n, target in enumerate(rows)
    ]


def read_targets(
    path: files.PathLike, encoding: str = "utf-8", tell: Tell = lambda note: None
) -> list[Target]:
    """Raises `FileError` for the first fault, naming its line. `tell` hears what was left out."""
    lines = io.StringIO(files.read_text(path, MAX_BYTES, encoding), newline=None).readlines()
    rows = _rows(path, lines, *_find_header(path, lines))
    header_line, header = next(rows)
    columns = [_column(cell) for cell in header]
    if any(header[MAX_COLUMNS:]):
        raise at_line(
            path, header_line, f"over {MAX_COLUMNS} columns.", f"超过了 {MAX_COLUMNS} 列。"
        )
    if any(columns.count(name) > 1 for name in filter(None, columns)):
        raise at_line(path, header_line, "a column is named twice.", "有重复的列名。")
    targets: dict[tuple[object, ...], Target] = {}
    cells_of, skipped = {}, []
    for line, cells in rows:
        named = {name: cell for name, cell in zip(columns, cells, strict=False) if name}
        if not any(cells) or [_column(cell) for cell in cells] == columns:
            continue
        if _commented_out(cells, named):
            if named.get("base_url") and named.get("model"):
                skipped.append(str(line))
            continue
        try:
            if any(cells[len(header) :]):
                raise UsageError(
                    "more cells than columns. Put quotes around a cell that holds the delimiter.",
                    "单元格比列多。含有分隔符的单元格请加上引号。",
                )
            target = _target(named, line)
            if first := targets.get(target.identity):
                raise UsageError(f"repeats line {first.line}.", f"与第 {first.line} 行重复。")
        except UsageError as error:
            raise at_line(path, line, *error.text) from None
        targets[target.identity], cells_of[target] = target, cells
        if len(targets) > MAX_TARGETS:
            raise at_line(
                path, line, f"over {MAX_TARGETS} targets.", f"目标超过了 {MAX_TARGETS} 个。"
            )
    if listed := first_few(skipped, 20):
        tell(
            Text(
                f"{path}: skipped as commented out: line {listed}.",
                f"{path}：第 {listed} 行已被注释，跳过。",
            )
        )
    if not targets:
        raise FileError(f"{path} lists no targets.", f"{path} 中没有任何目标。")
    return _with_other_columns(path, header, cells_of, tell)
