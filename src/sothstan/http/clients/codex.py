"""Codex in its scripted mode (developers.openai.com/codex/config-reference)."""

from __future__ import annotations

import json
from pathlib import Path

from ...types import Ability
from .program import Client, Launch, Task

# An unknown key is fatal on the command line, and ignored in this file.
_CONFIG = """\
model_provider = "pass_through"
{effort}
approval_policy = "never"
check_for_update_on_startup = false
project_doc_max_bytes = 0
project_root_markers = []
analytics.enabled = false
feedback.enabled = false

[features]
apps = false
code_mode_host = false
hooks = false
plugins = false
shell_snapshot = false
shell_tool = {shell}
view_image = false

[model_providers.pass_through]
name = "relay"
base_url = "{address}/v1"
env_key = "RELAY_KEY"
request_max_retries = 0
stream_max_retries = 0
"""


def _launch(task: Task, address: str, key: str, folder: Path) -> Launch:
    """Codex takes neither a cap nor a session's id."""
    effort = f"model_reasoning_effort = {json.dumps(task.effort)}" if task.effort else ""
    shell = json.dumps(not task.trial)
    arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"]
    return Launch(
        [*arguments, "-m", task.model, "-"],
        {"CODEX_HOME": str(folder), "RELAY_KEY": key},
        {"config.toml": _CONFIG.format(effort=effort, shell=shell, address=address)},
    )


_OK = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "OK"}]}

CLIENT = Client(
    name="codex",
    title="Codex",
    command="codex",
    oldest=(0, 140, 0),
    api="responses",
    launch=_launch,
    fixed_reply=(
        {"type": "response.created", "response": {"id": "resp_0"}},
        {"type": "response.output_item.done", "item": _OK},
        {"type": "response.completed", "response": {"id": "resp_0"}},
    ),
    bytes_a_token=4.0,
    cached_share=0.0,  # each prompt has a cache key of its own
    lacks=(Ability.OWN_REQUEST, Ability.EXACT_CAP),
)
