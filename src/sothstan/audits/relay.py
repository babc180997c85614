"""An audit of one relay, whose targets are its models."""

from __future__ import annotations

from collections.abc import Sequence

from ..catalog.prices import most_cost, price_for
from ..errors import ApiError, UsageError
from ..http import Budget, Spend
from ..runner.identity_tests import has_reference
from ..runner.options import Options, check_name
from ..runner.session import new_client
from ..storage.registry import BaselinePool
from ..text import Text, printable
from ..wire.urls import Endpoint
from .targets import Target, Tell

_NAMED, _NAMED_TO_TEST = 8, 100


def targets_at(url: str, models: Sequence[str], options: Options, name: str = "") -> list[Target]:
    options.refuse_key("--model", *models)
    name, api = name or Endpoint.parse(url).host, "" if options.api == "auto" else options.api
    names = dict.fromkeys(check_name("--model", model) for model in models)
    return [Target(name, url, model, api=api) for model in names]


def _some(names: Sequence[str], most: int = _NAMED) -> str:
    shown = ", ".join(printable(name, 60) for name in names[:most])
    return shown + (f" (+{len(names) - most})" if names[most:] else "")


def priced_models(models: Sequence[str], options: Options, tell: Tell) -> list[str]:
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
        raise UsageError(*(f"{_some(models)}: {message}" for message in error.text))
    if left_out := _some(list(faults), _NAMED_TO_TEST):
        tell(
            Text(
                f"Left out, with no known price: {left_out}",
                f"以下模型没有已知的价格，不检测：{left_out}",
            )
        )
    return [model for model in models if model not in faults]


def testable_models(
    url: str, options: Options, pool: BaselinePool, tell: Tell = lambda note: None
) -> list[str]:
    """Those on the relay's list that there is something to judge against. The list is free."""
    try:
        listed = new_client(url, "", options, Budget(Spend.default_for(4))).list_models()
    except ApiError as error:
        text = Text(
            f"The relay gave no list of models, so name them with --model. {error.text.en}",
            f"没能取得中转的模型列表，请用 --model 逐个指定。{error.text.zh}",
        )
        raise ApiError(text, error.kind, error.status) from None
    testable = {
        name: bool(pool.choose(name, one_of_many=True)[0]) or has_reference(name, options)
        for name in listed
    }
    chosen = [name for name, can in testable.items() if can]
    others = [name for name, can in testable.items() if not can]
    if not chosen:
        raise UsageError(
            f"None of the relay's {len(others)} models has a baseline or a reference. "
            f"Name some with --model to probe them. {_some(others)}".strip(),
            f"中转的 {len(others)} 个模型都没有基线或内置参考。"
            f"仍要检测，请用 --model 指定。{_some(others)}",
        )
    chosen = priced_models(chosen, options, tell)
    names = _some(chosen, _NAMED_TO_TEST)
    tell(Text(f"To test ({len(chosen)}): {names}", f"将检测 {len(chosen)} 个模型：{names}"))
    if others:
        tell(
            Text(
                f"Left out, with no baseline or reference: {_some(others)}",
                f"以下模型没有基线或内置参考，不检测：{_some(others)}",
            )
        )
    return chosen
