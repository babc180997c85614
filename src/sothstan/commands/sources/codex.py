"""Codex's settings (developers.openai.com/codex/config-reference and /auth).

A profile's file lies over the user's `config.toml`, and that over the system's. A trusted project
may choose the model, but never the provider.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path

from ...errors import FileError, UsageError
from ...http.secrets import key_from_environment
from ...storage import files
from ...text import Text, printable
from .connection import Connection, Key, NoRelay, not_sent, refuse_proxy
from .settings import in_file, in_shell, load, project_folders, shown, strings, system_path, table

Table = Mapping[str, object]

_BUILT_IN = "openai"
STORED, INLINE = "OPENAI_API_KEY", "experimental_bearer_token"
_FOR_EXEC = "CODEX_API_KEY"
SYSTEM = "C:/ProgramData/OpenAI/Codex" if sys.platform == "win32" else "/etc/codex"
_DOTENV_BYTES = 2**20
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:'([^']*)'|"([^"]*)"|([^\s#]\S*))?""",
    re.MULTILINE,
)
_NAME_ONE = "Put the relay's key in a variable, and name that with --api-key-env."
_NAME_ONE_ZH = "请把中转的密钥放进环境变量，再用 --api-key-env 指定。"
_UNUSED = Text("Codex would not send it either.", "Codex 同样不会发送它。")
_NONE_NAMED = Text(
    "Codex would not send it either: the provider has neither env_key "
    "nor requires_openai_auth = true.",
    "Codex 同样不会发送它：这个服务商既没有设置 env_key，也没有设置 requires_openai_auth = true。",
)


def parse_toml(data: bytes) -> object:
    if sys.version_info >= (3, 11):
        import tomllib

        return tomllib.loads(data.decode("utf-8-sig"))
    raise UsageError(
        "Reading Codex's config.toml needs Python 3.11 or later. With this Python, give the URL, "
        "--model and --api-key-env in place of --from.",
        "读取 Codex 的 config.toml 需要 Python 3.11 或更高版本。"
        "也可以去掉 --from，直接写接口地址、--model 和 --api-key-env。",
    )


def _merged(under: Table, over: Table) -> Table:
    both = {
        name: _merged(table(under.get(name)), value)
        for name, value in over.items()
        if isinstance(value, dict)
    }
    return {**under, **over, **both}


def _variables(home: Path) -> dict[str, Key]:
    """The shell's variables. Codex's `.env` overrides them, but may set none named CODEX_*."""
    found = {name: Key(value.strip(), in_shell(name)) for name, value in os.environ.items()}
    path = home / ".env"
    text = files.read_text(path, _DOTENV_BYTES, "utf-8") if os.path.isfile(path) else ""

    def expanded(reference: re.Match[str]) -> str:
        key = found.get(reference[1] or reference[2])
        return key.value if key else ""

    for name, literal, quoted, bare in _ASSIGNMENT.findall(text):
        if not name.upper().startswith("CODEX_"):
            value = literal or re.sub(r"\$\{(\w+)\}|\$(\w+)", expanded, quoted or bare)
            found[name] = Key(value.strip(), in_file(name, path))
    return {name: key for name, key in found.items() if key.value}


def _stored_key(path: Path) -> Key | UsageError:
    """`tokens`, the ChatGPT login, is never looked at."""
    stored = strings(load(path))
    if stored.get(STORED) and not stored.get("auth_mode", "").lower().startswith("chatgpt"):
        return Key(stored[STORED], in_file(STORED, path))
    return UsageError(
        f"Codex has no API key in use in {shown(path)}. sothstan never uses a ChatGPT login or "
        f"the system's keyring. {_NAME_ONE}",
        f"{shown(path)} 里没有 Codex 正在使用的 API 密钥，"
        f"而 sothstan 不会使用 ChatGPT 登录令牌或系统钥匙串。{_NAME_ONE_ZH}",
    )


def _key(
    provider: Table, path: Path, variables: Mapping[str, Key], home: Path
) -> Key | UsageError | None:
    named = strings(provider)
    stored = provider.get("requires_openai_auth") is True
    if (variable := named.get("env_key", "")) in variables:
        return variables[variable]
    if named.get(INLINE):
        return Key(named[INLINE], in_file(INLINE, path))
    if variable and not stored:
        try:
            return Key(key_from_environment(variable) or "", in_shell(variable))
        except UsageError as error:
            return error
    if "auth" in provider:
        return UsageError(
            f"Codex gets its key from a command, which sothstan never runs. {_NAME_ONE}",
            f"Codex 通过一条命令获取密钥，而 sothstan 不会运行它。{_NAME_ONE_ZH}",
        )
    return (variables.get(_FOR_EXEC) or _stored_key(home / "auth.json")) if stored else None


def _notes(sent: Key | UsageError | None, variables: Mapping[str, Key], home: Path) -> list[Text]:
    at_hand: list[Key | UsageError | None] = [variables.get(_FOR_EXEC), variables.get(STORED)]
    with suppress(FileError):
        at_hand.append(_stored_key(home / "auth.json"))
    value, why = sent.value if isinstance(sent, Key) else None, _UNUSED if sent else _NONE_NAMED
    return [not_sent(key, why) for key in at_hand if isinstance(key, Key) and key.value != value]


def _headers(provider: Table, variables: Mapping[str, Key]) -> dict[str, str]:
    named = strings(provider.get("env_http_headers"))
    found = {name: variables[each].value for name, each in named.items() if each in variables}
    return strings(provider.get("http_headers")) | found


def _no_relay(path: Path, unselected: bool) -> NoRelay:
    if unselected:
        return NoRelay(
            f"{shown(path)} selects none of its providers. Set model_provider to one's name, "
            "above the first [table].",
            f"{shown(path)} 没有选用其中任何一个服务商。"
            "请把 model_provider 设为它的名字，并写在第一个 [表] 之前。",
        )
    return NoRelay(
        f"Codex is not set up for a relay: {shown(path)} gives no base_url. Give the URL in "
        "place of --from, or try --from env.",
        f"Codex 没有配置中转：{shown(path)} 里没有 base_url。"
        "请去掉 --from，直接写接口地址，或试试 --from env。",
    )


def provider_in(document: Table) -> Table:
    """The selected provider's table. That of the built-in one is made up from `openai_base_url`."""
    chosen = strings(document)
    name = chosen.get("model_provider", _BUILT_IN)
    if name == _BUILT_IN:
        return {"base_url": chosen.get("openai_base_url"), "requires_openai_auth": True}
    older_way = chosen.get("preferred_auth_method") == "apikey"
    return {
        "requires_openai_auth": older_way,
        **table(table(document.get("model_providers")).get(name)),
    }


def connect(
    document: Table, origin: Text, key: Key | UsageError | None, variables: Mapping[str, Key]
) -> Connection:
    provider = provider_in(document)
    return Connection(
        url=strings(provider).get("base_url", ""),
        origin=origin,
        api="chat" if provider.get("wire_api") == "chat" else "responses",
        key=key,
        model=strings(document).get("model"),
        effort=strings(document).get("model_reasoning_effort"),
        headers=_headers(provider, variables),
        query=strings(provider.get("query_params")),
    )


def _project_model(document: Table, home: Path) -> str | None:
    """The model that the nearest project folder sets, if Codex trusts the project."""
    folders = project_folders()
    levels = {
        Path(name).resolve(): strings(each).get("trust_level")
        for name, each in table(document.get("projects")).items()
    }
    for folder in folders:
        path = folder / ".codex/config.toml"
        trust = levels.get(folder.resolve()) or levels.get(folders[-1].resolve())
        applies = trust == "trusted" and path.parent.resolve() != home.resolve()
        if applies and (model := strings(load(path, parse_toml, "TOML")).get("model")):
            return model
    return None


def _profile_file(home: Path, profile: str) -> Path:
    known = {
        path.name.removesuffix(".config.toml"): path for path in sorted(home.glob("*.config.toml"))
    }
    if profile not in known:
        listed = printable(", ".join(known)) or "-"
        raise UsageError(
            f"Codex has no such profile: NAME stands for NAME.config.toml in {shown(home)}. "
            f"There are: {listed}.",
            f"Codex 没有这个 profile：名字对应 {shown(home)} 下的“名字.config.toml”。"
            f"现有：{listed}。",
        )
    return known[profile]


def read(profile: str = "") -> list[Connection]:
    home = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    paths = [system_path(SYSTEM) / "config.toml", home / "config.toml"]
    paths += [_profile_file(home, profile)] if profile else []
    layers = {path: load(path, parse_toml, "TOML") for path in paths}
    document = reduce(_merged, layers.values())
    if old := next((path for path, layer in layers.items() if "profile" in layer), None):
        raise UsageError(
            f"Codex no longer starts with the line `profile = ...` in {shown(old)}. Remove it, "
            "move that profile's settings to NAME.config.toml beside it, and use "
            "--from codex:NAME.",
            f"{shown(old)} 里的 `profile = ...` 已不再受支持，Codex 会拒绝启动。请删掉这一行，"
            "把该 profile 的设置移到同目录的“名字.config.toml”，再用 --from codex:名字。",
        )
    name = strings(document).get("model_provider", _BUILT_IN)
    provider, providers = provider_in(document), table(document.get("model_providers"))
    if not strings(provider).get("base_url"):
        raise _no_relay(paths[-1], bool(providers) and (name == _BUILT_IN or name not in providers))

    def file_with(setting: str) -> Path:
        selected = {
            path: provider_in({**each, "model_provider": name}) for path, each in layers.items()
        }
        return next((path for path in paths[::-1] if selected[path].get(setting)), paths[-1])

    variables = _variables(home)
    key = _key(provider, file_with(INLINE), variables, home)
    refuse_proxy(key)
    origin = in_file("openai_base_url" if name == _BUILT_IN else "base_url", file_with("base_url"))
    connection = connect(document, origin, key, variables)
    model = _project_model(document, home) or connection.model
    return [replace(connection, model=model, path="/responses", notes=_notes(key, variables, home))]
