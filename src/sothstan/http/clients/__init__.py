"""`--via`: the buyer's own coding client writes each request, and we send it.

The client is run against a loopback server, which takes its request and gives it a fixed reply.
Only when the client has ended does the request go to the relay. So the client sees neither the
key nor anything that the relay says, and has no command of the relay's to run.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from .program import Client
    from .sender import Route

CLIENTS = ("claude-code", "codex")


def load(name: str) -> Client:
    """`name` is one of `CLIENTS`. A run that uses no client imports none of this package."""
    client: Client = import_module(f".{name.replace('-', '_')}", __name__).CLIENT
    return client


def route_through(name: str, program: str | PathLike[str] | None, model: str) -> Route:
    """Runs the client once, and sends nothing. Raises `UsageError` if it cannot be used."""
    from .sender import Route

    client = load(name)
    return Route.tried(client, client.find(program), model)
