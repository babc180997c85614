from dataclasses import replace
from urllib.parse import urlsplit

import cheats
import pytest
from support import KEY, URL, check, collect, error_body, kinds, label

import sothstan
from sothstan import ApiClient, ApiError
from sothstan.mock import AQUA, BREEZE, Refusal, Relay, changes
from sothstan.mock.requests import api_of
from sothstan.types import Shape
from sothstan.wire.protocols import CODECS

FORMS = [(api, stream) for api in CODECS for stream in (False, True)]


@pytest.mark.parametrize(
    ("name", "offered", "expected"),
    [
        ("gpt-5.6-sol", CODECS, ("responses", True)),
        ("gpt-5.6-sol", ["chat"], ("chat", False)),
        ("claude-opus-5", CODECS, ("messages", False)),
        ("qwen3", CODECS, ("chat", False)),
    ],
)
def test_auto_picks_the_protocol_by_name(name, offered, expected):
    relay = Relay(AQUA, apis=offered)
    shape = sothstan.collect_baseline_signals(
        URL, name, transport=relay, samples=4, probes=["questions"]
    ).shape
    assert (shape.api, shape.stream) == expected


def test_auto_keeps_to_the_baselines_protocol_and_notes_a_change():
    claimed = collect(AQUA, api="gemini")
    assert check(claimed=claimed).report["target"]["shape"]["api"] == "gemini"
    result = check(
        claimed=claimed, transport=Relay(AQUA, cheats.wrap_errors(), apis=["chat"], seed=3)
    )
    assert (label(result), kinds(result)) == ("AUTHENTIC", {"gateway"})
    assert "gemini -> chat" in result.verdict.left_out[0].en


@pytest.mark.parametrize(("api", "stream"), FORMS)
def test_verdicts_over_every_protocol(api, stream):
    assert label(check(api=api, stream=stream)) == "AUTHENTIC"
    assert label(check(api=api, stream=stream, served=BREEZE)) == "MISMATCH"


def rejecting(field, message):
    return changes.only(lambda call: field in call.body, cheats.refuse(400, message))


def test_a_reasoning_model_that_rejects_parameters():
    strict = [
        rejecting(
            "max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead."
        ),
        rejecting("temperature", "Unsupported value: 'temperature'"),
        rejecting("logprobs", "logprobs are not supported"),
        rejecting("thinking", "Unknown parameter: 'thinking'"),
        changes.only(
            lambda c: c.effort in ("none", "off"), cheats.refuse(400, "bad reasoning_effort")
        ),
    ]
    thinker = replace(AQUA, thinks=3000, quiet_at=())
    claimed = collect(thinker, *strict, max_output_tokens=10**7)
    assert claimed.shape == Shape("chat", False, True, "minimal", 8192)
    assert (
        label(check(*strict, served=thinker, claimed=claimed, max_output_tokens=10**6))
        == "AUTHENTIC"
    )


def test_thinking_is_switched_off_where_a_switch_works():
    claimed = collect(replace(AQUA, thinks=300, quiet_at=("off",)), samples=4)
    assert claimed.shape == Shape(effort="thinking_disabled")


def test_a_stream_only_model():
    only_streams = changes.only(
        lambda c: not c.stream, cheats.refuse(400, "only stream mode is supported")
    )
    assert label(check(only_streams)) == "AUTHENTIC"


def test_a_model_that_never_stops_thinking_could_not_be_tested():
    with pytest.raises(ApiError, match="thinking"):
        check(served=replace(AQUA, thinks=10**5, quiet_at=()))


def by_path(**endpoints):
    """Answers each protocol with a relay or a fixed (status, message), and counts the requests."""

    def transport(url, headers, body, seconds):
        transport.requests += 1
        endpoint = endpoints.get(api_of(urlsplit(url).path), endpoints.get("other"))
        if callable(endpoint):
            return endpoint(url, headers, body)
        return endpoint[0], {}, error_body(endpoint[1])

    transport.requests = 0
    return transport


def opened(transport, url=URL, model="glm-5"):
    result = sothstan.probe(url, model, api_key=KEY, transport=transport, probes=["template"])
    return result.report["target"]["shape"]["api"]


@pytest.mark.parametrize("api", ["messages", "gemini", "responses"])
@pytest.mark.parametrize(
    "other", [(404, "no such path"), (400, "unsupported endpoint"), (403, "<html>"), (502, "down")]
)
def test_an_endpoint_that_speaks_one_protocol_is_found(api, other):
    assert opened(by_path(**{api: Relay(AQUA, key=KEY)}, other=other)) == api


@pytest.mark.parametrize("api", ["messages", "gemini"])
@pytest.mark.parametrize("other", [(401, "invalid x-api-key"), (503, "no available channel")])
def test_it_is_found_even_if_chat_blames_the_key_or_the_model(api, other):
    assert opened(by_path(**{api: Relay(AQUA, key=KEY)}, other=other)) == api


def test_a_base_that_ends_in_anthropic_is_asked_in_messages_first():
    assert opened(Relay(AQUA), "http://localhost/api/anthropic") == "messages"


def test_messages_with_the_key_as_a_bearer_token():
    def bearer_only(url, headers, body):
        key = headers.get("Authorization", "").removeprefix("Bearer ")
        return Relay(AQUA, key=KEY)(url, {"x-api-key": key}, body)

    assert opened(by_path(messages=bearer_only, other=(404, "no"))) == "messages"


ONLY_CLAUDE_CODE = 503, "No available accounts: this group only allows Claude Code clients"


@pytest.mark.parametrize(
    ("model", "errors", "kind"),
    [
        ("claude-opus-5", {"messages": ONLY_CLAUDE_CODE, "other": (401, "bad key")}, "client"),
        ("glm-5", {"messages": ONLY_CLAUDE_CODE, "other": (404, "no")}, "client"),
        (
            "gpt-5.5",
            {"responses": (400, "Instructions are not valid"), "other": (404, "")},
            "client",
        ),
        ("claude-opus-5", {"messages": (404, "unknown model"), "other": (500, "oops")}, "model"),
        ("claude-opus-5", {"messages": (404, "no"), "other": (401, "bad key")}, "auth"),
        ("glm-5", {"chat": (404, "unknown model"), "other": (401, "no key")}, "model"),
        ("glm-5", {"messages": (402, "pay"), "other": (404, "no")}, "quota"),
        ("glm-5", {"other": (503, "down")}, "server"),
    ],
)
def test_the_most_telling_error_is_shown(model, errors, kind):
    endpoint = by_path(**errors)
    with pytest.raises(ApiError) as caught:
        opened(endpoint, model=model)
    assert (caught.value.kind, endpoint.requests <= 9) == (kind, True)
    assert ("sothstan identify --paste" in str(caught.value)) == (kind == "client")


def test_no_request_poses_as_another_client():
    agents = set()

    def refusing(url, headers, body, seconds):
        agents.add(headers["User-Agent"].partition("/")[0])
        return ONLY_CLAUDE_CODE[0], {}, error_body(ONLY_CLAUDE_CODE[1])

    with pytest.raises(ApiError):
        opened(refusing, model="claude-opus-5")
    assert agents == {"python"}


def recorded(model, *more, **options):
    return collect(model, *more, samples=4, probes=["questions"], **options)


@pytest.mark.parametrize("status", [502, 500, 403, 422])
def test_a_switch_that_is_refused_in_other_words_is_passed_over(status):
    refusing = changes.only(
        lambda call: call.effort in ("none", "off"), cheats.refuse(status, "upstream error")
    )
    claimed = recorded(replace(AQUA, thinks=300, quiet_at=("minimal",)), refusing)
    assert claimed.shape == Shape(effort="minimal")


def test_a_check_goes_on_without_a_switch_that_is_refused_in_other_words():
    thinker = replace(AQUA, thinks=300)
    refusing = changes.only(lambda call: call.effort, cheats.refuse(502, "upstream error"))
    result = check(refusing, served=thinker, claimed=collect(thinker, samples=12), depth="quick")
    assert label(result) in ("AUTHENTIC", "INCONCLUSIVE")


CODEX = [
    rejecting("max_output_tokens", "Unsupported parameter: max_output_tokens"),
    rejecting("max_tokens", "Unsupported parameter: max_output_tokens"),
    changes.only(lambda call: not call.system, cheats.refuse(400, "Instructions are required")),
]


@pytest.mark.parametrize("api", ["responses", "chat"])
def test_a_back_end_that_refuses_the_cap_and_demands_instructions(api):
    honest = check(*CODEX, api=api)
    assert (label(honest), kinds(honest, "alarm")) == ("AUTHENTIC", set())
    assert label(check(*CODEX, api=api, served=BREEZE)) in ("SUSPICIOUS", "MISMATCH")


def test_a_server_that_refuses_both_names_of_the_cap():
    both = [rejecting(n, f"Unknown field: {n}") for n in ("max_tokens", "max_completion_tokens")]
    assert label(check(*both, depth="quick")) == "AUTHENTIC"


def failing_at_the_cap(call, reply):
    if reply.capped and not reply.text:
        raise Refusal(400, "Could not finish: max_tokens or model output limit was reached.")
    return reply


@pytest.mark.parametrize(("quiet_at", "headroom"), [((), 8192), (("none",), 0)])
def test_a_400_when_thinking_uses_up_the_cap(quiet_at, headroom):
    thinker = replace(AQUA, thinks=3000, quiet_at=quiet_at)
    claimed = recorded(thinker, changes.after(failing_at_the_cap))
    assert (claimed.size, claimed.shape.headroom) == (32, headroom)


@pytest.mark.parametrize(
    "refusal", [(400, "Prompt is too short"), (400, "invalid request"), (403, "禁止探测")]
)
@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_relay_that_refuses_short_prompts_gets_a_verdict(refusal, concurrency):
    picky = changes.only(lambda call: len(call.prompt) < 120, cheats.refuse(*refusal))
    honest = check(picky, concurrency=concurrency)
    assert (label(honest), kinds(honest, "alarm")) == ("AUTHENTIC", set())
    assert honest.report["budget"]["requests_used"] <= 150
    assert label(check(picky, served=BREEZE, concurrency=concurrency)) == "MISMATCH"


@pytest.mark.parametrize("seed", range(8))
def test_the_effort_is_chosen_from_several_replies(seed):
    thinker = replace(AQUA, thinks=30, quiet_at=("low",))
    relay = Relay(AQUA, changes.mix(thinker, 0.6), seed=seed)
    claimed = sothstan.collect_baseline_signals(
        URL, "aqua", transport=relay, samples=4, probes=["questions"]
    )
    assert claimed.shape.effort == "low"


@pytest.mark.parametrize("field", ["logprobs", "temperature"])
@pytest.mark.parametrize("status", [400, 500])
def test_a_parameter_that_is_refused_in_other_words_is_dropped(field, status):
    result = check(changes.only(lambda call: field in call.body, cheats.refuse(status, "oops")))
    assert (label(result), kinds(result, "alarm")) == ("AUTHENTIC", set())
    assert any(field in each.get("dropped", ()) for each in result.report["observations"])


@pytest.mark.parametrize(
    "message",
    ["max_tokens > 4096 is not supported", "Unsupported: reasoning_effort. Use only: max_tokens"],
)
def test_the_cap_is_kept_unless_it_is_itself_refused(message):
    caps = []
    refusing = changes.only(lambda call: len(caps) == 2, cheats.refuse(400, message))
    relay = Relay(AQUA, refusing, changes.before(lambda call: caps.append(call.cap) or call))
    client = ApiClient(URL, "m", shape=Shape(effort="low"), transport=relay)
    client.ask("hi")
    client.ask("hi")
    assert caps == [64] * 3
