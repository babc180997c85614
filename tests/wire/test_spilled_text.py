"""Deltas that repeat themselves, and thinking that is left in the text."""

import json
import random
from dataclasses import replace
from itertools import accumulate

import pytest
from support import check, label

from sothstan.mock import BREEZE, Completion, changes, replies
from sothstan.types import ToolCall
from sothstan.wire.protocols import CODECS, read_reply
from sothstan.wire.streams import Stitcher
from sothstan.wire.thinking import split_thinking

ANSWER = "1. blue\n2. otter\n3. Lisbon"


@pytest.fixture
def repeating(monkeypatch):
    """The mock's streams give all the text so far in each delta."""

    def so_far(text):
        return [text[:end] for end in range(1, len(text), 3)] + [text]

    monkeypatch.setattr(replies, "_halves", so_far)


@pytest.mark.parametrize("api", CODECS)
def test_deltas_that_repeat_the_text_so_far_give_it_once(repeating, api):
    sent = Completion("i", "m", ANSWER, 9, 9, tool_call=("f", {"city": "Oslo"}))
    reply = read_reply(CODECS[api], 200, {}, replies.write_reply(api, sent, stream=True))
    assert (reply.text, reply.tool_calls) == (ANSWER, (ToolCall("f", {"city": "Oslo"}),))


@pytest.mark.parametrize("api", ["chat", "messages", "gemini"])
def test_an_honest_endpoint_whose_deltas_repeat_passes_and_a_swap_does_not(repeating, api):
    assert label(check(api=api, stream=True)) == "AUTHENTIC"
    assert label(check(api=api, stream=True, served=BREEZE)) == "MISMATCH"


def test_responses_deltas_that_repeat_with_no_final_text():
    events = [{"type": "response.output_text.delta", "delta": d} for d in accumulate(ANSWER)]
    events.append({"type": "response.completed", "response": {"output": []}})
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()
    assert read_reply(CODECS["responses"], 200, {}, body).text == ANSWER


@pytest.mark.parametrize(
    "deltas",
    [["1", "1"], ["4", "42"], ["7", "7", "77"], ["ha"] * 30, ["17 17 17 17 ", "17 17 17 17 17"]],
)
def test_an_honest_stream_may_repeat_a_token(deltas):
    assert Stitcher()(deltas) == "".join(deltas)


def test_a_short_reply_is_read_as_the_endpoints_longer_ones_were():
    join = Stitcher()
    assert [join(accumulate(ANSWER)), join(["4", "42"]), join(["OK", "OK"])] == [ANSWER, "42", "OK"]


def test_a_last_delta_that_gives_the_whole_text_again():
    assert Stitcher()([*ANSWER, ANSWER]) == Stitcher()([ANSWER, ANSWER]) == ANSWER


def test_any_split_of_a_list_is_joined_and_any_repeating_one_is_undone():
    rng = random.Random(0)
    honest, repeats = Stitcher(), Stitcher()
    for _ in range(500):
        text = ", ".join(str(rng.choice([1, 7, 11, 17, 77])) for _ in range(rng.randint(8, 40)))
        ends = [*sorted(rng.sample(range(1, len(text)), rng.randint(4, 12))), len(text)]
        assert honest(text[a:b] for a, b in zip([0, *ends], ends, strict=False)) == text
        assert repeats(text[:end] for end in ends) == text


FORMS = [
    "<think>{}</think>\n\n{}",
    "\n<Thinking>\n{}\n</Thinking>{}",
    "<thought>{}</thought>{}",
    '<reasoning effort="low">{}</reasoning> {}',
    "◁think▷{}◁/think▷{}",
    "[THINK]{}[/THINK]{}",
    "{}\n</think>\n\n{}",
    "<think>{}</think><answer>{}</answer>",
    "<|channel|>analysis<|message|>{}<|end|>"
    "<|start|>assistant<|channel|>final<|message|>{}<|return|>",
    "analysis{}assistantfinal{}",
]


@pytest.mark.parametrize("form", FORMS)
def test_marked_thinking_is_no_part_of_the_answer(form):
    assert split_thinking(form.format("We need: red?", ANSWER)) == ("We need: red?", ANSWER)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (f"Welcome!\n<think>hm</think>\n{ANSWER}", ("hm", f"Welcome!\n{ANSWER}")),
        (f"<think>a</think><think>b</think>{ANSWER}", ("ab", ANSWER)),
        (f"<think>\n\n</think>\n\n{ANSWER}", ("", ANSWER)),
        ("<think>cut short", ("cut short", "")),
        ("analysis, thought, 3 < 4\n", ("", "analysis, thought, 3 < 4\n")),
    ],
)
def test_other_places_of_the_markers(text, parts):
    assert split_thinking(text) == parts


@pytest.mark.parametrize("form", [FORMS[2], FORMS[6], FORMS[8]])
def test_marked_thinking_accuses_no_honest_endpoint(form):
    marked = changes.after(lambda call, r: replace(r, text=form.format("Maybe red?", r.text)))
    assert label(check(marked)) in ("AUTHENTIC", "INCONCLUSIVE")
