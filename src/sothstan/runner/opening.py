"""The first requests: finding a protocol, a cap and a thinking setting that get an answer."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import chain

from ..errors import ApiError
from ..http.client import ApiClient
from ..types import Observation, Request, Shape
from ..wire import dialects
from ..wire.faults import ADVICE, SAME_ON_EVERY_PROTOCOL, most_telling
from ..wire.quirks import FIRST_HEADROOM
from .options import Options
from .session import eaten_by_thinking, raise_headroom

# The client does not retry these, yet one bad channel in a pool can cause them.
_MAYBE_STRAY = frozenset(
    {"auth", "model", "rejected", "not_found", "quota", "filtered", "empty", "region"}
)
# What an endpoint may say on a path that it does not serve.
_MAYBE_WRONG_PATH = frozenset({"auth", "model", "rejected", "not_found", "html", "blocked"})
_TRIES = 3
# A model that decides for itself when to think does not think on every reply.
_QUIET_REPLIES = 3
_QUIET_FOR_BASELINE = 8
_BUDGET_A_REPLY = 12
"""At most one in this many of the remaining requests goes on confirming that thinking is off."""


def _answered(
    client: ApiClient, request: Request, tries: int, retries: int | None = None
) -> Observation:
    """An answer, or a reply whose cap went on thinking."""
    while True:
        tries -= 1
        try:
            observation = client.observe(request, retries)
            if observation.answer or eaten_by_thinking(observation):
                return observation
            kind = "filtered" if observation.finish == "filter" else "empty"
            raise ApiError(ADVICE[kind], kind)
        except ApiError as error:
            if not tries or error.kind not in _MAYBE_STRAY or (error.status or 0) >= 500:
                raise


def _answered_with_any_effort(
    client: ApiClient, request: Request, tries: int, retries: int | None = None
) -> Observation:
    """A gateway may refuse the baseline's thinking switch in words that do not name it."""
    try:
        return _answered(client, request, tries, retries)
    except ApiError as error:
        if client.shape.effort and retries != 0 and error.kind in ("server", "rejected"):
            client.shape = replace(client.shape, effort=None)
            with suppress(ApiError):
                return _answered(client, request, 1, retries=0)
        raise


def _shape_for(api: str, model: str, options: Options, wanted: Shape | None) -> Shape:
    shape = dialects.first_shape(api, model)
    if wanted and api == wanted.api:
        shape = wanted
    elif wanted:
        shape = replace(shape, effort=wanted.effort, headroom=wanted.headroom)
    return shape if options.stream is None else replace(shape, stream=options.stream)


def _wrong_path(error: ApiError) -> bool:
    return error.kind in _MAYBE_WRONG_PATH or (error.status or 0) >= 500


def _find_protocol(
    client: ApiClient, request: Request, options: Options, wanted: Shape | None
) -> Observation:
    errors: dict[str, ApiError] = {}

    def tried(api: str, tries: int, retries: int | None = None) -> Observation | None:
        client.shape = _shape_for(api, client.model, options, wanted)
        try:
            return _answered_with_any_effort(client, request, tries, retries)
        except ApiError as error:
            if error.kind in SAME_ON_EVERY_PROTOCOL:
                raise
            errors.setdefault(api, error)
            return None

    if options.api != "auto":
        client.shape = _shape_for(options.api, client.model, options, wanted)
        return _answered_with_any_effort(client, request, _TRIES)
    likely = wanted.api if wanted else None, client.endpoint.likely_api
    for api in dialects.apis_to_try(client.model, *likely):
        if observation := tried(api, _TRIES - 1):
            return observation
    if all(map(_wrong_path, errors.values())) and most_telling([*errors.values()]).kind != "client":
        for api in dialects.other_apis(client.model, errors["chat"].kind):
            if api not in errors and (observation := tried(api, 1, retries=0)):
                return observation
    error = most_telling([*errors.values()])
    # Unless every protocol said the same, the one that is served may have failed by chance.
    if error.kind in _MAYBE_STRAY and len({each.kind for each in errors.values()}) > 1:
        api = next(api for api, each in errors.items() if each is error)
        if observation := tried(api, 1, retries=0):
            return observation
    raise error


def _stays_quiet(client: ApiClient, request: Request, first: Observation, replies: int) -> bool:
    """Whether this reply and the next few come with no thinking."""
    replies = min(replies, client.budget.requests_left // _BUDGET_A_REPLY)
    later = (_answered(client, request, _TRIES) for _ in range(replies - 1))
    return all(each.answer and not each.thought for each in chain([first], later))


def _quieten(client: ApiClient, request: Request, replies: int) -> Observation:
    """Settle on the least thinking that the model allows."""
    accepted = []
    room = client.shape.headroom
    for effort in dialects.quieter_efforts(client.shape.api):
        client.shape = replace(client.shape, effort=effort, headroom=room)
        try:
            # Gateways turn their upstream's refusal into an error of their own, in any words.
            observation = client.observe(request, retries=1)
            if "effort" in observation.dropped:
                continue
            if _stays_quiet(client, request, observation, replies):
                client.shape = replace(client.shape, headroom=0)
                return observation
        except ApiError as error:
            if error.final or error.kind in SAME_ON_EVERY_PROTOCOL:
                raise
            continue
        accepted.append(effort)
    # A switch that left the thinking on was ignored, but a low tier still does less of it.
    least = next((effort for effort in accepted if effort in ("minimal", "low")), None)
    client.shape = replace(client.shape, effort=least, headroom=room or FIRST_HEADROOM)
    return _answered(client, request, _TRIES)


def open_endpoint(
    client: ApiClient,
    request: Request,
    options: Options,
    wanted: Shape | None = None,
    recording: bool = False,
) -> Observation:
    """Set `client.shape`, keeping to the `wanted` one where the endpoint allows it.

    Every later check keeps to the shape of a baseline, so one that is `recording` takes more care.
    """
    observation = _find_protocol(client, request, options, wanted)
    at_first, on_trial = (_QUIET_FOR_BASELINE,) * 2 if recording else (1, _QUIET_REPLIES)
    # Where the effort `none` is ignored, a vendor's own switch may still turn thinking off.
    if wanted in (None, Shape.at_effort("none")) and not _stays_quiet(
        client, request, observation, at_first
    ):
        observation = _quieten(client, request, on_trial)
    if observation.thought and not client.shape.headroom:
        raise_headroom(client, observation)
    while observation.answer is None:
        if not raise_headroom(client, observation):
            raise ApiError(ADVICE["thinking"], "thinking")
        observation = _answered(client, request, _TRIES)
    return observation
