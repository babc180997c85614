"""The first requests: finding a protocol, a cap and a thinking setting that get an answer."""

from __future__ import annotations

from dataclasses import replace

from ..errors import ApiError
from ..http import ApiClient
from ..types import Observation, Request, Shape
from ..wire import dialects
from ..wire.faults import ADVICE
from .options import Options
from .session import eaten_by_thinking, raise_headroom

# No other protocol will fare better.
_FINAL = frozenset({"connection", "timeout", "deadline", "redirect", "too_large", "quota", "rate"})
# The client does not retry these, yet one bad channel in a pool can cause them.
_MAYBE_STRAY = frozenset({"auth", "model", "rejected", "not_found", "quota", "filtered", "empty"})
_TRIES = 3


def _answered(client: ApiClient, request: Request, tries: int) -> Observation:
    """An answer, or a reply whose cap went on thinking."""
    while True:
        tries -= 1
        try:
            observation = client.observe(request)
            if observation.answer or eaten_by_thinking(observation):
                return observation
            kind = "filtered" if observation.finish == "filter" else "empty"
            raise ApiError(ADVICE[kind], kind)
        except ApiError as error:
            if not tries or error.kind not in _MAYBE_STRAY or (error.status or 0) >= 500:
                raise


def _find_protocol(
    client: ApiClient, request: Request, options: Options, wanted: Shape | None
) -> Observation:
    apis = [options.api]
    if options.api == "auto":
        apis = dialects.apis_to_try(
            client.model, wanted.api if wanted else None, client.endpoint.pasted_api
        )
    errors: list[ApiError] = []
    for api in apis:
        shape = dialects.first_shape(api, client.model)
        if wanted:
            shape = (
                wanted
                if api == wanted.api
                else replace(shape, effort=wanted.effort, headroom=wanted.headroom)
            )
        client.shape = shape if options.stream is None else replace(shape, stream=options.stream)
        try:
            return _answered(client, request, _TRIES if api == apis[-1] else _TRIES - 1)
        except ApiError as error:
            if error.kind in _FINAL:
                raise
            errors.append(error)
    # "No such path" on one protocol says less than whatever another one answered.
    raise min(reversed(errors), key=lambda error: error.kind in ("not_found", "html"))


def _quieten(client: ApiClient, request: Request) -> Observation:
    """Settle on the least thinking that the model allows."""
    accepted = []
    for effort in dialects.quieter_efforts(client.shape.api):
        client.shape = replace(client.shape, effort=effort)
        try:
            observation = client.observe(request)
        except ApiError as error:
            if error.kind != "rejected":
                raise
            continue
        if "effort" not in observation.dropped:
            if observation.answer and not observation.thought:
                return observation
            accepted.append(effort)
    # A switch that left the thinking on was ignored, but a low tier still does less of it.
    client.shape = replace(
        client.shape, effort=next((e for e in accepted if e in ("minimal", "low")), None)
    )
    return _answered(client, request, _TRIES)


def open_endpoint(
    client: ApiClient, request: Request, options: Options, wanted: Shape | None = None
) -> Observation:
    """Set `client.shape`, keeping to the `wanted` one where the endpoint allows it."""
    observation = _find_protocol(client, request, options, wanted)
    if wanted is None and (observation.thought or observation.answer is None):
        observation = _quieten(client, request)
    if observation.thought and not client.shape.headroom:
        raise_headroom(client, observation)
    while observation.answer is None:
        if not raise_headroom(client, observation):
            raise ApiError(ADVICE["thinking"], "thinking")
        observation = _answered(client, request, _TRIES)
    return observation
