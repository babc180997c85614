"""An audit's targets where no file lists them: a relay's models, or the setups of a tool."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..audits.plan import AuditPlan
from ..audits.targets import Target, Tell
from ..catalog.names import read_name
from ..catalog.quotes import most_cost, price_for
from ..errors import ApiError, SothstanError, UsageError
from ..http.secrets import check_route, clean_headers
from ..runner.identity_tests import has_reference
from ..runner.options import Options, check_name
from ..storage.registry import BaselinePool
from ..text import Text, first_few
from ..wire.urls import Endpoint
from .arguments import AuditArguments
from .from_tool import choose, connected, model_meant
from .models import fetch
from .sources import read_source
from .sources.connection import Connection, distinct
from .sources.model_names import as_sent

_MOST_NAMED = 100


def _targets_at(url: str, models: Sequence[str], options: Options, name: str = "") -> list[Target]:
    options.refuse_key("--model", *models)
    name, api = name or Endpoint.parse(url).host, "" if options.api == "auto" else options.api
    names = dict.fromkeys(check_name("--model", model) for model in models)
    return [Target(name, url, model, api=api) for model in names]


def _priced_models(models: Sequence[str], options: Options, tell: Tell) -> list[str]:
    """Where `max_cost` or a multiple of the list price needs one, the models that have a price."""

    def fault(model: str) -> UsageError | None:
        try:
            price = price_for([model], options.price)
            if options.max_cost is not None:
                most_cost(options.max_cost, price)
        except UsageError as error:
            return error
        return None

    faults = {model: error for model in models if (error := fault(model))}
    if faults and len(faults) == len(set(models)):
        error = next(iter(faults.values()))
        raise UsageError(*(f"{first_few(models)}: {message}" for message in error.text))
    if left_out := first_few(faults, _MOST_NAMED):
        tell(
            Text(
                f"Left out, with no known price: {left_out}",
                f"以下模型没有已知的价格，不检测：{left_out}",
            )
        )
    return [model for model in models if model not in faults]


def _testable_models(url: str, options: Options, pool: BaselinePool, tell: Tell) -> list[str]:
    """Those on the relay's list that there is something to judge against. The list is free."""
    try:
        listed = dict.fromkeys(fetch(url, options))
    except ApiError as error:
        text = Text(
            f"The relay gave no list of models, so name them with --model. {error.text.en}",
            f"没能取得中转的模型列表，请用 --model 逐个指定。{error.text.zh}",
        )
        raise ApiError(text, error.kind, error.status) from None
    chosen = [n for n in listed if pool.choose(n, one_of_many=True)[0] or has_reference(n, options)]
    others = [name for name in listed if name not in chosen]
    if not chosen:
        raise UsageError(
            f"None of the relay's {len(others)} models has a baseline or a reference. "
            f"Name some with --model to probe them. {first_few(others)}".strip(),
            f"中转的 {len(others)} 个模型都没有基线或内置参考。"
            f"仍要检测，请用 --model 指定。{first_few(others)}",
        )
    chosen = _priced_models(chosen, options, tell)
    names = first_few(chosen, _MOST_NAMED)
    tell(Text(f"To test ({len(chosen)}): {names}", f"将检测 {len(chosen)} 个模型：{names}"))
    if others:
        tell(
            Text(
                f"Left out, with no baseline or reference: {first_few(others)}",
                f"以下模型没有基线或内置参考，不检测：{first_few(others)}",
            )
        )
    return chosen


def of_several_relays(call: AuditArguments) -> bool:
    if call.url or not call.from_:
        return False
    if list(call.from_) == ["env"] and not (call.model or call.all_models):
        return len(read_source("env")) > 1
    return len(call.from_) > 1 or "cc-switch" in call.from_


def _targets_of(
    call: AuditArguments, connection: Connection, pool: BaselinePool
) -> dict[Target, Options]:
    """With no model named, the tool's own is meant."""
    call = connected(call, connection)
    url, options, tell = connection.url_for(call.api), call.options, call.listener.tell
    options = replace(options, price=call.prices().get(connection.name, options.price))
    check_route(Endpoint.parse(url), bool(options.api_key or options.headers), call.allow_http)
    clean_headers(options.headers)
    if call.all_models:
        named = _testable_models(url, options, pool, tell)
    else:
        named = [model_meant(name, connection, call) for name in call.model or [""]]
    if of_several_relays(call):
        named = _priced_models(named, options, tell)
    return dict.fromkeys(_targets_at(url, named, options, connection.name), options)


def _sold_by(connection: Connection, named: Sequence[str]) -> list[str]:
    """A vendor's endpoint for Claude Code may answer to any name with its own model. Asking it for
    another vendor's would accuse it."""
    own, *families = (
        read_name(as_sent(n, connection)).family for n in (connection.model or "", *named)
    )
    return [
        name
        for name, family in zip(named, families, strict=True)
        if not own or family in (None, own)
    ]


def _targets_of_all(
    call: AuditArguments, found: Sequence[Connection], pool: BaselinePool
) -> dict[Target, Options]:
    """A setup that cannot be tested is named and left out."""
    if call.api_key or call.api_key_env or call.header or call.headers:
        raise UsageError(
            "Each of these relays has its own key, so leave out --api-key-env and --header.",
            "这些中转各用各的密钥，请去掉 --api-key-env 和 --header。",
        )
    targets: dict[Target, Options] = {}
    for connection in found:
        try:
            connection.usable_key()  # raises why a login or a provider with no key is left out
            sold = _sold_by(connection, call.model)
            if call.model and not sold:
                raise UsageError(
                    "It is set up for another vendor's model.", "它配置的是另一家厂商的模型。"
                )
            targets |= _targets_of(replace(call, model=sold), connection, pool)
        except SothstanError as error:
            name, (en, zh) = connection.name, error.text
            call.listener.tell(Text(f"Left out {name}: {en}", f"跳过 {name}：{zh}"))
    if not targets:
        raise UsageError("None of the setups can be tested.", "没有可以检测的配置。")
    return targets


def plan_of_setups(call: AuditArguments, pool: BaselinePool) -> AuditPlan:
    """Of those that `--from` gives. `--price-of` may name one that is left out."""
    found = [each for source in call.from_ for each in read_source(source)]
    if not of_several_relays(call):
        own = _targets_of(call, choose(found, call.api, call.url, next(iter(call.model), "")), pool)
        return AuditPlan(list(own), call.options, call, pool, own=own)
    own = _targets_of_all(call, found := distinct(found), pool)
    left_out = {each.name for each in found} - {target.name for target in own}
    prices = [f"{name}={price}" for name, price in call.prices().items() if name not in left_out]
    return AuditPlan(list(own), call.options, replace(call, price_of=prices), pool, own=own)


def targets_at_url(call: AuditArguments, pool: BaselinePool) -> list[Target]:
    named = call.model or _testable_models(call.url, call.options, pool, call.listener.tell)
    return _targets_at(call.url, named, call.options)
