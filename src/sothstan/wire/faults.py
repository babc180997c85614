"""Why a request failed, whether to try it again, and what the user can do about it."""

from __future__ import annotations

import re
from collections.abc import Sequence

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


def most_telling(errors: Sequence[ApiError]) -> ApiError:
    """The error to show when several protocols failed. `errors` are in the order tried."""
    if any(error.kind == "model" for error in errors):
        errors = [e for e in errors if e.kind != "rejected" or not _BARE.fullmatch(e.detail)]
    return min(errors, key=lambda e: (e.kind not in _PLAIN_CAUSES, e.kind in _NO_SUCH_PATH))
