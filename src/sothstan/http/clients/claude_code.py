"""Claude Code in its scripted mode (code.claude.com/docs/en/cli-reference and /env-vars)."""

from __future__ import annotations

import json
from pathlib import Path

from .program import Client, Launch, Task

# It reads only our fixed reply. These locks are for a setting that sends it elsewhere after all.
_SETTINGS = {"permissions": {"ask": ["*"]}, "disableAllHooks": True}
_QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
}
_EFFORTS = ("medium", "high", "xhigh", "max")


def _launch(task: Task, address: str, key: str, folder: Path) -> Launch:
    thinks = task.effort in _EFFORTS
    effort = task.effort if thinks else task.effort and "low"
    arguments = [
        *("-p", "--output-format", "text", "--model", task.model),
        *(("--effort", effort) if effort else ()),
        *("--no-session-persistence", "--strict-mcp-config", "--setting-sources", ""),
        *("--permission-mode", "dontAsk", "--settings", str(folder / "locks.json")),
        *(("--session-id", task.session) if task.session else ()),
    ]
    variables = {
        **_QUIET,
        "CLAUDE_CONFIG_DIR": str(folder),
        "CLAUDE_CODE_TMPDIR": str(folder),
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(task.cap),
        "ANTHROPIC_BASE_URL": address,
        "ANTHROPIC_API_KEY" if task.key_header == "x-api-key" else "ANTHROPIC_AUTH_TOKEN": key,
        # Older models would get the whole cap to think in. Those that must think ignore this.
        **({} if thinks else {"MAX_THINKING_TOKENS": "0"}),
    }
    return Launch(arguments, variables, {"locks.json": json.dumps(_SETTINGS)})


_USAGE = {"input_tokens": 1, "output_tokens": 1}
_MESSAGE = {"id": "msg_0", "type": "message", "role": "assistant", "model": "", "content": []}

CLIENT = Client(
    name="claude-code",
    title="Claude Code",
    command="claude",
    oldest=(2, 1, 200),
    api="messages",
    launch=_launch,
    fixed_reply=(
        {"type": "message_start", "message": {**_MESSAGE, "usage": _USAGE}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "OK"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": _USAGE},
        {"type": "message_stop"},
    ),
    bytes_a_token=2.9,
    cached_share=0.7,
)
