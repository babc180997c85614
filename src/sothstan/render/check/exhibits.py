"""The evidence behind a verdict, for a reader to see.

A relay that holds a baseline can replay it, so a page shows of a baseline only the commonest
answers to one built-in question, and its token counts.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ...identity.baselines.blocks import AnswerBlocks
from ...identity.baselines.questions import QUESTIONS
from ...identity.baselines.scored_baseline import scored
from ...identity.standing import Reason
from ...probes import gathered, read, signals_of
from ...probes.bill.counting import TokenCounts
from ...storage.baseline import digest_of
from ...text import Text
from ...types import Answer, Baseline, text_id
from ...verdict.report import Report, Verdict
from .. import svg
from ..page import Figure, Table, Words
from . import list_evidence

_PLACES = 8
_ENDPOINT = Text("This endpoint", "被测接口")


def _share(verdict: Verdict) -> list[Figure]:
    share, rival = verdict.share, verdict.runner_up
    if not share or not verdict.replies or verdict.reason in (Reason.CACHED, Reason.WITHHELD):
        return []
    if verdict.deciding_lists and verdict.reason is not Reason.MIXED:
        return []  # the picture of the lists says it better
    span = f"{share.low:.0%}", f"{share.high:.0%}"
    return [
        Figure(
            svg.share_bar(*share),
            Text(f"Share of replies like {rival}'s", f"像 {rival} 的回复占比"),
            Text(
                f"The estimate is {share.estimate:.0%}; the 95% interval runs from {span[0]} to "
                f"{span[1]}.",
                f"估计值为 {share.estimate:.0%}，95% 区间为 {span[0]} 到 {span[1]}。",
            ),
        )
    ]


def _commonest(replies: Sequence[Answer], place: int, most: int) -> str:
    words = Counter(reply[place] for reply in replies if len(reply) > place)
    return (
        ", ".join(f"{word} ({n / len(replies):.0%})" for word, n in words.most_common(most)) or "-"
    )


def _answers(
    answers: AnswerBlocks, models: dict[str, Baseline], peers: Sequence[str]
) -> list[Table]:
    public = {text_id(prompt): prompt for prompt in QUESTIONS}
    replies = {
        key: given
        for key, given in answers.by_question().items()
        if key in public and all(key in scored(b).questions for b in models.values())
    }
    question = max(replies, key=lambda key: len(replies[key]), default="")
    if not replies.get(question):
        return []
    ours = replies[question]
    theirs: list[Sequence[Answer]] = [
        scored(b).questions[question].replies for b in models.values()
    ]
    for peer in range(len(peers)):
        theirs.append(AnswerBlocks(answers.peers.get(peer, ())).by_question().get(question, ()))
    rows = [
        [str(at + 1), _commonest(ours, at, 2), *(_commonest(each, at, 1) for each in theirs)]
        for at in range(min(_PLACES, max(map(len, ours))))
    ]
    header: list[Words] = ["#", Text(*(f"{name} ({len(ours)})" for name in _ENDPOINT))]
    header += [*(baseline.model for baseline in models.values()), *peers]
    return [
        Table(
            header,
            rows,
            Text("Commonest answers to one question", "同一个问题最常见的回答"),
            public[question],
        )
    ]


def _tokens(endpoint: TokenCounts, models: dict[str, Baseline]) -> list[Figure]:
    ours = endpoint.counts
    counts = {style: signals_of(b).of(TokenCounts).counts for style, b in models.items()}
    counts = {style: each for style, each in counts.items() if ours.keys() <= each.keys()}
    if len(ours) < 2 or not counts:
        return []
    keys = sorted(ours, key=counts.get("claimed", ours).__getitem__)
    series = {
        style: [each[key] for key in keys] for style, each in {**counts, "ours": ours}.items()
    }
    return [
        Figure(
            svg.curves(series),
            Text(
                f"Input tokens reported for {len(keys)} texts",
                f"{len(keys)} 段文本上报的输入 token 数",
            ),
            Text(
                "Lines of one shape mean one tokenizer, which sibling models share. A constant gap "
                "is a hidden prompt, padding or another template.",
                "形状相同说明分词器相同，同系列模型通常如此。恒定的差距来自隐藏提示词、虚报或不同的模板。",
            ),
            [("ours", _ENDPOINT), *((style, models[style].model) for style in counts)],
        )
    ]


def exhibits(report: Report, baselines: Sequence[Baseline]) -> list[Table | Figure]:
    verdict = report.verdict
    runner_up = verdict and verdict.runner_up
    by_digest = {digest_of(baseline): baseline for baseline in baselines}
    models: dict[str, Baseline] = {}
    for each in report.baselines:
        if each.digest in by_digest and (each.role == "claimed" or each.model == runner_up):
            models.setdefault(each.role, by_digest[each.digest])
    signals = gathered(read(report.evidence.observations))
    return [
        *(list_evidence.picture(report.identity, report.thresholds) if report.identity else ()),
        *(_share(verdict) if verdict else ()),
        *_answers(signals.of(AnswerBlocks), models, report.evidence.run.peers),
        *_tokens(signals.of(TokenCounts), models),
    ]
