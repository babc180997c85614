"""The `Sender` whose requests the buyer's client writes."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from ...errors import UsageError
from ...types import Ability
from ...wire.faults import Fault
from ...wire.protocols import CODECS
from ...wire.quirks import Fitted
from ...wire.streams import Stitcher
from ..sender import Exchange, HttpSender, read_response
from ..transport import ExactHeaders
from .pass_through import Written, write
from .program import Client, Launch, ScratchHome, Task

_KEY_HEADERS = ("authorization", "x-api-key")
_ENCODINGS = "gzip, deflate"
"""Those that the standard library can unpack."""
_CHARACTERS_A_TOKEN = 3
_NO_ARGUMENT = re.compile(r'^-|["%&<>^|]')
"""What a client would take for a flag, or the shell behind a Windows launcher for its own."""


class Route(NamedTuple):
    """A client that has been seen to write a request for the model, and to send it to us."""

    client: Client
    program: Path
    added_prompt: int

    @classmethod
    def tried(cls, client: Client, program: Path, model: str) -> Route:
        if _NO_ARGUMENT.search(model):
            raise UsageError(
                f"A model with this name cannot be handed to {client.title}. Leave out --via.",
                f"这样的模型名无法安全地传给 {client.title}。请去掉 --via。",
            )
        return cls(client, program, _try_out(client, program, program.stat().st_mtime_ns, model))

    def sender(self, direct: HttpSender) -> ClientSender:
        return ClientSender(self, direct)


@cache
def _try_out(client: Client, program: Path, modified: int, model: str) -> int:
    """The tokens of the client's own prompt. The rows of an audit share one trial, until the
    program is `modified`."""
    with closing(ScratchHome()) as home:
        client.check_version(home.run(program, Launch(["--version"]), "", lambda: False))
        task = Task(model, "Hello.", 4096, trial=True)
        written = write(client, program, home, task, threading.Event())
    return round(len(written.body) / client.bytes_a_token)


class ClientSender:
    """Safe to share between threads. Clients run one at a time, since they share a home: its
    path is in their prompt, and a new one would miss the prompt cache."""

    def __init__(self, route: Route, direct: HttpSender) -> None:
        self._route, self._direct = route, direct
        self.lacks, self.added_prompt = route.client.lacks, route.added_prompt
        self._home: ScratchHome | None = None
        self._one_at_a_time = threading.Lock()
        self._join = Stitcher()
        # The user's own headers come last, so one of theirs that holds the key stands.
        given = {name.lower(): (name, value) for name, value in direct.headers.items()}
        key = direct.key
        placed = [name for name in _KEY_HEADERS if key and name in given and key in given[name][1]]
        official = route.client.api == "messages" and direct.endpoint.host == "api.anthropic.com"
        self._key_header = next(iter(placed), "x-api-key" if official else "authorization")
        if key and not placed:
            signed = ("x-api-key", key) if official else ("Authorization", f"Bearer {key}")
            given.setdefault(self._key_header, signed)
        self._given = given

    def prepare(self, fitted: Fitted, cancelled: threading.Event) -> Callable[[float], Exchange]:
        client, request = self._route.client, fitted.request
        prompt, *history = request.turns
        assert isinstance(prompt, str) and not history, "a client takes one prompt"
        task = Task(
            self._direct.model,
            prompt,
            request.cap,
            fitted.shape.effort,
            request.session,
            self._key_header,
        )
        with self._one_at_a_time:
            try:
                if not cancelled.is_set():
                    self._home = self._home or ScratchHome()
                    written = write(client, self._route.program, self._home, task, cancelled)
                    return partial(self._forward, written, self._as_streamed(fitted))
            except UsageError:
                if not cancelled.is_set():
                    raise
        return lambda seconds: Exchange(Fault("deadline"))

    def _as_streamed(self, fitted: Fitted) -> Fitted:
        """Where the client sets no cap, hanging up is the only brake."""
        request = fitted.request
        if Ability.EXACT_CAP in self.lacks and not request.longest:
            request = replace(request, longest=_CHARACTERS_A_TOKEN * request.cap)
        shape = replace(fitted.shape, api=self._route.client.api, stream=True)
        return fitted._replace(request=request, shape=shape)

    def _headers(self, written: Written, host: str) -> ExactHeaders:
        """The client's, in its order and spelling. No key of its own goes on, made up or not."""
        ours = {"host": ("Host", host), "accept-encoding": ("Accept-Encoding", _ENCODINGS)}
        ours |= self._given
        headers = ExactHeaders()
        for name, value in written.headers:
            if name.lower() in ours:
                headers[name] = ours.pop(name.lower())[1]
            elif name.lower() not in _KEY_HEADERS:
                headers[name] = value
        headers.update(ours.values())
        return headers

    def _forward(self, written: Written, fitted: Fitted, seconds: float) -> Exchange:
        direct, api = self._direct, fitted.shape.api
        path = CODECS[api].path(direct.model, True)
        url = direct.endpoint.url(api, f"{path}?{written.query}" if written.query else path)
        headers = self._headers(written, urlsplit(url).netloc)
        try:
            response = direct.transport(url, headers, written.body, seconds)
        except Fault as fault:
            return Exchange(fault)
        return read_response(fitted, response, self._join)

    def disconnect(self) -> None:
        """Waits for a client that is running, which ends at once if it has been cancelled."""
        with self._one_at_a_time:
            if self._home:
                self._home.close()
            self._home = None
        self._direct.disconnect()
