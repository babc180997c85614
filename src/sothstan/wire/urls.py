"""From the address a user typed to the URL of a request."""

from __future__ import annotations

import hashlib
import ipaddress
import re
from dataclasses import dataclass, field
from itertools import pairwise
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from ..errors import UsageError

_ENDINGS = {
    "chat": re.compile(r"/chat/completions$"),
    "responses": re.compile(r"/responses$"),
    "messages": re.compile(r"/messages$"),
    "gemini": re.compile(r"/models/.+:(stream)?[gG]enerateContent$"),
}
# Other hosts under azure.com, such as cloudapp.azure.com, are anyone's machines.
_AZURE_HOSTS = re.compile(
    r"\.((openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)|api\.cognitive\.microsoft\.com)$"
)
# `ipaddress` also calls ranges private that lead out of the local network.
_PRIVATE = [
    ipaddress.ip_network(each)
    for each in "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 169.254.0.0/16 fc00::/7 fe80::/10".split()
]
_AZURE_VERSION = "2024-10-21"
_TOKEN = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}|[0-9a-f]{12}|[a-z0-9]{20}|(?=([a-z]*[0-9]){3})[a-z0-9]{16}"
    r"|^(sk|tok|token|key|secret)[-_=:].{10}",
    re.IGNORECASE,
)
_BEFORE_A_NAME = ("deployments", "models")
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")


def _is_token(segment: str) -> bool:
    """Whether a segment of a path looks like a credential, and not like words or a version."""
    text = re.sub(r"^hidden-[0-9a-f]{6}$", "", unquote(segment))
    changes = len(_CHANGE_OF_KIND.findall(text))
    jumbled = changes >= (3 if re.search(r"[A-Za-z0-9]{8}", text) else 6)
    return bool(_TOKEN.search(text)) or (jumbled and len(text) >= 10)


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _is_private(host: str) -> bool:
    try:
        return any(ipaddress.ip_address(host) in network for network in _PRIVATE)
    except ValueError:
        return False


@dataclass(frozen=True)
class Endpoint:
    scheme: str
    host: str
    """With its port, if one was given."""
    path: str
    api_version: str | None
    pasted_api: str | None
    """The protocol whose full path was pasted."""
    local: bool
    azure: bool
    exposed: bool
    """Whether what is sent leaves the local network unencrypted."""
    query: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Parameters for every URL, from a client's settings. A typed address may hold none."""

    @classmethod
    def parse(cls, address: str) -> Endpoint:
        """No message repeats the address: it may hold a key."""
        address = address.strip()
        try:
            parts = urlsplit(address if "://" in address else f"//{address}")
            name = (parts.hostname or "").encode("idna").decode()
            port = f":{parts.port}" if parts.port else ""
            path = quote(parts.path, safe="/%:@").rstrip("/")
        except ValueError:
            parts, name, port, path = urlsplit(""), "", "", ""
        # A single word with no scheme is more likely a misplaced key than a host.
        plausible = parts.scheme or port or "." in name or _is_local(name)
        if parts.scheme not in ("", "http", "https") or not (
            plausible and re.fullmatch(r"[\w.:-]+", name)
        ):
            raise UsageError(
                "The URL is not valid. It should look like https://relay.example/v1.",
                "URL 无效。它应当形如 https://relay.example/v1。",
            )
        query = dict(parse_qsl(parts.query))
        if "@" in parts.netloc or query.keys() - {"api-version", "alt"}:
            raise UsageError(
                "The URL holds a login or a query, which would end up in reports. Remove it, "
                "and give the key with --api-key-env.",
                "URL 中含有登录信息或查询参数，它们会被写进报告。请去掉，"
                "并用 --api-key-env 提供密钥。",
            )
        pasted = next((api for api, ending in _ENDINGS.items() if ending.search(path)), None)
        return cls(
            scheme=parts.scheme or ("http" if _is_local(name) else "https"),
            host=(f"[{name}]" if ":" in name else name) + port,
            path=_ENDINGS[pasted].sub("", path) if pasted else path,
            api_version=query.get("api-version"),
            pasted_api=pasted,
            local=_is_local(name),
            azure=bool(_AZURE_HOSTS.search(name)) or "/openai/deployments/" in path,
            exposed=parts.scheme == "http" and not (_is_local(name) or _is_private(name)),
        )

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def path_secrets(self) -> list[str]:
        """The segments of the path that look like credentials, as some relays issue them."""
        pairs = pairwise(self.path.split("/"))
        return [it for before, it in pairs if before not in _BEFORE_A_NAME and _is_token(it)]

    @property
    def shown(self) -> str:
        """The address for pages and files. A short hash keeps two hidden tokens apart."""
        hidden = {
            secret: "hidden-" + hashlib.sha256(secret.encode()).hexdigest()[:6]
            for secret in self.path_secrets
        }
        path = "/".join(hidden.get(segment, segment) for segment in self.path.split("/"))
        return self.origin + (path or "/v1")

    @property
    def likely_api(self) -> str | None:
        """The protocol that the address points to."""
        if self.pasted_api:
            return self.pasted_api
        if re.search(r"/(anthropic|claude)(/v1)?$", self.path):
            return "messages"
        return "gemini" if self.path.endswith("/v1beta") else None

    def _base(self, api: str) -> str:
        if api == self.pasted_api:
            return self.path
        if api == "gemini":
            return re.sub(r"(/v1|/v1beta(/openai)?)?$", "", self.path, count=1) + "/v1beta"
        if not self.path:
            return "/openai/v1" if self.azure else "/v1"
        # Anthropic's clients add /v1 themselves, so vendors publish such bases without it.
        if api == "messages" and not re.search(r"/v\d+$", self.path):
            return self.path + "/v1"
        return self.path

    def url(self, api: str, ending: str) -> str:
        url = self.origin + self._base(api) + ending
        version = self.api_version or ("/openai/deployments/" in self.path and _AZURE_VERSION)
        query = ({"api-version": version} if version else {}) | dict(self.query)
        return url + ("&" if "?" in url else "?") + urlencode(query) if query else url

    def sign(self, headers: dict[str, str]) -> dict[str, str]:
        """Azure takes the key in a header of its own."""
        if self.azure and "Authorization" in headers:
            signed = {**headers, "api-key": headers["Authorization"].removeprefix("Bearer ")}
            return {name: value for name, value in signed.items() if name != "Authorization"}
        return headers
