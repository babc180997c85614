"""Why a request failed, whether to try it again, and what the user can do about it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..errors import ApiError
from ..text import Text

ADVICE = {
    "auth": Text(
        "The endpoint refused the key. Check the key, and name its variable with --api-key-env.",
        "接口拒绝了密钥。请检查密钥，并用 --api-key-env 指定存放它的环境变量。",
    ),
    "quota": Text(
        "The account is out of credit or quota. Top it up and run the command again.",
        "账户余额或额度不足。请充值后重新运行。",
    ),
    "model": Text(
        "The endpoint does not offer this model. Check the name, or give the endpoint's own "
        "name for it with --request-model.",
        "接口不提供这个模型。请检查名称，或用 --request-model 指定它在该接口上的名字。",
    ),
    "not_found": Text(
        "Nothing answers at this path. Check the URL (it usually ends in /v1) and --api.",
        "这个路径下没有 API。请检查 URL（通常以 /v1 结尾）和 --api。",
    ),
    "html": Text(
        "The endpoint sent an HTML page, not an API reply. Check the URL (it usually ends in /v1).",
        "接口返回的是 HTML 网页，不是 API 回复。请检查 URL（通常以 /v1 结尾）。",
    ),
    "blocked": Text(
        "A firewall in front of the endpoint blocked the request. Ask the seller for an API "
        "address, or pass what it needs with --header.",
        "请求被接口前面的防火墙拦截。请向卖家索取 API 地址，或用 --header 传入所需的请求头。",
    ),
    "client": Text(
        "The endpoint serves only an official client, such as Claude Code or Codex, and sothstan "
        "does not pose as one. Add --via claude-code or --via codex, so that yours writes the "
        "requests. If that is refused too, run `sothstan identify --paste`.",
        "接口只接受官方客户端（如 Claude Code、Codex），而 sothstan 不会冒充它们。"
        "请加上 --via claude-code 或 --via codex，由你自己的客户端生成请求；"
        "如果仍被拒绝，请运行 `sothstan identify --paste`。",
    ),
    "region": Text(
        "The endpoint, or the vendor behind it, does not serve this region. Ask the seller "
        "which regions it serves.",
        "接口或其上游厂商不向当前地区提供服务。请向卖家确认支持哪些地区。",
    ),
    "proxy": Text(
        "The proxy's address or login is wrong. Check https_proxy and http_proxy; they should "
        "look like http://USER:PASSWORD@HOST:PORT.",
        "代理的地址或登录信息有误。请检查 https_proxy 和 http_proxy，"
        "格式应为 http://用户名:密码@主机:端口。",
    ),
    "short": Text(
        "The endpoint refuses prompts this short. Use longer questions.",
        "接口不接受这么短的提问。请换用更长的问题。",
    ),
    "redirect": Text(
        "The endpoint redirects, and a key is never sent on. If you trust the new address, "
        "run the command with it.",
        "接口要求重定向，而密钥绝不会被转发。如果信任新地址，请直接用它运行。",
    ),
    "rate": Text(
        "The endpoint is rate limiting, and waiting did not help. Try again later, or set its "
        "limit with --rpm.",
        "接口持续限流，等待后仍未恢复。请稍后再试，或用 --rpm 指定它的每分钟请求上限。",
    ),
    "server": Text(
        "The endpoint reported an error of its own. Try again later.",
        "接口自身出错。请稍后再试。",
    ),
    "rejected": Text(
        "The endpoint rejected the request. Check the model name and --api.",
        "接口拒绝了请求。请检查模型名称和 --api。",
    ),
    "filtered": Text(
        "A content filter withheld the reply. Try another channel of this endpoint.",
        "回复被内容过滤器拦截。请换一个渠道再试。",
    ),
    "notice": Text(
        "The endpoint sends a notice of its own in place of the model's answers. "
        "Do what it says, or ask the seller.",
        "接口返回的是它自己的通知，而不是模型的回答。请按通知处理，或询问卖家。",
    ),
    "empty": Text(
        "The replies hold no text. Check the model name, or try another --api.",
        "回复中没有文字。请检查模型名称，或换一个 --api。",
    ),
    "thinking": Text(
        "The model spends even a large output cap on thinking and gives no answer. "
        "Try another --api, which may let thinking be turned down.",
        "模型把很大的输出上限也全部用于思考，没有给出回答。请换一个 --api，或许可以调低思考量。",
    ),
    "connection": Text(
        "The connection failed. Check the URL, your network and any proxy.",
        "连接失败。请检查 URL、网络和代理。",
    ),
    "timeout": Text(
        "No complete reply came in time. Try again later, or raise --timeout.",
        "未能在限定时间内收到完整回复。请稍后再试，或调高 --timeout。",
    ),
    "deadline": Text(
        "The target used up its time. Raise --target-timeout, or try again later.",
        "该目标的时间已用完。请调高 --target-timeout，或稍后再试。",
    ),
    "budget": Text("The request did not fit the budget.", "该请求超出了预算。"),
    "cut": Text("The reply was cut short. Try again later.", "回复中途断开。请稍后再试。"),
    "malformed": Text(
        "The reply is not in the API's format. Check the URL and --api.",
        "回复不符合 API 格式。请检查 URL 和 --api。",
    ),
    "too_large": Text(
        "The reply passed the size limit. Check the URL.", "回复超过了大小上限。请检查 URL。"
    ),
}
_RETRYABLE = frozenset({"rate", "server", "connection", "timeout", "cut", "malformed"})
SAME_ON_EVERY_PROTOCOL = frozenset(
    {"connection", "proxy", "timeout", "deadline", "redirect", "too_large", "quota", "rate"}
)
_PLAIN_CAUSES = frozenset({"client", "region", "quota", "short", "thinking"})
_NO_SUCH_PATH = frozenset({"not_found", "html", "malformed"})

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
_BARE = re.compile(r"\W*(\w{1,16}\b\W*){0,6}(\(request.id.*)?", re.IGNORECASE)
"""An error too short to give a reason, such as "bad response status code 400"."""


class Fault(Exception):
    """One failed attempt. `detail` is the server's own text and may hold the key."""

    def __init__(self, kind: str, detail: str = "", wait: float | None = None) -> None:
        super().__init__(kind)
        self.kind = kind
        self.detail = detail
        self.wait = wait
        self.retryable = kind in _RETRYABLE

    @property
    def may_follow_answer(self) -> bool:
        """Whether the failure could depend on what the model answered."""
        return self.kind not in ("rate", "connection", "deadline", "proxy", "short")

    @property
    def may_suit_another_protocol(self) -> bool:
        return self.kind not in SAME_ON_EVERY_PROTOCOL


def most_telling(errors: Sequence[ApiError]) -> ApiError:
    """The error to show when several protocols failed. `errors` are in the order tried."""
    if any(error.kind == "model" for error in errors):
        errors = [e for e in errors if e.kind != "rejected" or not _BARE.fullmatch(e.detail)]
    return min(errors, key=lambda e: (e.kind not in _PLAIN_CAUSES, e.kind in _NO_SUCH_PATH))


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
