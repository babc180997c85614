"""Reading an error response: which fault its status and its words name."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .faults import Fault

_CLIENTS = r"(?<![a-z0-9.-])(claude[ _-]?code|codex|gemini[ _-]?cli|official cli|官方客户端)"
_PLACES = r"(country|region|territory|location)"
NO_INSTRUCTIONS = (
    r"(instructions|system (prompt|message))\W.{0,30}(required|missing|empty|not valid|不能为空)"
    r"|(missing|require[ds]|缺少).{0,30}(instructions|system (prompt|message))"
)
_NO_ACCESS = (
    r"(no|not have|n't have) (access|permission) to (use |access )?(the |this )?model"
    r"|not (allowed|authori[sz]ed|permitted) to (access|use) (the |this )?model"
    r"|model_(access_denied|not_allowed)|无权(访问|使用).{0,3}模型"
)
# What servers say for each kind of fault. Gateways remap statuses, so the words come first.
_PHRASES = {
    "client": rf"(\bonly\b|restricted to|please use|仅|只|请使用|请在|请通过).{{0,50}}{_CLIENTS}"
    rf"(?!-mini| ?model| ?模型)|{_CLIENTS}.{{0,20}}\bonly\b"
    r"|client (is )?not (allowed|authori[sz]ed)|(unauthori[sz]ed|unsupported)[ _]client"
    r"|client_validation|instructions are not valid|客户端.{0,8}(不允许|不支持|未授权|受限)"
    r"|(不允许|不支持|非法|未授权)的?客户端",
    "region": rf"unsupported[_ ]{_PLACES}|{_PLACES}[_ ](is )?(not[_ ](supported|allowed)|blocked"
    r"|restricted)|(available|supported|allowed|blocked|denied) (in|from|for) (your|this) "
    rf"{_PLACES}|geo[_ -]?(block|restrict)|error code: 1009"
    r"|(地区|区域|国家).{0,8}(不支持|不可用|受限|限制|无法)"
    r"|(不支持|不向|禁止).{0,8}(地区|区域|国家|大陆)",
    "quota": r"insufficient[_ ](user_|account |token )?(quota|balance|credit|funds)"
    r"|credit[_ ]balance|spend_limit|arrearage|exceeded_current_quota|pre_consume_token_quota"
    r"|budget[_ ](has been )?exceeded|usage[_ ]limit|(quota|balance) is (not enough|insufficient)"
    r"|(daily|weekly|monthly|total)[_ ](cost|spend\w*)[_ ]limit|(key|token)[_ ]quota[_ ]exhausted"
    r"|out of credit|\bcode=1113\b|billing_(error|hard_limit|not_active)"
    r"|(余额|额度|积分)(不足|已?用[尽完]|已?耗尽)|预扣费.{0,4}失败|欠费",
    "auth": r"(invalid|incorrect)[_ ](x-)?api[_ -]?key|api key not valid"
    rf"|authentication_error(?!.*({_NO_ACCESS}))|invalid token|无效的令牌|令牌已过期",
    "model": rf"model_not_found|no available channel|无可用渠道|模型不存在|{_NO_ACCESS}"
    r"|not_found_error.{0,40}\b(model|claude)\b|\bmodels/\S{1,80} is not found"
    r"|model is not supported when using"
    r"|(unknown|invalid|no such) model|\bmodel\b.{0,80}(not exist|not found)",
    "filtered": r"content_filter|content_policy|data_inspection_failed",
    "blocked": r"error code: 10\d\d",
    "thinking": r"output limit was reached|greater than .?thinking\.budget_tokens"
    r"|(reasoning|thinking).{0,40}(used up|exhausted|consumed)",
    "short": r"(prompt|input|message|content|request|text)s?[_ ](is |was )?too[_ ]short"
    r"|(prompt|input|message)s? (must|should).{0,30}at least \d+ (char|token)"
    r"|(输入|内容|请求|消息|提示词).{0,6}[过太]短|测活",
    # The first is said of a limit of tokens a minute, where waiting cannot help.
    "rejected": rf"request too large|{NO_INSTRUCTIONS}",
    "not_found": r"not implemented|convert_request_failed|invalid url \(",
    "rate": r"too many (concurrent )?requests|rate[_ ]limit|concurren\w+ (request )?limit"
    r"|并发|频繁",
}
_RATE_NOT_QUOTA = r"aliyun|alibabacloud|allocated quota|per[ _-]min|每分钟"
"""Words of a rate limit that calls itself a quota."""
_STATUSES = {
    401: "auth",
    402: "quota",
    403: "auth",
    404: "not_found",
    405: "not_found",
    407: "proxy",
    408: "server",
    409: "server",
    429: "rate",
    451: "region",
    501: "not_found",
}
_MAX_READ = 20_000


def _error_fields(body: bytes | dict[str, Any]) -> dict[str, Any]:
    parsed: Any = body
    if isinstance(body, bytes):
        try:
            parsed = json.loads(body)
        except (ValueError, RecursionError):
            return {"message": body.decode("utf-8", "replace")}
    if isinstance(parsed, list) and parsed:
        parsed = parsed[0]
    if not isinstance(parsed, dict):
        return {}
    error = parsed.get("error") or parsed.get("base_resp") or parsed.get("detail")
    return error if isinstance(error, dict) else {"message": error, "type": error, **parsed}


def _asked_wait(headers: Mapping[str, str], error: dict[str, Any]) -> float | None:
    """Seconds that the server asks for. A date is taken against the server's own clock."""
    details = error.get("details")
    hints = [(headers.get("retry-after-ms"), 0.001), (headers.get("retry-after"), 1.0)]
    if isinstance(details, list):
        hints += [(item.get("retryDelay"), 1.0) for item in details if isinstance(item, dict)]
    for hint, unit in hints:
        if isinstance(hint, str) and (number := re.fullmatch(r"\s*([0-9]+\.?[0-9]*)s?\s*", hint)):
            return float(number[1]) * unit
    from email.utils import parsedate_to_datetime  # slow to load, and only senders come here

    with suppress(KeyError, TypeError, ValueError, OverflowError):
        then, now = (parsedate_to_datetime(headers[name]) for name in ("retry-after", "date"))
        return max(0.0, (then - now).total_seconds())
    return None


def _kind_named(said: str) -> str | None:
    """The first kind of fault whose words are in the lower-case text."""
    return next((kind for kind, words in _PHRASES.items() if re.search(words, said)), None)


def classify(status: int, headers: Mapping[str, str], body: bytes | dict[str, Any]) -> Fault:
    """Name the fault in an error response, or in an error body that came with status 200."""
    if 300 <= status < 400:
        return Fault("redirect", headers.get("location", ""))
    if status == 407:  # a proxy's page may repeat its login
        return Fault("proxy")
    error = _error_fields(body)
    words = [error.get(name) for name in ("message", "msg", "detail", "status_msg")]
    detail = next((word for word in words if isinstance(word, str) and word), "")
    if isinstance(error.get("param"), str) and error["param"] not in detail:
        detail += f" ({error['param']})"
    labels = [error.get(name) for name in ("type", "code", "status")]
    searched = " ".join(f"code={label}" for label in labels if isinstance(label, str | int))
    searched = f"{searched[:_MAX_READ]} {detail[:_MAX_READ]}".lower()
    wait = _asked_wait(headers, error)

    code = error.get("code")
    if status < 300 and isinstance(code, int) and 400 <= code < 600:
        status = code
    kind = _STATUSES.get(status, "rejected" if 400 <= status < 500 else "server")
    if detail.lstrip().startswith("<"):
        detail = ""
        if status == 403:
            kind = "region" if _kind_named(searched) == "region" else "blocked"
    else:
        kind = _kind_named(searched) or kind
    # Qwen says `insufficient_quota` for a token rate limit, and OpenRouter's 402 can be temporary.
    temporary = (status == 402 and wait is not None) or (
        status == 429 and re.search(_RATE_NOT_QUOTA, searched)
    )
    fault = Fault("rate" if kind == "quota" and temporary else kind, detail, wait)
    # A gateway answers 503 when its channels for a model are all busy, too.
    fault.retryable |= kind == "model" and status >= 500
    if headers.get("x-should-retry") in ("true", "false"):
        fault.retryable = headers["x-should-retry"] == "true"
    return fault
