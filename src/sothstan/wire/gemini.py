"""Google's generateContent."""

from __future__ import annotations

from typing import Literal
from urllib.parse import quote

from ..types import Json, Reply, Request, Shape
from .codec import (
    TIERS,
    Codec,
    as_count,
    as_dict,
    as_dicts,
    as_logprobs,
    as_text,
    first,
    joined,
    not_a_reply,
    tool_call,
    without_none,
)
from .faults import Fault

# Every other reason (SAFETY, RECITATION, BLOCKLIST...) means that the reply was withheld.
_FINISHES: dict[str, Literal["stop", "length"]] = {"STOP": "stop", "MAX_TOKENS": "length"}


def _path(model: str, stream: bool) -> str:
    method = "streamGenerateContent?alt=sse" if stream else "generateContent"
    return f"/models/{quote(model.removeprefix('models/'), safe='')}:{method}"


def _encode(request: Request, model: str, shape: Shape) -> Json:
    thinking: Json = {"thinkingBudget": 0}
    if shape.effort in TIERS[1:]:
        thinking = {"thinkingLevel": shape.effort}
    config = {
        "maxOutputTokens": request.cap,
        "temperature": request.temperature,
        "responseLogprobs": request.logprobs or None,
        "candidateCount": request.choices if request.choices > 1 else None,
        "thinkingConfig": shape.effort and thinking,
    }
    return without_none(
        {
            "contents": [
                {"role": "model" if index % 2 else "user", "parts": [{"text": text}]}
                for index, text in enumerate(request.turns)
            ],
            "systemInstruction": request.system and {"parts": [{"text": request.system}]},
            "tools": request.tool and [{"functionDeclarations": [request.tool]}],
            "generationConfig": without_none(config),
        }
    )


def _fold(bodies: list[Json], streamed: bool = True) -> Reply:
    candidates = [first(body.get("candidates")) for body in bodies]
    reasons = [as_text(c["finishReason"]) for c in candidates if c.get("finishReason")]
    if any(as_dict(body.get("promptFeedback")).get("blockReason") for body in bodies):
        reasons.append("BLOCKED")
    if not reasons and streamed:
        raise Fault("cut")
    if not reasons and not candidates[0]:
        raise not_a_reply(bodies[0])
    parts = [part for c in candidates for part in as_dicts(as_dict(c.get("content")).get("parts"))]
    calls = [as_dict(part["functionCall"]) for part in parts if "functionCall" in part]
    usages = [as_dict(body.get("usageMetadata")) for body in bodies]
    usage = next((each for each in reversed(usages) if each.get("promptTokenCount")), {})
    chosen = [as_dict(c.get("logprobsResult")).get("chosenCandidates") for c in candidates]
    return Reply(
        text=joined(part.get("text") for part in parts if not part.get("thought")),
        thinking=joined(part.get("text") for part in parts if part.get("thought")),
        finish=_FINISHES.get(reasons[-1], "filter") if reasons else "stop",
        input_tokens=as_count(usage.get("promptTokenCount")),
        output_tokens=as_count(usage.get("candidatesTokenCount"), usage.get("thoughtsTokenCount")),
        thinking_tokens=as_count(usage.get("thoughtsTokenCount")),
        model=as_text(bodies[-1].get("modelVersion")),
        reply_id=as_text(bodies[-1].get("responseId")),
        logprobs=as_logprobs((e for each in chosen for e in as_dicts(each)), "logProbability"),
        choices=max(1, *(len(as_dicts(body.get("candidates"))) for body in bodies)),
        tool_calls=tuple(tool_call(call.get("name"), call.get("args")) for call in calls),
    )


CODEC = Codec(
    path=_path,
    headers=lambda key: {"x-goog-api-key": key} if key else {},
    encode=_encode,
    decode=lambda body: _fold([body], streamed=False),
    decode_stream=_fold,
)
