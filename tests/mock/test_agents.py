"""The mock reads requests of the forms that Claude Code and Codex write."""

import json

import pytest
from support import KEY

from sothstan.mock import AQUA, Relay


def text(words, kind="text"):
    return {"type": kind, "text": words}


CLAUDE_CODE = {
    "max_tokens": 128000,
    "system": [text("billing"), text("rules") | {"cache_control": {"type": "ephemeral"}}],
    "messages": [
        {"role": "user", "content": [text("reminder"), text("Say OK.")]},
        {"role": "system", "content": [text("late")]},
    ],
    "tools": [{"name": "Bash", "input_schema": {"type": "object"}}, {"type": "x", "name": "web"}],
    "thinking": {"type": "adaptive"},
}
CODEX = {
    "input": [
        {"type": "additional_tools", "role": "developer", "tools": [{"name": "Bash"}]},
        {"type": "additional_tools", "tools": [{"name": "all", "tools": [{"type": "web"}]}]},
        {"role": "developer", "content": [text(t, "input_text") for t in ("billing", "rules")]},
        {"role": "user", "content": [text(t, "input_text") for t in ("reminder", "Say OK.")]},
        {"role": "developer", "content": "late"},
    ],
    "reasoning": None,
    "tools": None,
}


@pytest.mark.parametrize(
    ("path", "body"), [("/v1/messages?beta=true", CLAUDE_CODE), ("/v1/responses", CODEX)]
)
def test_an_agents_request_is_answered(path, body):
    calls = []
    relay = Relay(AQUA, key=KEY, on_exchange=lambda call, reply: calls.append(call))
    sent = json.dumps({"model": "m", **body}).encode()
    assert relay(path, {"Authorization": f"Bearer {KEY}"}, sent)[0] == 200
    assert [(call.system, call.turns, call.tools) for call in calls] == [
        ("billing\n\nrules\n\nlate", ("reminder\nSay OK.",), ("Bash", "web"))
    ]


def test_two_prompts_through_claude_code_share_the_system_prompt_alone():
    replies = []
    relay = Relay(AQUA, on_exchange=lambda call, reply: replies.append(reply))
    for prompt in ("one", "two"):
        rules = text("rule " * 3000) | {"cache_control": {"type": "ephemeral"}}
        body = {
            **CLAUDE_CODE,
            "model": "m",
            "system": [text(f"x-anthropic-billing-header: {prompt}"), rules],
            "messages": [
                {"role": "user", "content": prompt},
                {"role": "system", "content": "late " * 1000},
            ],
        }
        relay("/v1/messages", {}, json.dumps(body).encode())
    assert [round(reply.cache_reads, -2) for reply in replies] == [0, 3000]


def test_the_stand_in_for_any_other_name_is_not_listed_as_a_model():
    _, _, body = Relay({"aqua": AQUA, "*": AQUA})("http://localhost/v1/models", {}, b"")
    assert json.loads(body) == {"data": [{"id": "aqua"}]}
