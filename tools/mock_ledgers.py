"""Gateways that charge for a mock relay's requests, and show a key what their originals do.

Each is written from its original's source (see docs/ledgers.md), and shares no code with the
readers. An instance is a transport: `NewApi(lambda meter: Relay(CORAL, meter), terms)`.
"""

from __future__ import annotations

import json
import math
import random
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from sothstan.http import clock
from sothstan.mock import Call, Completion, Relay
from sothstan.mock.changes import Change

QUOTA = 500_000
"""What the one-api family calls a dollar."""
EXCHANGE_RATE = 7.3


class Tokens(NamedTuple):
    fresh: int = 0
    read: int = 0
    written: int = 0
    output: int = 0


@dataclass(frozen=True)
class Terms:
    model: str
    rates: tuple[float, float, float, float]
    """The base prices of a million `Tokens`, in that order."""
    group: float = 0.3
    """The multiplier that the site publishes."""
    per_call: float = 0.0
    """A base price for each request, in place of `rates`."""
    factor: float = 1.0
    """Multiplies every charge, unpublished."""
    shows_factor: str = "charge"
    """Where new-api shows the factor: the log's `charge`, `ratio` or `tokens`, or the `total`."""
    keeps_holds: bool = False
    """The money that was held for a request that fails is not given back."""
    delay: float = 0.0
    """Seconds before a total shows a charge."""
    busy: float = 0.0
    """The chance that someone else uses the key, with each request and each reading."""
    display: str = "USD"
    has_log: bool = True
    upstream: str = ""


@dataclass
class Line:
    id: str
    tokens: Tokens
    base: float
    charged: float
    at: float = field(default_factory=lambda: clock.now())


class Gateway:
    id_header = "x-request-id"

    def __init__(self, relay: Callable[[Change], Relay], terms: Terms, seed: int = 0) -> None:
        """`relay` is given the change that meters it, which must come last."""
        self.terms, self.relay = terms, relay(self._meter)
        self.lines = [Line("other-before", Tokens(9000, 0, 0, 700), 41.0, 12.345678, -math.inf)]
        self.kept: list[tuple[float, float]] = []
        """When money was kept for a failure, and how much."""
        self.pages: Counter[str] = Counter()
        self.signed_pages: Counter[str] = Counter()
        self._rng, self._lock, self._now = random.Random(seed), threading.Lock(), threading.local()

    def base(self, tokens: Tokens) -> float:
        priced = zip(tokens, self.terms.rates, strict=True)
        return self.terms.per_call or sum(count * rate for count, rate in priced) / 1e6

    def rounded(self, dollars: float) -> float:
        return round(dollars, 10)

    def charge(self, tokens: Tokens) -> float:
        return self.rounded(self.base(tokens) * self.terms.group * self.terms.factor)

    def hold(self, call: Call) -> float:
        return 0.0

    def stated(self, reply: Completion, call: Call, line: Line) -> Completion:
        return reply

    def page(self, path: str, signed: bool) -> object:
        """A body, a status, or `None` for 404."""
        raise NotImplementedError

    def shown(self) -> list[Line]:
        return [line for line in self.lines if line.at <= clock.now() - self.terms.delay]

    def total(self) -> float:
        kept = (amount for at, amount in self.kept if at <= clock.now() - self.terms.delay)
        return sum(line.charged for line in self.shown()) + sum(kept)

    def _book(self, name: str, tokens: Tokens) -> Line:
        self.lines.append(line := Line(name, tokens, self.base(tokens), self.charge(tokens)))
        return line

    def _meter(self, inner):
        def handle(call: Call) -> Completion:
            self._now.held = self.hold(call)
            reply = inner(call)
            read, written = reply.cache_reads or 0, reply.cache_writes or 0
            fresh = (reply.input_tokens or 0) - read - written
            line = self._book(self._now.id, Tokens(fresh, read, written, reply.output_tokens or 0))
            return self.stated(reply, call, line)

        return handle

    def __call__(self, url, headers, body, seconds=0):
        path = unquote(urlsplit(url).path)
        with self._lock:
            self._now.id, self._now.held = f"{self._rng.getrandbits(96):024x}", 0.0
            if self._rng.random() < self.terms.busy:
                size = round(10 ** self._rng.uniform(1.5, 4.5))
                self._book(f"other-{self._now.id}", Tokens(size, 0, 0, self._rng.randint(5, 900)))
        if not body and not path.endswith("/models"):
            signed = "authorization" in map(str.lower, headers)
            self.pages[path] += 1
            self.signed_pages[path] += signed
            found = self.page(path, signed) or 404
            status, found = (found, {"error": "no"}) if isinstance(found, int) else (200, found)
            return status, {"content-type": "application/json"}, json.dumps(found).encode()
        status, sent, content = self.relay(url, headers, body)
        if status >= 400 and self.terms.keeps_holds:
            self.kept.append((clock.now(), self._now.held))
        return status, {**sent, self.id_header: self._now.id}, content


class OneApi(Gateway):
    id_header = "x-oneapi-request-id"

    def base(self, tokens: Tokens) -> float:
        return super().base(Tokens(sum(tokens[:3]), output=tokens.output))

    def rounded(self, dollars: float) -> float:
        return math.ceil(round(dollars * QUOTA, 6)) / QUOTA

    def hold(self, call: Call) -> float:
        tokens = Tokens(500 + len("".join(call.turns)) // 4 + (call.cap or 0))
        return self.rounded(self.base(tokens) * self.terms.group)

    def settings(self) -> dict:
        return {"display_in_currency": self.terms.display != "TOKENS"}

    def page(self, path, signed):
        if path == "/api/status":
            return {"success": True, "data": {"quota_per_unit": QUOTA, **self.settings()}}
        if path == "/v1/dashboard/billing/usage":
            unit = {"USD": 1, "CNY": EXCHANGE_RATE, "TOKENS": QUOTA}[self.terms.display]
            return {"object": "list", "total_usage": self.total() * unit * 100} if signed else 401
        return None


class OneHub(OneApi):
    base = Gateway.base

    def page(self, path, signed):
        fresh, read, written, output = self.terms.rates
        if path == "/api/prices":
            extra = {"cached_tokens": read / fresh, "cached_read_tokens": read / fresh}
            row = {"model": self.terms.model, "type": "tokens", "input": fresh / 2}
            row |= {
                "output": output / 2,
                "extra_ratios": extra | {"cached_write_tokens": written / fresh},
            }
            if self.terms.per_call:
                row |= {"type": "times", "input": self.terms.per_call * QUOTA / 1000}
            return {"success": True, "data": [row]}
        if path == "/api/user_group_map":
            return {"success": True, "data": {"default": {"ratio": self.terms.group}}}
        return super().page(path, signed)


class NewApi(OneApi):
    base = Gateway.base

    def rounded(self, dollars: float) -> float:
        return max(1, math.floor(dollars * QUOTA + 0.5)) / QUOTA

    def settings(self) -> dict:
        shown = self.terms.display
        return {"quota_display_type": shown, "usd_exchange_rate": EXCHANGE_RATE, "price": 7.3}

    def _ratios(self) -> dict:
        fresh, read, _, output = self.terms.rates
        ratios = {"model_ratio": fresh / 2, "completion_ratio": output / fresh}
        return ratios | {"cache_ratio": read / fresh, "model_price": self.terms.per_call or -1}

    def _logged(self, line: Line) -> dict:
        terms, tokens, charged = self.terms, line.tokens, line.charged
        other = self._ratios() | {"group_ratio": terms.group, "user_group_ratio": -1}
        if terms.shows_factor == "ratio":
            other["group_ratio"] *= terms.factor
        elif terms.shows_factor == "tokens":
            tokens = Tokens(*(round(count * terms.factor) for count in tokens))
        elif terms.shows_factor == "total":
            charged = self.rounded(line.base * terms.group)
        other["cache_tokens"], prompt = tokens.read, sum(tokens[:3])
        if "claude" in terms.model:
            other["usage_semantic"], prompt = "anthropic", tokens.fresh
        if tokens.written:
            other["cache_creation_tokens"] = tokens.written
            other["cache_creation_ratio"] = terms.rates[2] / terms.rates[0]
        if terms.upstream:
            other |= {"is_model_mapped": True, "upstream_model_name": terms.upstream}
        return {
            "request_id": line.id,
            "type": 2,
            "quota": round(charged * QUOTA),
            "prompt_tokens": prompt,
            "completion_tokens": tokens.output,
            "model_name": terms.model,
            "group": "default",
            "other": json.dumps(other),
        }

    def page(self, path, signed):
        terms = self.terms
        if path == "/api/pricing":
            row = self._ratios() | {
                "model_name": terms.model,
                "quota_type": int(terms.per_call > 0),
            }
            row["create_cache_ratio"] = terms.rates[2] / terms.rates[0]
            return {"success": True, "data": [row], "group_ratio": {"default": terms.group}}
        if path == "/api/log/token" and signed and terms.has_log:
            return {"success": True, "data": [self._logged(e) for e in self.lines[::-1][:1000]]}
        return super().page(path, signed)


class Sub2Api(Gateway):
    def page(self, path, signed):
        if path not in ("/v1/usage", "/v1/sub2api/billing"):
            return None
        if not signed:
            return 401
        if path == "/v1/sub2api/billing":
            names = ("group", "resolved", "effective")
            return {f"{name}_rate_multiplier": self.terms.group for name in names}
        lines = self.shown()
        total = {"requests": len(lines), "total_tokens": sum(sum(e.tokens) for e in lines)}
        total |= {"cost": sum(e.base for e in lines), "actual_cost": self.total()}
        return {"mode": "unrestricted", "remaining": 987.654321, "usage": {"total": total}}


class RelayService(Gateway):
    id_header = "request-id"

    def rounded(self, dollars: float) -> float:
        return round(dollars, 6)

    def page(self, path, signed):
        if path == "/apiStats/service-rates":
            rates = dict.fromkeys(("claude", "codex", "gemini"), self.terms.group)
            return {"success": True, "data": {"baseService": "claude", "rates": rates}}
        if path != "/api/v1/usage" or not signed:
            return None
        names = ("inputTokens", "cacheReadTokens", "cacheCreateTokens", "outputTokens")
        records = [
            {"requestId": e.id[:9], "cost": e.charged, "realCost": round(e.base, 6)}
            | dict(zip(names, e.tokens, strict=True))
            for e in self.lines[::-1][:20]
        ]
        return {"usage": {"total": {"requests": len(self.lines)}, "recentRecords": records}}


class LiteLlm(Gateway):
    id_header = "x-litellm-call-id"

    def stated(self, reply, call, line):
        cost = {} if call.stream else {"x-litellm-response-cost": str(line.charged)}
        return replace(reply, headers={**reply.headers, **cost})

    def page(self, path, signed):
        if not signed:
            return 401
        if path == "/model_group/info":
            fresh, _, _, output = (rate * self.terms.group / 1e6 for rate in self.terms.rates)
            row = {"input_cost_per_token": fresh, "output_cost_per_token": output}
            return {"data": [{"model_group": self.terms.model, **row}]}
        return {"info": {"spend": self.total()}} if path == "/key/info" else None


class OpenRouter(Gateway):
    def stated(self, reply, call, line):
        return replace(reply, extra_usage={"cost": line.charged})

    def page(self, path, signed):
        if path == f"/api/v1/models/{self.terms.model}/endpoints":
            names = ("prompt", "input_cache_read", "input_cache_write", "completion")
            rates = (f"{rate * self.terms.group / 1e6:.15f}" for rate in self.terms.rates)
            return {"data": {"endpoints": [{"pricing": dict(zip(names, rates, strict=True))}]}}
        if path == "/api/v1/key":
            return {"data": {"usage": self.total(), "limit_remaining": None}} if signed else 401
        return None


GATEWAYS: dict[str, type[Gateway]] = {
    "new-api": NewApi,
    "one-api": OneApi,
    "one-hub": OneHub,
    "sub2api": Sub2Api,
    "claude-relay-service": RelayService,
    "LiteLLM": LiteLlm,
    "OpenRouter": OpenRouter,
}
