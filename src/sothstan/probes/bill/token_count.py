"""The input tokens reported for fixed texts: whose tokenizer counts them, on each path."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from ...catalog.tokenizers import tokenizers_of
from ...identity.interface import Sign
from ...text import Text, join
from ...types import Area, Figures, Finding, Request, RequestId
from ..judgement import NO_COUNTS, Alarm, Case, Judgement, Section
from ..probe import EVERY_DEPTH, SMALL_CAP, Cost, Phase, Plan, Probe, Records, Schedule, Seen, Setup
from . import outputs, paths
from .counting import TokenCounts
from .texts import TEXTS, adversarial_texts, key_for, prompt_for

NAME = "token_count"
_BRIEF = 6
_FEW = 8
"""The first so many texts hold both pairs of twins, and tell the bank's tokenizers apart."""
_USED_BY = {
    "o200k": Text("GPT-4o and later (o200k)", " GPT-4o 及以后的模型（o200k）"),
    "cl100k": Text("GPT-4 and earlier (cl100k)", " GPT-4 及以前的模型（cl100k）"),
    "claude3": Text("the older Claude models", "较早的 Claude 各型号"),
    "claude4.7": Text("the newer Claude models", "较新的 Claude 各型号"),
}


def _texts(setup: Setup) -> Sequence[str]:
    source = setup.baseline or setup
    return adversarial_texts(source.seed or 0) if source.adversarial else TEXTS


def _skip(setup: Setup) -> Text | None:
    baseline = setup.baseline
    if baseline and (
        setup.seed not in (None, baseline.seed) if baseline.adversarial else setup.adversarial
    ):
        return Text(
            "the baseline was collected with another --seed or --adversarial setting",
            "基线采集时用的 --seed 或 --adversarial 与本次不同",
        )
    expected = tokenizers_of(setup.model)
    if setup.brief and setup.verdict_only and not baseline and expected and not expected.allowed:
        return Text("this model's tokenizer is not public", "这个模型的分词器没有公开")
    return setup.needs_record(setup.claimed.of(TokenCounts).counts) if setup.baseline else None


def _strays(ours: TokenCounts, theirs: TokenCounts) -> bool:
    """Whether most counts differ from the baseline's by more than one constant."""
    gaps = Counter(ours.gaps(theirs.counts))
    return bool(gaps) and max(gaps.values()) < gaps.total() / 2


def _settled(ours: TokenCounts, setup: Setup) -> bool:
    """Whether a few texts have shown all that the rest could."""
    if setup.baseline:
        return len(set(ours.gaps(setup.claimed.of(TokenCounts).counts))) <= 1
    expected, matches = tokenizers_of(setup.model), ours.matches or {}
    counting = ours.beside(None, setup.model)
    if expected and counting.tokenizer and counting.kind != "scaled":
        return True
    return not (ours.counts and (matches or (expected and expected.certain)))


def _texts_plan(setup: Setup, seen: Seen) -> Plan:
    """Counts that stray are asked again: a tokenizer repeats itself, a pool of channels may not."""
    requests = [
        Request(RequestId.of(NAME, key_for(text)), (prompt_for(text),), SMALL_CAP)
        for text in _texts(setup)
    ]
    yield requests[: _BRIEF if setup.brief else _FEW if setup.verdict_only else None]
    if setup.brief:
        return
    if not _settled(_read(seen), setup):
        yield requests
    if _strays(_read(seen), setup.claimed.of(TokenCounts)):
        # Another cap, so that a cache keyed on the whole request misses it.
        yield [
            replace(each, id=RequestId.of(NAME, *each.id.key, "again"), cap=each.cap + 1)
            for each in requests[:_BRIEF]
        ]


def _paths_plan(setup: Setup) -> Plan:
    """A prompt can be repeated only once it has been answered."""
    requests = paths.passage_requests(NAME, 0, setup.rng)
    del requests["stream" if setup.streamed else "json"]  # the first is sent that way
    repeated = requests.pop("repeated")
    copies = () if setup.collecting else outputs.first_copies(NAME)
    yield [*requests.values(), paths.short_with_tools(NAME), *copies]
    yield [repeated]


def _plan(setup: Setup, seen: Seen) -> Plan:
    on_paths = () if setup.brief else _paths_plan(setup)
    for texts, passages in zip_longest(_texts_plan(setup, seen), on_paths):
        yield [*(texts or ()), *(passages or ())]


def _usual(setup: Setup) -> int:
    return len(next(_plan(setup, ()))) + (not setup.brief)


def _read(seen: Seen) -> TokenCounts:
    counted = [(each.id.key, each.input_tokens) for each in seen if each.input_tokens]
    counts, again = ({k[0]: n for k, n in counted if k[1:] == how} for how in ((), ("again",)))
    return TokenCounts(counts, again, paths.bills_in(seen), asked=bool(seen))


def _tokenizer_differs(matches: list[str], alarm: bool) -> Finding:
    named = f" ({' / '.join(matches)})" if matches else ""
    en = f"Input tokens are counted by another tokenizer{named} than the claimed model's"
    zh = f"输入 token 是用另一种分词器{named}计数的，与声称的模型不同"
    text = Text(f"{en}.", f"{zh}。")
    if not alarm:
        text = Text(
            f"{en}; this may be an honest gateway's recount.",
            f"{zh}；这也可能只是诚实网关的重新计数。",
        )
    figures: Figures = {"matches": matches, "may_be_recount": not alarm}
    return Finding("tokenizer_differs", "alarm" if alarm else "note", text, figures, Area.MODEL)


def _several_channels(offsets: Sequence[int]) -> Finding:
    text = Text(
        "Requests are templated or counted in more than one way, so they travel over several "
        "channels. One model can honestly do that.",
        "请求的模板或计数方式不止一种，说明走了多个渠道。同一个模型也可能如此。",
    )
    return Finding("several_channels", "note", text, {"offsets": list(offsets)}, Area.SERVICE)


def _judge(ours: TokenCounts, case: Case) -> Judgement:
    counting, matches = ours.counting(case), list(ours.matches or ())
    findings, signs = [], []
    if counting.kind == "channels":
        findings.append(_several_channels(counting.offsets))
    if counting.differs:
        if case.baseline and (matches or ours.repeats) and not ours.could_be_recount:
            signs.append(Sign.OTHER_TOKENIZER)
        findings.append(_tokenizer_differs(matches, ours.is_another_models(counting, case)))
    if not counting.faithful and (ours.asked or case.endpoint.traffic.counted == 0):
        signs.append(Sign.BLIND)
    section: Figures | None = None
    unchecked = None if counting.kind else NO_COUNTS
    if ours.matches is not None:
        expected = tokenizers_of(case.model)
        section = {"matches": matches, "expected": sorted(expected.allowed if expected else ())}
        if unchecked and not case.baseline:
            unchecked = Text(
                "its tokenizer is unknown, so only a doubling would show",
                "分词器未知，只有成倍虚增才查得出",
            )
    said = None
    if counting.above_predecessor:
        more = f"{counting.above_predecessor - 1:.0%}"
        said = Text(
            f"Counts are {more} above earlier models': a new tokenizer, or a markup.",
            f"计数比上一代模型多 {more}：可能换了分词器，也可能是虚增。",
        )
    return Judgement(
        findings, signs=signs, unchecked=unchecked, unsettled=bool(said), said=said, section=section
    )


def _describe(section: Figures, against_baselines: bool) -> tuple[Text, Text] | None:
    matches = section["matches"]
    if against_baselines or not isinstance(matches, list):
        return None
    said = Text(
        "Tokens are counted in no way that we know.", "token 的算法不是我们已知的任何一种。"
    )
    if matches:
        users = (_USED_BY.get(name, Text(name, f" {name} ")) for name in matches)
        en, zh = join(users, " or ", "或")
        said = Text(
            f"Tokens are counted as for {en}. Many models count alike, so this names none.",
            f"token 的算法与{zh}相同。很多模型共用一种算法，这不代表你用到的是哪个模型。",
        )
    return Text("Token counting", "token 算法"), said


_OTHER_TOKENIZER = Alarm(
    "tokenizer_differs",
    Text("its tokens are counted as another model's would be", "token 数是按别的模型的分词器算的"),
    Text(
        "Ask the seller whether their gateway counts tokens itself. If it does not, another model "
        "is reading your requests.",
        "请问卖家：token 数是不是网关自己算的？如果不是，处理请求的就是另一个模型。",
    ),
)

PROBE = Probe(
    NAME,
    Text("which tokenizer it uses", "用的是哪种分词器"),
    Area.BILL,
    _judge,
    _plan,
    _read,
    records=Records(
        keys=rf"[0-9a-f]{{10}}(/again|/{'|/'.join(paths.PATHS)})?|{outputs.COPY_KEYS}",
        plain=True,
        bare=lambda key: {"tools", "agent"}.isdisjoint(key),
    ),
    schedule=Schedule(priority=125, depths=EVERY_DEPTH, phase=Phase.COUNTS, skip=_skip),
    cost=Cost(usual=_usual),
    section=Section("tokenizer", _describe),
    alarms=(_OTHER_TOKENIZER,),
)
