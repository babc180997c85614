"""Claude Code's settings (code.claude.com/docs/en/env-vars, /settings and /model-config).

Its variables come in layers, each over the next: managed settings, the project's local ones, the
project's shared ones, the user's, `~/.claude.json` and the shell. Claude Code merges them one
variable at a time, which can put one relay's key with another's address. We take the address as it
does, but a key only from a layer that names the same address or none. A project's files may have
come with a download, so an address in them never takes an addressless key of the user's.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ...errors import UsageError
from ...text import Text, join
from .connection import Connection, Key, NoRelay, checked, not_sent, refuse_proxy, same_address
from .settings import in_file, in_shell, load, project_folders, shown, strings, system_path

ADDRESS = "ANTHROPIC_BASE_URL"
_TOKEN, _KEY = "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"
_SENT_AS = {_TOKEN: ("Authorization", "Bearer "), _KEY: ("x-api-key", "")}
TIERS = ("opus", "sonnet", "fable", "haiku")
DEFAULT_MODEL = "claude-opus-5-6"
"""What Claude Code 2.1 sends when no model is set, whatever the short names are set to."""
_MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}
_OVERRIDDEN = Text(
    "Claude Code would not send it: other settings override it.",
    "它被别处的配置覆盖了，Claude Code 不会发送它。",
)
_UNPAIRED = Text("It may be for another address.", "它可能属于另一个地址。")


class Layer(NamedTuple):
    variables: Mapping[str, str]
    settings: Mapping[str, object]
    path: Path | None = None
    scope: Literal["user", "local", "shared"] = "user"
    """The last two are a project's."""
    shown_as: Text | None = None
    """Where it is, if that is neither a file nor the shell."""

    def origin(self, name: str) -> Text:
        return self.shown_as or (in_file(name, self.path) if self.path else in_shell(name))

    def key(self, name: str) -> Key:
        return Key(self.variables[name], self.origin(name))


def shell() -> Layer:
    return Layer(strings(dict(os.environ)), {})


def _file(path: Path, scope: Literal["user", "local", "shared"] = "user") -> Layer:
    document = load(path)
    return Layer(strings(document.get("env")), document, path, scope)


def _paired(layers: Sequence[Layer], url: str) -> list[Layer]:
    """The layers whose secrets may go to `url`."""
    naming = [each for each in layers if same_address(each.variables.get(ADDRESS, ""), url)]
    trusted = any(each.scope == "user" for each in naming)
    return [
        each
        for each in layers
        if each in naming
        or (not each.variables.get(ADDRESS) and (trusted or each.scope == "shared"))
    ]


def _keys(
    layers: Sequence[Layer], paired: Sequence[Layer], url: str
) -> tuple[dict[str, Key], list[Text]]:
    """The keys to send, by variable, and a note on each other key that is set."""
    keys: dict[str, Key] = {}
    others: list[tuple[Key, Text]] = []
    for name in _SENT_AS:
        setting = [each for each in layers if name in each.variables]
        refuse_proxy(setting[0].key(name) if setting else None)
        for layer in (each for each in setting if each.variables[name]):
            key = layer.key(name)
            if name in keys or not setting[0].variables[name]:
                others.append((key, _OVERRIDDEN))
            elif layer not in paired:
                others.append((key, _UNPAIRED))
            else:
                try:
                    keys[name] = checked(key, url)
                except UsageError as error:
                    others.append((key, error.text))
    sent = {key.value for key in keys.values()}
    return keys, [not_sent(key, why) for key, why in others if key.value not in sent]


def _no_key(layers: Sequence[Layer], address: Text, notes: Sequence[Text]) -> UsageError:
    parts = [Text(f"No key goes with {address.en}.", f"没有与 {address.zh} 配对的密钥。"), *notes]
    if any(layer.settings.get("apiKeyHelper") for layer in layers):
        parts.append(Text("sothstan never runs apiKeyHelper.", "sothstan 不会运行 apiKeyHelper。"))
    advice = Text(
        f"Set {_TOKEN} beside the address, or name a variable with --api-key-env.",
        f"请在地址所在处设置 {_TOKEN}，或用 --api-key-env 指定环境变量。",
    )
    return UsageError(*join([*parts, advice]))


def connect(layers: Sequence[Layer], path: str = "") -> Connection | None:
    """`layers` start with the one that wins. An empty value unsets those under it."""
    in_force = {name: value for each in layers[::-1] for name, value in each.variables.items()}
    if not (url := in_force.get(ADDRESS)):
        return None
    origin = next(each for each in layers if ADDRESS in each.variables).origin(ADDRESS)
    paired = _paired(layers, url)
    keys, notes = _keys(layers, paired, url)
    custom = "ANTHROPIC_CUSTOM_HEADERS"
    offered = (each.variables.get(custom, "") for each in paired if in_force.get(custom))
    lines = next(filter(None, offered), "").splitlines()
    headers = [line.partition(":") for line in lines if line.strip()]
    chosen = {n: v for each in layers[::-1] for n, v in strings(each.settings).items() if v}
    aliases = {tier: in_force.get(f"ANTHROPIC_DEFAULT_{tier.upper()}_MODEL") for tier in TIERS}
    overrides = (strings(each.settings.get("modelOverrides")) for each in layers[::-1])
    return Connection(
        url=url,
        origin=origin,
        api="messages",
        key=next(iter(keys.values()), None if headers else _no_key(layers, origin, notes)),
        model=in_force.get("ANTHROPIC_MODEL")
        or chosen.get("model")
        or in_force.get("ANTHROPIC_DEFAULT_MODEL")
        or "default",
        effort=in_force.get("CLAUDE_CODE_EFFORT_LEVEL") or chosen.get("effortLevel"),
        of_claude_code=True,
        aliases={tier: model for tier, model in aliases.items() if model},
        renames={model: name for each in overrides for model, name in each.items() if name},
        headers={name: value for name, _, value in headers},
        key_headers={_SENT_AS[n][0]: _SENT_AS[n][1] + key.value for n, key in keys.items()},
        path=path,
        notes=notes,
    )


def managed_files() -> list[Path]:
    """The one that wins comes first."""
    folder = system_path(_MANAGED.get(sys.platform, "/etc/claude-code"))
    added = sorted(folder.glob("managed-settings.d/[!.]*.json"), reverse=True)
    return [*added, folder / "managed-settings.json"]


def read() -> list[Connection]:
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    user = Path(moved or "~/.claude").expanduser() / "settings.json"
    state = Path(moved or "~").expanduser() / ".claude.json"
    shared, root = Path.cwd() / ".claude/settings.json", project_folders()[-1]
    layers = [
        *map(_file, managed_files()),
        *(
            _file(each / ".claude/settings.local.json", "local")
            for each in dict.fromkeys([root, Path.cwd()])
        ),
        *([_file(shared, "shared")] if shared.resolve() != user.resolve() else []),
        _file(user),
        _file(state)._replace(settings={}),  # only `env`: the rest has a login's primaryApiKey
        shell(),
    ]
    if connection := connect(layers, "/v1/messages"):
        return [connection]
    raise NoRelay(
        f"Claude Code is not set up for a relay: there is no {ADDRESS} under `env` in "
        f"{shown(user)}, nor in the environment. Give the URL in place of --from.",
        f"Claude Code 没有配置中转：{shown(user)} 的 `env` 里和环境变量里都没有 {ADDRESS}。"
        "请去掉 --from，直接写接口地址。",
    )
