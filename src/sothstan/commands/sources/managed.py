"""An administrator's settings for a client, which beat those that `--via` gives it.

Sources: code.claude.com/docs/en/managed-settings, and
developers.openai.com/codex/enterprise/managed-configuration.
"""

from __future__ import annotations

import base64
import json
import plistlib
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

from ...errors import UsageError
from ...http.clients import load as load_client
from ...text import printable
from . import claude_code, codex
from .settings import load, shown, strings, system_path, table

_Source = tuple[Path | str, Mapping[str, object]]
Settings = Iterator[tuple[str, str]]
"""Each is a place, and the name of a setting there that forbids starting the client."""

_CLAUDE_COMMANDS = (
    r"hooks|enabledPlugins|mcpServers|managedMcpServers"
    r"|\w+Helpers?|\w+AuthRefresh|\w+CredentialExport|forceLoginGatewayUrl"
)
_CLAUDE_ROUTES = (
    r"(?i)ANTHROPIC_(\w*BASE_URL|UNIX_SOCKET|AUTH_TOKEN|API_KEY|CUSTOM_HEADERS)"
    r"|CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_TOKEN|USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC\w*))"
)
_CODEX_COMMANDS = r"hooks|notify|mcp_servers"
_CODEX_ROUTES = r"model_providers?|openai_base_url"
_POLICY_KEY = r"SOFTWARE\Policies\ClaudeCode"


def _named(place: Path | str, settings: Mapping[str, object], pattern: str) -> Settings:
    where = shown(place) if isinstance(place, Path) else place
    return ((where, n) for n, value in settings.items() if value and re.fullmatch(pattern, n))


def _profiles(domain: str) -> Iterator[_Source]:
    """What device management has set on macOS, for the machine and for each user."""
    folder = system_path("/Library/Managed Preferences")
    for path in (*folder.glob(f"{domain}.plist"), *folder.glob(f"*/{domain}.plist")):
        yield path, load(path, plistlib.loads, "plist")


def _policies() -> Iterator[_Source]:
    """What group policy has set on Windows."""
    if sys.platform == "win32":
        import winreg

        for hive in ("HKEY_LOCAL_MACHINE", "HKEY_CURRENT_USER"):
            with (
                suppress(FileNotFoundError, ValueError),
                winreg.OpenKey(getattr(winreg, hive), _POLICY_KEY) as key,
            ):
                settings = json.loads(str(winreg.QueryValueEx(key, "Settings")[0]))
                yield rf"{hive}\{_POLICY_KEY}", table(settings)
    yield from ()


def _of_claude_code() -> Settings:
    paths = claude_code.managed_files()
    files = [(path, load(path)) for path in (*paths, paths[-1].with_name("managed-mcp.json"))]
    for place, settings in chain(files, _profiles("com.anthropic.claudecode"), _policies()):
        yield from _named(place, table(settings.get("env")), _CLAUDE_ROUTES)
        yield from _named(place, settings, _CLAUDE_COMMANDS)


def _of_codex() -> Settings:
    """The system's `config.toml` lies under ours, so its address does no harm. Requirements list
    the MCP servers that are allowed, and start none."""
    folder, both = system_path(codex.SYSTEM), f"{_CODEX_ROUTES}|{_CODEX_COMMANDS}"
    required = f"{_CODEX_ROUTES}|hooks"
    patterns = {"config": _CODEX_COMMANDS, "managed_config": both, "requirements": required}
    for name, pattern in patterns.items():
        path = folder / f"{name}.toml"
        yield from _named(path, load(path, codex.parse_toml, "TOML"), pattern)
    yield from _named(folder / "hooks.json", load(folder / "hooks.json"), "hooks")
    for place, profile in _profiles("com.openai.codex"):
        for name, pattern in (("config", both), ("requirements", required)):
            if packed := strings(profile).get(f"{name}_toml_base64"):
                with suppress(ValueError):  # Codex does not start on settings that it cannot read
                    settings = table(codex.parse_toml(base64.b64decode(packed)))
                    yield from _named(place, settings, pattern)


_READERS: Mapping[str, Callable[[], Settings]] = {
    "claude-code": _of_claude_code,
    "codex": _of_codex,
}


def refuse_managed(via: str) -> None:
    """Raises `UsageError` if the client would go past us to a relay, or run a command."""
    for place, name in _READERS[via]():
        title, name = load_client(via).title, printable(name, 60)
        raise UsageError(
            f"{title} was not started: {name} is set in its managed settings ({place}), which "
            "--via cannot override. Leave out --via, or use `sothstan identify --paste`.",
            f"没有启动 {title}：它的托管配置（{place}）里设置了 {name}，--via 无法覆盖。"
            "请去掉 --via，或改用 `sothstan identify --paste`。",
        )
