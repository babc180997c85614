"""Open questions, for a baseline or a comparison. In a check, the identity test asks them."""

from __future__ import annotations

from collections import Counter

from ...identity.baselines import thresholds
from ...identity.baselines.blocks import AnswerBlocks, Block, block_sizes
from ...identity.baselines.questions import PROBE_NAME, blocks_of, kept_on_resume, question_block
from ...identity.baselines.two_sample import judge_peer
from ...text import Text, join
from ...types import Area, Finding, text_id
from ..judgement import NO_BASELINE, TOO_FEW_REPLIES, Case, Judgement
from ..probe import EVERY_DEPTH, Cost, Phase, Plan, Probe, Records, Schedule, Seen, Setup

_QUESTIONS_A_ROUND = 4
"""Where only a comparison is wanted, it is looked at this often."""


def _for_a_baseline(setup: Setup, seen: Seen) -> Plan:
    """What is lost is asked for again, up to half as many again in one run."""

    def lost() -> Counter[str]:
        return Counter(each.id.key[0] for each in seen if each.answer is None)

    asked: list[int] = []
    before = lost()
    while True:
        since = lost() - before
        sizes = [
            setup.samples + before[key] + min(since[key], setup.samples // 2)
            for key in map(text_id, setup.prompts)
        ]
        if sizes == asked:
            return
        asked = sizes
        blocks = zip(setup.prompts, sizes, strict=True)
        yield [each for prompt, n in blocks for each in question_block(prompt, 0, n, setup.rng)]


def _beside_peers(setup: Setup, seen: Seen) -> Plan:
    """A peer is asked until it is told apart. One that never is gets every sample."""
    undecided = list(range(setup.peers))
    step = len(setup.prompts) if setup.samples else _QUESTIONS_A_ROUND
    asked = 0
    for stage, size in enumerate(block_sizes(max(setup.samples, setup.peer_samples))):
        for at in range(0, len(setup.prompts), step):
            if asked >= setup.samples and not undecided:
                return
            yield [
                request
                for peer in (None, *undecided)
                for prompt in setup.prompts[at : at + step]
                for request in question_block(prompt, stage, size, setup.rng, peer)
            ]
            answers = _read(seen)
            undecided = [i for i in undecided if judge_peer(answers, i).outcome != "different"]
        asked += size


def _plan(setup: Setup, seen: Seen) -> Plan:
    return (_for_a_baseline if setup.collecting else _beside_peers)(setup, seen)


def _usual(setup: Setup) -> int:
    return (1 + setup.peers) * len(setup.prompts) * max(setup.samples, setup.peer_samples)


def _read(seen: Seen) -> AnswerBlocks:
    def side(peer: int | None) -> tuple[Block, ...]:
        return blocks_of([each for each in seen if each.id.peer == peer])

    peers = {each.id.peer for each in seen if each.id.peer is not None}
    return AnswerBlocks(side(None), {peer: side(peer) for peer in peers})


def _losses(answers: AnswerBlocks, case: Case) -> list[Finding]:
    lost = sum(block.lost for block in answers.blocks)
    if not lost:
        return []
    asked = [each for each in case.endpoint.traffic.observations if each.id.probe == PROBE_NAME]
    attempts = len(asked) + sum(each.retries for each in asked)
    notices = sum(each.fault == "notice" for each in asked)
    withheld = sum(each.fault in (None, "filtered") and not each.answer for each in asked)
    causes = {
        Text("failed", "请求失败"): lost - notices - withheld,
        Text("got a notice", "只收到通知"): notices,
        Text("were filtered or empty", "被过滤或为空"): withheld,
    }
    counts = (Text(f"{n} {cause.en}", f"{n} 次{cause.zh}") for cause, n in causes.items() if n)
    en, zh = join(counts, ", ", "，")
    text = Text(
        f"{lost} of {attempts} attempts at a question ({lost / attempts:.0%}) gave no answer: "
        f"{en}. They are no evidence against the model, and could hide another one.",
        f"{attempts} 次提问中有 {lost} 次（{lost / attempts:.0%}）没有得到回答：{zh}。"
        "它们不作为对模型不利的证据，但其中可能藏着别的模型。",
    )
    figures = {"lost": lost, "attempts": attempts, "share": round(lost / attempts, 3)}
    return [Finding("replies_lost", "note", text, figures, Area.SERVICE)]


def _judge(answers: AnswerBlocks, case: Case) -> Judgement:
    if not (case.baseline or case.run.peers):
        return Judgement(unchecked=NO_BASELINE)
    answered = {block.question for block in answers.blocks if block.replies}
    too_few = None if len(answered) >= thresholds.MIN_QUESTIONS else TOO_FEW_REPLIES
    why = case.identity.unchecked.get(PROBE_NAME, too_few)
    return Judgement(_losses(answers, case), unchecked=why)


PROBE = Probe(
    PROBE_NAME,
    Text("its answers to open questions", "对开放问题的回答"),
    Area.MODEL,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[0-9a-f]{10}/[0-9]{1,3}/[0-9]{1,5}", plain=True, keeps=kept_on_resume),
    schedule=Schedule(
        depths=EVERY_DEPTH,
        phase=Phase.IDENTITY,
        demanded=lambda setup: setup.collecting or setup.peers > 0,
        skip=lambda setup: None if setup.baseline or setup.samples or setup.peers else NO_BASELINE,
    ),
    cost=Cost(usual=_usual),
)
