"""`check`: judging an endpoint against baselines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..errors import UsageError
from ..probes import PROBES
from ..probes.precision import REPEATS
from ..probes.probe import DEFAULT_WINDOW, Setup
from ..probes.questions import block_requests, read_blocks
from ..text import Text
from ..types import Baseline
from ..verdict.examination import Examination
from ..verdict.fitted import fitted
from ..verdict.lineup import line_up
from ..verdict.planner import Planner
from ..verdict.thresholds import DEPTHS
from ..wire.dialects import is_gpt
from .job import QUICK_PROBES, Job, Result, chosen_probes, context_allowance, judge
from .options import Options

_NEED_REFERENCE = ("token_count", "reasoning", "errors", "precision", "juice")
_RESERVE = 0.06
"""The share of the requests kept back for retries and for probes' second looks."""
_BRIEF_BELOW = 80
_TOO_FEW = Text("too few requests allowed", "请求预算不够")
_MOST_TELLING = (
    "precision cache juice integrity override context tools template token_count reasoning "
    "limits errors"
).split()


def no_baseline(model: str, known: Sequence[Baseline]) -> UsageError:
    names = ", ".join(sorted({baseline.model for baseline in known})[:10])
    return UsageError(
        f"There is no baseline of {model}{f' (there are: {names})' if names else ''}.\n"
        "With an official key, record one:  sothstan collect OFFICIAL_URL --model MODEL\n"
        "Without one:\n"
        "  sothstan probe URL --model MODEL                    tokenizer, billing, tampering\n"
        "  sothstan probe URL --model MODEL --cheaper OTHER    is it the cheaper model?\n"
        "  sothstan compare URL --model MODEL --other-url URL2 do two relays serve one model?\n"
        "  sothstan check URL --model MODEL --registry FILE.zip  use baselines shared with you",
        f"没有 {model} 的基线{f'（现有：{names}）' if names else ''}。\n"
        "有官方密钥时，先采集：sothstan collect 官方URL --model 模型\n"
        "没有官方密钥时：\n"
        "  sothstan probe URL --model 模型                      查分词器、计费和篡改\n"
        "  sothstan probe URL --model 模型 --cheaper 便宜模型   是不是便宜模型冒充的\n"
        "  sothstan compare URL --model 模型 --other-url URL2   两家中转是不是同一个模型\n"
        "  sothstan check URL --model 模型 --registry 文件.zip  使用别人分享的基线",
    )


def _skipped(probes: Sequence[str], why: Text) -> list[Text]:
    names = ", ".join(probes)
    return [Text(f"Skipped {names}: {why.en}.", f"已跳过 {names}：{why.zh}。")] if probes else []


def divide_requests(probes: Sequence[str], setup: Setup, requests: int) -> tuple[list[str], int]:
    """The other probes that fit, and the requests left for questions: half of them at least."""
    costs = {name: PROBES[name].usual_requests(setup) for name in probes if name != "questions"}
    left = requests - int(requests * _RESERVE) - ("template" not in costs)
    while "questions" in probes and costs and left - sum(costs.values()) < requests // 2 - 5:
        costs.popitem()
    return list(costs), max(0, left - sum(costs.values()))


class Check(Job):
    def __init__(
        self,
        url: str,
        model: str,
        options: Options,
        claimed: Sequence[Baseline],
        rivals: Sequence[Baseline],
        for_history: bool = False,
    ) -> None:
        self.lineup = line_up(claimed, rivals)
        if not self.lineup.variants:
            raise no_baseline(model, rivals)
        lead = self.lineup.variants[0]
        depth = DEPTHS[options.depth]
        requests = min(depth.requests, options.max_requests or depth.requests)
        setup = Setup(
            rng=options.rng,
            brief=requests < _BRIEF_BELOW,
            seed=lead.seed,
            adversarial=lead.adversarial,
            prompts=[question.prompt for question in lead.questions],
            reference=fitted(lead).readings,
            context_tokens=options.context_tokens or DEFAULT_WINDOW,
        )
        wanted = chosen_probes(options)
        limit = options.limit(depth.requests, context_allowance(wanted, setup))
        super().__init__(url, model, options, setup, limit)
        self.claimed, self.rivals = list(claimed), list(rivals)
        self._for_history = for_history

        usable = self._comparable(wanted, lead)
        self._probes, left = divide_requests(usable, setup, requests)
        crowded_out = [name for name in usable if name not in ("questions", *self._probes)]
        self.notices += _skipped(crowded_out, _TOO_FEW)
        self.plan.update({name: PROBES[name].usual_requests(setup) for name in self._probes})
        if "questions" in usable:
            self.plan["questions"] = left
            self._warn_if_shallow(lead)

    def _comparable(self, wanted: list[str], lead: Baseline) -> list[str]:
        options = self.options
        absent = [n for n in wanted if n in _NEED_REFERENCE and not self.setup.reference.get(n)]
        # Only GPT models have a juice number, so its absence is no news for others.
        told = [n for n in absent if n != "juice" or is_gpt(self.model) or options.probes]
        self.notices += _skipped(
            told, Text("the baseline has no such record", "基线里没有对应记录")
        )
        other_seed = lead.adversarial and options.seed not in (None, lead.seed)
        if "token_count" in wanted and (other_seed or options.adversarial > lead.adversarial):
            absent.append("token_count")
            why = Text(
                "the baseline was collected with another --seed or --adversarial setting",
                "基线采集时用的 --seed 或 --adversarial 与本次不同",
            )
            self.notices += _skipped(["token_count"], why)
        return [name for name in wanted if name not in absent]

    def _warn_if_shallow(self, lead: Baseline) -> None:
        name = self.options.depth
        have, need = lead.size // len(lead.questions), DEPTHS[name].samples
        if have < 0.8 * need:
            self.notices.append(
                Text(
                    f"The baseline is too shallow for --depth {name}: it has {have} replies a "
                    f"question. Collect it again with --samples {need}.",
                    f"基线太浅，达不到 --depth {name}：每个问题只有 {have} 条回复。"
                    f"请用 --samples {need} 重新采集。",
                )
            )

    def _ask_questions(self) -> bool:
        """Ask until the planner stops, and say whether a rival plainly took the model's place."""
        examination = Examination(self.lineup.variants, self.lineup.rivals)
        share = DEPTHS[self.options.depth].share
        spare = self.plan.total() - self.plan["questions"] - len(self.session.observations)
        planner = Planner(examination, self.plan["questions"], share, self._for_history, spare // 2)
        prompts = {question.id: question.prompt for question in self.lineup.variants[0].questions}
        while asks := planner.next_round(self.budget.requests_left):
            requests = [
                request
                for ask in asks
                for request in block_requests(
                    prompts[ask.question], ask.stage, ask.size, self.options.rng
                )
            ]
            for block in read_blocks({o.key: o for o in self.session.send(requests)}).values():
                examination.add(block)
        standing = examination.standing()
        return standing.rejected and standing.rival_fits_most

    def _work(self) -> None:
        self.open(self.lineup.variants[0].shape)
        # A few counts come first: without them no answer can be told from a hidden prompt's.
        first = [name for name in self._probes if name in QUICK_PROBES]
        self.session.run_probes(first, replace(self.setup, brief=True))
        rest = self._probes
        if self.plan["questions"] and self._ask_questions() and self.options.probes is None:
            rest = [name for name in self._probes if name == "juice"]
            spared = [n for n in self._probes if n not in (*first, *rest)]
            why = Text("the answers had already decided", "提问的结果已经足以下结论")
            self.notices += _skipped(spared, why)
        rest = self._affordable(rest)
        # The long prompts go last, so that they cannot use up the others' tokens.
        self.session.run_probes([name for name in rest if name != "context"], self.setup)
        self.session.run_probes([name for name in rest if name == "context"], self.setup)

    def _affordable(self, probes: Sequence[str]) -> list[str]:
        """Retries and further questions may have eaten into the other probes' requests."""
        left = self.budget.requests_left
        done = Counter(each.probe for each in self.session.observations)
        kept = []
        for name in sorted(probes, key=_MOST_TELLING.index):
            cost = self.plan[name] - done[name] + (REPEATS if name == "precision" else 0)
            if cost <= left:
                kept.append(name)
                left -= cost
        crowded_out = [name for name in probes if name not in kept and not done[name]]
        self.notices += _skipped(crowded_out, _TOO_FEW)
        return kept

    def run(self) -> Result:
        return judge(
            self.gather(self._work), self.claimed, self.rivals, self.options.embed_baselines
        )
