import json
from dataclasses import replace

import pytest
from support import check, label

from sothstan.mock import Completion, changes
from sothstan.mock.replies import write_reply
from sothstan.wire.channels import CHANNELS, CLUES
from sothstan.wire.protocols import CODECS, read_reply

ANTHROPIC, BEDROCK = "msg_01" + "XfQ7" * 5 + "ab", "msg_bdrk_01XfQ7"
UNIFIED = {"llm_provider-anthropic-ratelimit-unified-status": "allowed"}
SAMPLES = {
    "unified_limits": {"headers": UNIFIED},
    "codex_headers": {"headers": {"x-codex-plan-type": "pro"}},
    "kiro_credits": {"extra_usage": {"credit_usage": 0.1}},
    "kiro_signature": {"signature": "kiro-rs-thinking-signature"},
    "antigravity_id": {"id": "req_vrtx_011"},
    "antigravity_signature": {"signature": "R" + "XBZQ" * 9},
    "copilot_usage": {"extra_usage": {"copilot_usage": {}}},
    "cursor_counts": {"input_tokens": 100, "output_tokens": 100},
    "bedrock_id": {"id": BEDROCK},
    "bedrock_tool_id": {"tool_call_ids": ("toolu_bdrk_01",)},
    "vertex_id": {"id": "chatcmpl-msg_vrtx_01"},
    "azure_filters": {"extra_usage": {"prompt_filter_results": []}},
    "azure_header": {"headers": {"apim-request-id": "1"}},
    "anthropic_id": {"id": ANTHROPIC},
    "anthropic_limits": {"headers": {"anthropic-ratelimit-tokens-limit": "9"}},
    "anthropic_geo": {"extra_usage": {"inference_geo": "global"}},
    "hex32_id": {"id": "msg_" + "0f" * 16},
    "tooluse_id": {"tool_call_ids": ("tooluse_x",)},
    "hex24_id": {"id": "msg_01" + "0f" * 11},
}


def clues(stream=False, **fields):
    plain = {"id": "i", "model": "m", "text": "", "input_tokens": 9, "output_tokens": 9}
    sent = Completion(**plain | {"thinking": "hm", "tool_call": ("f", {})} | fields)
    body = write_reply("messages", sent, stream)
    return read_reply(CODECS["messages"], 200, sent.headers, body).clues


@pytest.mark.parametrize("stream", [False, True])
def test_each_clue_is_seen_alone(stream):
    seen = {name: clues(stream, **fields) for name, fields in SAMPLES.items()}
    assert seen == {name: (name,) for name in CLUES}


def test_the_models_own_text_is_no_clue():
    assert clues(text=json.dumps({"credit_usage": 1, "id": "toolu_bdrk_1"}) + BEDROCK) == ()


def test_no_channel_is_called_official():
    names = str([CHANNELS[clue.channel] for clue in CLUES.values()])
    assert ("official" in names.lower(), "官方" in names) == (False, False)


def sometimes(**fields):
    return changes.sometimes(0.5, changes.set_reply(**fields))


def with_id(start):
    """Each reply keeps an id of its own, as honest ones do."""
    return changes.after(
        lambda call, reply: replace(reply, id=f"{start}{call.rng.getrandbits(64):016x}")
    )


@pytest.mark.parametrize(
    ("relay", "channels", "several"),
    [
        ([], [], False),
        ([with_id(BEDROCK)], ["bedrock"], False),
        (
            [with_id(BEDROCK), changes.sometimes(0.2, with_id("msg_" + "f" * 16))],
            ["bedrock", "kiro_like"],
            True,
        ),
        (
            [with_id("msg_01XfQ7Xf"), sometimes(headers=UNIFIED)],
            ["anthropic", "claude_subscription"],
            False,
        ),
    ],
)
def test_the_line_counts_clues_and_leaves_the_verdict_alone(relay, channels, several):
    result = check(*relay, depth="quick")
    section = result.report["channel"]
    assert ([each["channel"] for each in section["clues"]], section["several"]) == (
        channels,
        several,
    )
    assert (label(result), result.lines.channel.status in ("passed", "failed")) == (
        "AUTHENTIC",
        False,
    )
    (said,) = [each.said.en for each in result.verdict.probes if each.probe == "channel"]
    assert ("several channels" in said) == several
    assert (f"of {section['replies']} replies carry ids typical of" in said) == bool(channels)


def test_a_budget_that_drops_other_probes_leaves_this_one():
    result = check(with_id(BEDROCK), max_requests=12)
    coverage = {each.probe: each.status for each in result.verdict.probes}
    assert (coverage["limits"], coverage["channel"]) == ("not_run", "checked")
