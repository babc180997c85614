"""Google's generateContent."""

from __future__ import annotations

from urllib.parse import quote

from ..types import TIERS, Json, Reply, Request, Shape, ToolUse
from .codec import Codec, Join, finish_of, not_a_reply, tool_call, with_usage
from .faults import Fault
from .fields import (
    as_cached,
    as_count,
    as_dict,
    as_dicts,
    as_logprobs,
    as_text,
    first,
    first_text,
    joined,
)
from .writing import Attachments, conversation, declaration, in_base64, whole_system, without_none

_UNSIGNED = "skip_thought_signature_validator"
"""Gemini 3 refuses an earlier call with no signature, unless this stands in for it."""


def _path(model: str, stream: bool) -> str:
    method = "streamGenerateContent?alt=sse" if stream else "generateContent"
    return f"/models/{quote(model.removeprefix('models/'), safe='')}:{method}"


def _say(from_user: bool, text: str, attachments: Attachments) -> Json:
    files = [{"inlineData": {"mimeType": a.media_type, "data": in_base64(a)}} for a in attachments]
    return {"role": "user" if from_user else "model", "parts": [*files, {"text": text}]}


def _tool_use(use: ToolUse, call_id: str) -> list[Json]:
    call = {"name": use.call.name, "args": use.call.arguments}
    result = {"name": use.call.name, "response": {"output": use.result}}
    return [
        {"role": "model", "parts": [{"functionCall": call, "thoughtSignature": _UNSIGNED}]},
        {"role": "user", "parts": [{"functionResponse": result}]},
    ]


def _encode(request: Request, model: str, shape: Shape) -> Json:
    thinking: Json = {"thinkingBudget": 0}
    if shape.effort in TIERS[1:]:
        thinking = without_none(
            {"thinkingLevel": shape.effort, "includeThoughts": request.think or None}
        )
    config = {
        "maxOutputTokens": request.cap or None,
        "temperature": request.temperature,
        "responseLogprobs": request.logprobs or None,
        "candidateCount": request.choices if request.choices > 1 else None,
        "thinkingConfig": shape.effort and thinking,
    }
    system = whole_system(request)
    declared = [declaration(tool) for tool in request.tools]
    return without_none(
        {
            "contents": conversation(request, _tool_use, _say),
            "systemInstruction": {"parts": [{"text": system}]} if system else None,
            "tools": [{"functionDeclarations": declared}] if declared else None,
            "generationConfig": without_none(config),
        }
    )


def _fold(bodies: list[Json], join: Join, streamed: bool = True) -> Reply:
    candidates = [first(body.get("candidates")) for body in bodies]
    given = (as_text(c.get("finishReason")) for c in candidates)
    reasons = [reason for reason in given if reason not in ("", "FINISH_REASON_UNSPECIFIED")]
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
    reply = Reply(
        text=join(part.get("text") for part in parts if not part.get("thought")),
        thinking=join(part.get("text") for part in parts if part.get("thought")),
        # Most of Gemini's many reasons mean that the reply was withheld.
        finish=finish_of(reasons[-1], unknown="filter") if reasons else "stop",
        model=first_text(bodies, "modelVersion"),
        reply_id=first_text(bodies, "responseId"),
        logprobs=as_logprobs((e for each in chosen for e in as_dicts(each)), "logProbability"),
        choices=max(1, *(len(as_dicts(body.get("candidates"))) for body in bodies)),
        tool_calls=tuple(tool_call(call.get("name"), call.get("args")) for call in calls),
    )
    return with_usage(
        reply,
        as_count(usage.get("promptTokenCount")),
        as_count(usage.get("candidatesTokenCount"), usage.get("thoughtsTokenCount")),
        usage.get("thoughtsTokenCount"),
        usage.get("totalTokenCount"),
        as_cached(usage.get("cachedContentTokenCount")),
    )


CODEC = Codec(
    path=_path,
    headers=lambda key: {"x-goog-api-key": key} if key else {},
    encode=_encode,
    decode=lambda body: _fold([body], joined, streamed=False),
    decode_stream=_fold,
    capped={"candidates": [{"finishReason": "MAX_TOKENS"}]},
    models="/models?pageSize=1000",
    lacks=frozenset({"session"}),
)
