"""A mock endpoint, to pass to `serve` or to a client as its transport."""

from __future__ import annotations

import json
import random
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from urllib.parse import urlsplit

from .cache import PromptCache
from .calls import Call, Completion, Handler, Refusal
from .changes import Change, swap
from .replies import write_error, write_reply
from .requests import api_of, read_call

Response = tuple[int, dict[str, str], bytes]
_KEY_HEADERS = {"messages": "x-api-key", "gemini": "x-goog-api-key"}


def _as_json(body: bytes, status: int = 200) -> Response:
    return status, {"content-type": "application/json"}, body


class Relay:
    def __init__(
        self,
        models: Handler | Mapping[str, Handler],
        *changes: Change,
        key: str | None = None,
        apis: Collection[str] = ("chat", "responses", "messages", "gemini"),
        seed: int = 0,
        cache: bool = True,
        accounts: int = 1,
        sticky: bool = False,
        on_get: Callable[[str, Mapping[str, str]], Response | None] = lambda url, headers: None,
        on_exchange: Callable[[Call, Completion], object] = lambda call, reply: None,
    ) -> None:
        """One model under every name, or several by name. The first change is nearest the model.

        The prompt `cache` lies between the model and the changes. Each of the upstream's
        `accounts` has its own, and a `sticky` pool keeps a session on one account.
        `on_get` may answer a GET, given its URL and lower-case headers. `on_exchange` sees each
        call as it arrived, with the reply as it leaves.
        """
        named = models if isinstance(models, Mapping) else {"*": models}
        self._handlers = {name: swap(model)(model) for name, model in named.items()}
        self._cache = PromptCache(accounts, sticky) if cache else lambda model: model
        self.on_get, self.on_exchange = on_get, on_exchange
        self._names = [name for name in named if name != "*"] or [getattr(models, "name", "mock")]
        for change in changes:
            self._handlers = {name: change(inner) for name, inner in self._handlers.items()}
        self._key = key
        self._apis = apis
        self._seed = seed
        self._repeats: Counter[int] = Counter()
        self._lock = threading.Lock()
        self.requests = 0

    def _draws_for(self, body: bytes) -> random.Random:
        """Seeded by the request, so that the order in which threads arrive changes nothing."""
        name = zlib.crc32(body)
        with self._lock:
            self.requests += 1
            self._repeats[name] += 1
            return random.Random(f"{self._seed} {name} {self._repeats[name]}")

    def _check_key(self, api: str, headers: Mapping[str, str]) -> None:
        key = headers.get(_KEY_HEADERS.get(api, "api-key"))
        if key is None and api != "gemini":
            key = headers.get("authorization", "").removeprefix("Bearer ")
        if self._key is not None and key != self._key:
            raise Refusal(401, f"Incorrect API key provided: {key}", "invalid_api_key")

    def _list_models(self, path: str, headers: Mapping[str, str]) -> Response:
        api = "chat"
        if "/v1beta/" in path:
            api = "gemini"
        elif "anthropic-version" in headers:
            api = "messages"
        served = {*self._apis, *(["chat"] if "responses" in self._apis else [])}
        try:
            if api not in served or not path.endswith("/models"):
                raise Refusal(404, "no such path")
            self._check_key(api, headers)
        except Refusal as refusal:
            return _as_json(write_error(api, refusal), refusal.status)
        listed = {"data": [{"id": name} for name in self._names]}
        if api == "gemini":
            listed = {"models": [{"name": f"models/{name}"} for name in self._names]}
        return _as_json(json.dumps(listed).encode())

    def __call__(
        self, url: str, headers: Mapping[str, str], body: bytes, seconds: float = 0
    ) -> Response:
        path = urlsplit(url).path
        headers = {name.lower(): value for name, value in headers.items()}
        if not body:
            return self.on_get(url, headers) or self._list_models(path, headers)
        rng = self._draws_for(body)
        api = api_of(path)
        try:
            if api is None or api not in self._apis:
                raise Refusal(404, "no such path")
            self._check_key(api, headers)
            call = read_call(api, path, body, headers=headers, rng=rng, cache=self._cache)
            handler = self._handlers.get(call.model) or self._handlers.get("*")
            if handler is None:
                raise Refusal(404, f"The model {call.model} does not exist", "model_not_found")
            reply = handler(call)
        except Refusal as refusal:
            return _as_json(write_error(api, refusal), refusal.status)
        self.on_exchange(call, reply)
        stream = call.stream or reply.force_stream
        sent = {name.lower(): value for name, value in reply.headers.items()}
        sent["content-type"] = "text/event-stream" if stream else "application/json"
        return 200, sent, write_reply(api, reply, stream)
