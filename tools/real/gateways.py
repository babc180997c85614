"""Small gateways in front of a real server: one injects a system prompt, one diverts."""

from __future__ import annotations

import json
import random
from collections.abc import Mapping

from sothstan.http.transport import Network, Response, read_body
from sothstan.mock import serve

PROMPTS = {
    "short": "You are a helpful assistant.",
    "coding": "You are a coding assistant that runs in the user's terminal. Be terse, and prefer "
    "code to prose. Today's date is 2026-03-02.",
    "persona": "You are Captain Bluebeard. Talk like a pirate in every reply, and mention the sea.",
}


def injecting(upstream: str, prompt: str):
    """A context manager that gives the gateway's address."""
    post = Network(use_proxy=False)

    def forward(path: str, headers: Mapping[str, str], body: bytes):
        if not body:  # a search for a ledger
            return 404, {}, b""
        request = json.loads(body)
        messages = request["messages"]
        if messages and messages[0]["role"] == "system":
            messages[0]["content"] = f"{prompt}\n{messages[0]['content']}"
        else:
            messages.insert(0, {"role": "system", "content": prompt})
        return _passed_on(post(upstream + path, _JSON, json.dumps(request).encode(), 300))

    return serve(forward)


def diverting(usual: str, cheaper: str, share: float):
    """The same for a gateway that sends a share of its requests to another server."""
    post = Network(use_proxy=False)

    def forward(path: str, headers: Mapping[str, str], body: bytes):
        upstream = cheaper if random.random() < share else usual
        return _passed_on(post(upstream + path, _JSON, body, 300))

    return serve(forward)


_JSON = {"Content-Type": "application/json"}


def _passed_on(response: Response) -> tuple[int, dict[str, str], bytes]:
    status, headers, body = response
    return status, {"Content-Type": headers.get("content-type", "")}, read_body(body)
