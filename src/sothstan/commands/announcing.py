"""Saying what a run usually takes and the most that it may, before it starts or in its place."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..catalog.prices import price_list
from ..identity.baselines.questions import QUESTIONS
from ..render import money
from ..runner.forecast import Cost, Forecast
from ..runner.identity_tests import reference_test
from ..runner.options import Options
from ..runner.selection import efforts_asked_for
from ..storage.records import text_to_json
from ..text import Text, join
from ..types import Baseline, Json, Shape
from .arguments import Sending
from .plain import Preview

_CUT_SHORT = Text(
    "That budget is less than a whole run takes, so it may end with no verdict.",
    "这个上限不够跑完一次完整的检测，可能得不出结论。",
)


def _about(count: float) -> str:
    """Rounded to two significant figures, since it is an estimate."""
    return f"{float(f'{count:.2g}'):,.0f}"


def _duration(seconds: float) -> Text:
    if seconds < 55:
        tens = max(10, round(seconds / 10) * 10)
        return Text(f"{tens} seconds", f"{tens} 秒")
    minutes = round(seconds / 60)
    return Text(f"{minutes:,} minute{'s' * (minutes != 1)}", f"{minutes:,} 分钟")


def _price(cost: Cost | None, parts: Sequence[Cost | None]) -> Text:
    if cost is None:
        return Text(
            "Price: no list price is known. Give the relay's with --price to see the cost.",
            "价格：没有已知的官方价。用 --price 给出中转的价格，就能看到金额。",
        )
    prices = {cost.price, *(part.price for part in parts if part)}
    rates = money.quoted(cost.price) if len(prices) == 1 else Text("by target", "按各目标分别计算")
    if not all(price.listed for price in prices):
        return Text(f"Price: {rates.en}, from --price.", f"价格：{rates.zh}（来自 --price）。")
    date = price_list().date
    return Text(
        f"List price: {rates.en} (LiteLLM, {date}). Give the relay's own with --price.",
        f"官方价：{rates.zh}（据 LiteLLM，{date}）。可用 --price 换成中转的价格。",
    )


def _subtotals(parts: Sequence[Cost | None]) -> Text:
    """For an audit that has no one total: its prices are in two currencies, or some are unknown."""
    groups = [
        [part for part in parts if part and part.price.currency == each] for each in ("USD", "CNY")
    ]
    usual = " + ".join(g[0].price.show(sum(part.usual for part in g)) for g in groups if g)
    most = " + ".join(g[0].price.show(sum(part.most for part in g)) for g in groups if g)
    total = Text(
        f"Cost: usually {usual}, and at most {most}.", f"花费：通常 {usual}，至多 {most}。"
    )
    unknown = parts.count(None)
    rest = Text(
        f"That leaves out {unknown} of the {len(parts)} targets, whose price is unknown: "
        "give it with --price-of.",
        f"{len(parts)} 个目标中有 {unknown} 个价格未知，未计入；可用 --price-of 给出。",
    )
    return join([total, rest]) if unknown else total


def _forecast_lines(expected: Forecast, parts: Sequence[Cost | None]) -> list[Text]:
    usual, cost, time = expected.usual, expected.cost, _duration(expected.seconds)
    tokens = _about(usual.prompt_tokens + usual.output_tokens)
    spend, top = Text(f"{tokens} tokens", f"{tokens} 个 token"), Text("", "")
    if cost:
        spend = Text(cost.price.show(cost.usual), cost.price.show(cost.usual))
        most = cost.price.show(cost.most)
        top = Text(f", and {most}", f"，花费不超过 {most}")
    requests, read, written = expected.most
    return [
        Text(
            f"Usually: about {_about(usual.requests)} requests, {spend.en} and {time.en}. "
            "Thinking or a hidden prompt adds to that.",
            f"通常：约 {_about(usual.requests)} 次请求、{spend.zh}、{time.zh}。"
            "模型要思考或带有隐藏提示词时会更多。",
        ),
        Text(
            f"Budget: at most {requests:,} requests, {read:,} input and {written:,} output tokens"
            f"{top.en}.",
            f"上限：至多 {requests:,} 次请求、{read:,} 个输入 token、{written:,} 个输出 token"
            f"{top.zh}。",
        ),
        _subtotals(parts) if cost is None and any(parts) else _price(cost, parts),
        *[_CUT_SHORT] * expected.cut_short,
    ]


def _forecast_to_json(expected: Forecast) -> Json:
    cost = expected.cost
    usual = {"cost": cost and round(cost.usual, 8), "seconds": round(expected.seconds)}
    return {
        "usual": expected.usual._asdict() | usual,
        "most": expected.most._asdict() | {"cost": cost and round(cost.most, 8)},
        "currency": cost and cost.price.currency,
        "plan": dict(expected.plan),
    }


def _foreign_prompts(baselines: Iterable[Baseline]) -> list[str]:
    prompts = (question.prompt for baseline in baselines for question in baseline.questions)
    return [prompt for prompt in dict.fromkeys(prompts) if prompt not in QUESTIONS]


def _settings(source: Text, shape: Shape, more: str = "") -> Text:
    settings = f"effort {shape.effort or '-'}, cap +{shape.headroom}{more}"
    return Text(f"Set by {source.en}: {settings}", f"{source.zh}设定了：{settings}")


def _set_by_baseline(baseline: Baseline) -> list[Text]:
    """The effort and caps that a baseline makes a check send."""
    shape, tiers = baseline.shape, ", ".join(efforts_asked_for(baseline))
    source = Text(f"the baseline of {baseline.model}", f"{baseline.model} 的基线")
    more = f", other efforts {tiers or '-'}"
    return [_settings(source, shape, more)] if shape.effort or shape.headroom or tiers else []


def set_by_references(model: str, options: Options) -> list[Text]:
    """The effort and cap at which a `--references` file makes a run ask for number lists."""
    test = reference_test(model, options) if options.references else None
    source = Text(f"the references for {model}", f"{model} 的参考数据")
    return [_settings(source, test.shape)] if test and test.shape else []


def announce(
    call: Sending,
    expected: Forecast,
    claimed: Iterable[Baseline],
    notices: Iterable[Text] = (),
    settings: Sequence[Text] = (),
    parts: Sequence[Cost | None] = (),
) -> Preview | None:
    """Tell the cost, or on a dry run give all that is known of what would be sent. `parts` are the
    costs of an audit's targets."""
    claimed, notices = list(claimed), list(notices)
    foreign = _foreign_prompts(claimed)
    lines = _forecast_lines(expected, parts)
    if not call.dry_run:
        if foreign:
            lines.append(
                Text(
                    "Some prompts are not built in; --dry-run shows them.",
                    "部分提问不是内置的，可用 --dry-run 查看。",
                )
            )
        for line in (*lines, *settings):
            call.listener.tell(line)
        call.listener.before_spending()
        return None
    settings = [*(line for each in claimed for line in _set_by_baseline(each)), *settings]
    document = {
        "kind": "dry_run",
        "exit_code": 0,
        **_forecast_to_json(expected),
        "skipped": [text_to_json(text) for text in notices],
        "foreign_prompts": foreign,
        "settings": [text_to_json(text) for text in settings],
    }
    listed = ", ".join(f"{name} {count}" for name, count in expected.plan.items() if count)
    lines += [Text(f"Planned requests: {listed}.", f"计划的请求：{listed}。"), *notices]
    lines += settings
    lines += [Text(f"Not built in: {prompt}", f"非内置提问：{prompt}") for prompt in foreign]
    lines.append(Text("Dry run: nothing was sent.", "试运行：没有发送任何请求。"))
    preview = Preview(document, lines=lines)
    call.listener.show_plain(preview)
    return preview
