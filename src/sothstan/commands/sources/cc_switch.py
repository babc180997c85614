"""The providers in cc-switch's store (github.com/farion1231/cc-switch, 3.7 and later).

The store is the SQLite table `providers` (src-tauri/src/database/schema.rs), whose rows hold each
client's own settings as JSON (src-tauri/src/provider.rs). It is opened read-only. A provider's key
comes from its own row alone, never from the shell, so that no key can reach another's address.
"""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...errors import FileError, UsageError
from ...http.secrets import KeyFinder
from ...text import Text, printable
from . import claude_code, codex
from .connection import Connection, Key, NoRelay, refuse_proxy
from .settings import shown, strings, table

_QUERY = """SELECT app_type, id, name, settings_config, meta, is_current FROM providers
ORDER BY app_type, sort_index IS NULL, sort_index, created_at, id"""
_CONVERTED = {"openai_chat": "chat", "openai_responses": "responses", "gemini_native": "gemini"}
"""The protocols that cc-switch's proxy translates Claude Code's requests into, by `apiFormat`."""
_OTHER_CLIENTS = {
    "gemini": ("env", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"),
    "opencode": ("options", "baseURL", "apiKey"),
    "openclaw": ("", "baseUrl", "apiKey"),
    "hermes": ("", "base_url", "api_key"),
}
"""The table in which each keeps its address and key, and their names there."""


class _Row(NamedTuple):
    app: str
    id: str
    name: str
    settings: str
    meta: str
    current: bool

    @property
    def spellings(self) -> tuple[str, ...]:
        """What may follow `cc-switch:`."""
        return self.name, f"{self.app}/{self.name}", self.id, f"{self.app}/{self.id}"


def _rows(path: Path) -> list[_Row]:
    import sqlite3

    # With no log to replay, `immutable` keeps SQLite from making its -wal and -shm files.
    logged = any(os.path.exists(f"{path}-{log}") for log in ("wal", "journal"))
    uri = f"{path.resolve().as_uri()}?mode=ro{'' if logged else '&immutable=1'}"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as store:
            store.text_factory = lambda data: data.decode("utf-8", "replace")
            found = store.execute(_QUERY).fetchall()
    except sqlite3.Error as error:
        raise FileError(
            f"Cannot read {shown(path)}: {error}.", f"无法读取 {shown(path)}：{error}。"
        ) from None
    return [
        _Row(
            str(app),
            printable(str(id_)),
            printable(str(name), 100).strip(),
            str(settings),
            str(meta or "{}"),
            bool(current),
        )
        for app, id_, name, settings, meta, current in found
    ]


def _key(value: str | None, origin: Text) -> Key | UsageError:
    """`{env:NAME}` and `${NAME}` refer to the shell."""
    if value and not re.match(r"\$?\{", value):
        return Key(value, origin)
    return UsageError("cc-switch holds no API key for it.", "cc-switch 里没有它的 API 密钥。")


def _connect(app: str, settings: Mapping[str, object], origin: Text) -> Connection | None:
    if app == "claude":
        layer = claude_code.Layer(strings(settings.get("env")), settings, shown_as=origin)
        found = claude_code.connect([layer])
        # Its proxy sends the model that is set for Opus where Claude Code asks for its default.
        mapped = found and found.model == "default" and "opus" in found.aliases
        return replace(found, model="opus") if found and mapped else found
    if app == "codex":
        config = table(codex.parse_toml(strings(settings).get("config", "").encode()))
        stored = strings(settings.get("auth")).get(codex.STORED)
        key = _key(stored or strings(codex.provider_in(config)).get(codex.INLINE), origin)
        return codex.connect(config, origin, key, {})
    if app not in _OTHER_CLIENTS:
        return None
    within, address, key_name = _OTHER_CLIENTS[app]
    values, listed = strings(settings.get(within) if within else settings), settings.get("models")
    models = (
        [strings(m).get("id") for m in listed] if isinstance(listed, list) else [*table(listed)]
    )
    model = values.get("GEMINI_MODEL") or next(iter(models), None)
    api = "gemini" if app == "gemini" else None
    return Connection(
        values.get(address, ""), origin, api, _key(values.get(key_name), origin), model
    )


def _connection(row: _Row, name: str) -> Connection:
    """A provider that cannot be tested has the reason in place of its key."""
    origin = Text(f"{name} in cc-switch", f"cc-switch 中的 {name}")
    try:
        settings, meta = table(json.loads(row.settings)), table(json.loads(row.meta))
        kind, binding = strings(meta).get("providerType", ""), strings(meta.get("authBinding"))
        login = "oauth" in kind or "copilot" in kind or binding.get("source") == "managed_account"
        found = None if login else _connect(row.app, settings, origin)
        if not (found and found.url):
            raise UsageError(
                "It is a login, or has no relay's address that sothstan can read.",
                "它是账号登录，或者没有 sothstan 能读取的中转地址。",
            )
        refuse_proxy(found.key)
        if api := _CONVERTED.get(strings(meta).get("apiFormat", "")):
            return replace(found, api=api, key_headers={})
        return found
    except UsageError as error:
        return Connection("", origin, None, error)
    except (ValueError, RecursionError):
        damaged = UsageError(
            "Its settings are not valid JSON or TOML.", "它的配置不是有效的 JSON 或 TOML。"
        )
        return Connection("", origin, None, damaged)


def read(wanted: str = "") -> list[Connection]:
    path = Path("~/.cc-switch/cc-switch.db").expanduser()
    if not (rows := _rows(path) if os.path.isfile(path) else []):
        raise NoRelay(
            f"cc-switch has no providers in {shown(path)}. Give the URL in place of --from.",
            f"{shown(path)} 里没有 cc-switch 的供应商。请去掉 --from，直接写接口地址。",
        )
    # People paste keys into names too.
    keys = (_connection(row, "").key for row in rows)
    finder = KeyFinder(key.value for key in keys if isinstance(key, Key))
    rows = [
        row._replace(name=f"#{at}") if finder.finds(row.name) or not row.name else row
        for at, row in enumerate(rows, 1)
    ]
    uses = Counter(each.casefold() for row in rows for each in set(row.spellings))

    def source(row: _Row) -> str:
        unique = (each for each in row.spellings if uses[each.casefold()] == 1)
        return f"cc-switch:{next(unique, row.spellings[-1])}"

    if chosen := [r for r in rows if wanted.casefold() in ("", *map(str.casefold, r.spellings))]:
        return [
            replace(
                _connection(row, row.name), name=row.name, source=source(row), current=row.current
            )
            for row in chosen
        ]
    listed = ", ".join(map(source, rows))
    raise UsageError(
        f"cc-switch has no provider of that name. There are: {listed}.",
        f"cc-switch 里没有这个名字的供应商。现有：{listed}。",
    )
