"""What a relay can do between a buyer and a model, honestly or not. Each wraps a handler."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from .calls import Call, Completion, Handler
from .models import Model

Change = Callable[[Handler], Handler]
When = Callable[[Call], bool]


def before(edit: Callable[[Call], Call]) -> Change:
    return lambda inner: lambda call: inner(edit(call))


def after(edit: Callable[[Call, Completion], Completion]) -> Change:
    return lambda inner: lambda call: edit(call, inner(call))


def only(when: When, change: Change) -> Change:
    def wrap(inner: Handler) -> Handler:
        changed = change(inner)
        return lambda call: changed(call) if when(call) else inner(call)

    return wrap


def sometimes(share: float, change: Change) -> Change:
    return only(lambda call: call.rng.random() < share, change)


def swap(substitute: Handler) -> Change:
    return lambda inner: lambda call: call.cache(substitute)(call)


def mix(substitute: Handler, share: float) -> Change:
    return sometimes(share, swap(substitute))


def set_reply(**fields: object) -> Change:
    changed: Callable[..., Completion] = replace
    return after(lambda call, reply: changed(reply, **fields))


def pad(tokens: int) -> Change:
    return after(
        lambda call, r: replace(r, input_tokens=r.input_tokens and r.input_tokens + tokens)
    )


def mark_up(factor: float, output_factor: float | None = None) -> Change:
    def times(count: int | None, by: float) -> int | None:
        return count and round(count * by)

    return after(
        lambda call, reply: replace(
            reply,
            input_tokens=times(reply.input_tokens, factor),
            cache_reads=times(reply.cache_reads, factor),
            cache_writes=times(reply.cache_writes, factor),
            output_tokens=times(reply.output_tokens, output_factor or factor),
        )
    )


def recount(count: Callable[[str], int], per_message: int = 3) -> Change:
    """Report the gateway's own count of what the buyer sent."""

    def edit(call: Call, reply: Completion) -> Completion:
        messages = [*filter(None, [call.system]), *call.turns]
        total = sum(count(message) + per_message for message in messages) + 3
        return replace(reply, input_tokens=total, output_tokens=count(reply.text))

    return after(edit)


def forge_usage(model: Model) -> Change:
    return recount(model.count, model.template)


def rewrite(replacements: Mapping[str, str]) -> Change:
    return after(lambda call, reply: replace(reply, text=replacements.get(reply.text, reply.text)))
