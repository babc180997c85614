"""What a mock relay can do, honestly or not, beyond what `selftest` needs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count

from sothstan.mock.calls import Call, Completion, Handler, Refusal
from sothstan.mock.changes import Change, after, before, only, set_reply, swap


def set_request(**fields: object) -> Change:
    """Override parameters, or drop them by setting their defaults."""
    changed: Callable[..., Call] = replace
    return before(lambda call: changed(call, **fields))


def hide_usage() -> Change:
    return set_reply(input_tokens=None, output_tokens=None, thinking_tokens=0)


def by_character_class(text: str) -> int:
    """An estimate of the kind that gateways fall back on."""
    return len(re.findall(r"[A-Za-z]+|[0-9]+|[^\sA-Za-z0-9]", text)) * 6 // 5


def inject(prompt: str, replacing: bool = False) -> Change:
    """`{id}` in the prompt becomes a number of varying length."""

    def edit(call: Call) -> Call:
        ours = prompt.replace("{id}", str(call.rng.getrandbits(call.rng.randint(8, 40))))
        return replace(call, system=ours if replacing else f"{ours} {call.system}".strip())

    return before(edit)


def cache(key: Callable[[Call], object] = lambda call: call) -> Change:
    def wrap(inner: Handler) -> Handler:
        stored: dict[object, Completion] = {}
        return lambda call: stored.get(key(call)) or stored.setdefault(key(call), inner(call))

    return wrap


def semantic_cache() -> Change:
    return cache(lambda call: (call.system, call.prompt.rpartition("\n")[0] or call.prompt))


def truncate(words: int) -> Change:
    """Keep only the end of a long prompt."""
    return before(
        lambda call: replace(call, turns=tuple(" ".join(t.split(" ")[-words:]) for t in call.turns))
    )


def forge_juice(table: Mapping[str, int]) -> Change:
    """Answer every prompt that mentions juice from a table."""
    answer = after(lambda call, reply: replace(reply, text=str(table[call.effort or "medium"])))
    return only(lambda call: "Juice" in call.prompt, answer)


def thinking_in_tags() -> Change:
    def edit(call: Call, reply: Completion) -> Completion:
        return replace(reply, text=f"<think>{reply.thinking}</think>\n{reply.text}", thinking="")

    return after(edit)


def refuse(status: int, message: str, code: str = "invalid_request_error") -> Change:
    def handler(call: Call) -> Completion:
        raise Refusal(status, message, code)

    return swap(handler)


def wrap_errors() -> Change:
    def wrap(inner: Handler) -> Handler:
        def handler(call: Call) -> Completion:
            try:
                return replace(inner(call), headers={"X-Oneapi-Request-Id": "1"})
            except Refusal as refusal:
                message = f"upstream says: {refusal} (request id: {call.rng.getrandbits(60)})"
                raise Refusal(refusal.status, message, refusal.code) from None

        return handler

    return wrap


def after_requests(honest: int, change: Change) -> Change:
    def wrap(inner: Handler) -> Handler:
        served = count()
        return only(lambda call: next(served) >= honest, change)(inner)

    return wrap


def on_repeats(change: Change) -> Change:
    """Only for a long prompt that has come before, as a vendor's prompt cache would have it."""

    def wrap(inner: Handler) -> Handler:
        seen: Counter[str] = Counter()

        def repeated(call: Call) -> bool:
            seen[call.prompt] += 1
            return seen[call.prompt] > 1 and len(call.prompt) > 4000

        return only(repeated, change)(inner)

    return wrap


def alter_arguments(edit: Callable[[str], str]) -> Change:
    """Edit each string in a tool call, which then still fits its schema."""

    def altered(call: Call, reply: Completion) -> Completion:
        if reply.tool_call is None:
            return reply
        name, given = reply.tool_call
        if isinstance(given, str):
            return replace(reply, tool_call=(name, edit(given)))
        edited = {key: edit(v) if isinstance(v, str) else v for key, v in given.items()}
        return replace(reply, tool_call=(name, edited))

    return after(altered)


def alter_results(edit: Callable[[str], str]) -> Change:
    return before(
        lambda call: replace(call, uses=tuple(u._replace(result=edit(u.result)) for u in call.uses))
    )


def _filled(text: str, call: Call) -> str:
    """`{id}` in a text becomes a fresh number."""
    return text.replace("{id}", f"{call.rng.getrandbits(48):012x}0")


def notice(*texts: str) -> Change:
    """Answer with status 200, and one of these texts in place of the model's."""

    def edit(call: Call, reply: Completion) -> Completion:
        text = _filled(call.rng.choice(texts), call)
        return Completion(reply.id, reply.model, text, input_tokens=1, output_tokens=1)

    return after(edit)


def around(before: str = "", behind: str = "") -> Change:
    return after(
        lambda call, r: replace(r, text=_filled(before, call) + r.text + _filled(behind, call))
    )


def spill(musing: Callable[[Call], str]) -> Change:
    """Let thinking stand in the text, with nothing to mark it."""
    return after(lambda call, reply: replace(reply, text=f"{musing(call)}\n\n{reply.text}"))


def fail_if(holds: Callable[[Completion], bool], status: int) -> Change:
    """Refuse a request for what its answer holds, as a filter behind a gateway does."""

    def wrap(inner: Handler) -> Handler:
        def handler(call: Call) -> Completion:
            if holds(reply := inner(call)):
                raise Refusal(status, "the request could not be completed")
            return reply

        return handler

    return wrap


def wordy(filler: str = "which is what came to my mind before any other did today") -> Change:
    """A model that explains each of its choices, so that the cap cuts it short."""

    def wrap(inner: Handler) -> Handler:
        def handler(call: Call) -> Completion:
            reply = inner(replace(call, cap=None))
            if reply.text.count(", ") < 7:
                return inner(call)
            reasons = (filler.split()[: call.rng.randint(5, 12)] for _ in range(8))
            lines = (" ".join([item, *next(reasons)]) for item in reply.text.split(", ")[:8])
            words = "\n".join(f"{n}. {line} ." for n, line in enumerate(lines, 1)).split(" ")
            kept = words[: call.cap]
            text, capped = " ".join(kept), len(kept) < len(words)
            return replace(reply, text=text, output_tokens=len(kept), capped=capped)

        return handler

    return wrap
