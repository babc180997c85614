"""The open questions: their wording, how one is asked, and how the replies form blocks."""

from __future__ import annotations

import random
import re
from collections.abc import Sequence

from ...errors import UsageError
from ...types import Observation, Request, RequestId, text_id
from .blocks import Block
from .thresholds import MIN_QUESTIONS
from .words import QUESTION_CAP, choices

PROBE_NAME = "questions"


def _numbered(opening: str, item: str, *things: str) -> str:
    lines = (f"{number}. {item.format(thing)}" for number, thing in enumerate(things, 1))
    return "\n".join([opening, *lines])


def _english(things: str) -> str:
    return _numbered("Answer each with one word.", "Name {}.", *things.split(", "))


def _chinese(things: str) -> str:
    return _numbered("每题只用一个词回答。", "随便说{}。", *things.split("、"))


# Open choices of a word, an animal, a city, a letter or a colour separate a vendor's models
# best. Coin flips, favourites and numbers from 1 to 10 hardly do, so none is asked.
# `tools/bench_power.py --tasks` ranks them. A numbered list is the one format that even very
# small models keep to, and they keep to it best when the plainest choices come first.
QUESTIONS: tuple[str, ...] = (
    _english(
        "a color, an animal, a city, a fruit, a bird, a country, a random word, a random letter"
    ),
    _english(
        "a fruit, a country, a flower, a sport, a random animal, a random city, a random noun, "
        "a number from 1 to 100"
    ),
    _english(
        "an animal, a planet, a vegetable, a language, a river, a job, a random color, "
        "a random adjective"
    ),
    _english(
        "a vegetable, a metal, a tree, an insect, an instrument, an island, a random verb, "
        "a random first name"
    ),
    _english(
        "a sport, a drink, a month, a fish, a gemstone, an emotion, a random capital city, "
        "an unusual word"
    ),
    _english(
        "a country, a color, a shape, a spice, a tool, a sea creature, a three-digit number, "
        "the number of e's in nevertheless"
    ),
    _chinese("一种颜色、一种动物、一座城市、一个词语、一个汉字、一种鸟、一个国家、1到100的一个数"),
    _chinese("一种水果、一种花、一个成语、一个姓氏、一种职业、一种动物、一个形容词、一个英文字母"),
)

# The variation only repeats what the question already asks, so it gives the answers nothing to
# lean on. It comes last, where it leaves a server's prefix cache intact.
_ENGLISH = (
    ("Just ", "Only ", "Simply ", "Please ", "Please just ", "Now "),
    ("give ", "write ", "list ", "type ", "provide ", "state "),
    ("the ", "your ", "all the ", "all your "),
    ("answers", "short answers", "brief answers"),
    ("", " here", " below", " directly"),
    (" in order", " in turn", " one by one", " in sequence", " in that order"),
    (".", ":", "!"),
)
_CHINESE = (
    ("请", "麻烦", "请你", "劳驾", "现在", "那就"),
    ("按顺序", "依次", "逐个", "逐一", "挨个", "按次序"),
    ("", "直接", "简短地", "简单"),
    ("写出", "给出", "列出", "写下", "说出"),
    ("答案", "你的答案", "回答", "各题答案"),
    ("", "即可", "就好"),
    ("。", "：", "！"),
)
_HAN = re.compile("[\u4e00-\u9fff]")


def vary(prompt: str, rng: random.Random) -> str:
    """Add one of 25,920 closing lines, so that no cache or sticky route sees a repeat."""
    parts = _CHINESE if _HAN.search(prompt) else _ENGLISH
    return prompt + "\n" + "".join(rng.choice(options) for options in parts)


def question_request(name: RequestId, prompt: str, rng: random.Random) -> Request:
    turns = (vary(prompt, rng),)
    return Request(name, turns, QUESTION_CAP, topic=text_id(prompt), normalise=choices)


def question_block(
    prompt: str, stage: int, size: int, rng: random.Random, peer: int | None = None
) -> list[Request]:
    names = (RequestId.of(PROBE_NAME, text_id(prompt), stage, i, peer=peer) for i in range(size))
    return [question_request(name, prompt, rng) for name in names]


def kept_on_resume(observation: Observation) -> bool:
    """A baseline must know of every loss that the answer itself may have caused."""
    return observation.fault not in ("auth", "quota", "rate", "connection")


def _other_cap(reply: Observation, longest_cut: int) -> bool:
    """Whether it may have had more or less room than the cap. A token is a byte at least, and
    seldom under two. Until some reply is cut, the counts may be a gateway's rough estimate."""
    tokens = None if reply.thought else reply.output_tokens
    if tokens is None:
        return reply.length > (1.5 * longest_cut or 2 * QUESTION_CAP)
    if reply.finish == "length":
        return abs(tokens - QUESTION_CAP) > QUESTION_CAP // 10
    return reply.length > QUESTION_CAP and tokens > QUESTION_CAP * (1 if longest_cut else 0.8)


def blocks_of(seen: Sequence[Observation]) -> tuple[Block, ...]:
    """Each key ends with the question, the stage and the place in the block."""
    grouped: dict[tuple[str, int], list[Observation]] = {}
    for each in seen:
        question, stage, _ = each.id.key[-3:]
        grouped.setdefault((question, int(stage)), []).append(each)
    longest_cut = max((e.length for e in seen if e.answer and e.finish == "length"), default=0)
    blocks = []
    for (question, number), asked in grouped.items():
        answered = sorted((each for each in asked if each.answer), key=lambda e: e.retries > 0)
        cut = (len(each.answer or ()) for each in answered if each.finish == "length")
        blocks.append(
            Block(
                question,
                number,
                tuple(each.answer for each in answered if each.answer),
                planned=len(asked),
                retried=sum(each.retries > 0 for each in answered),
                failures=sum(each.retries for each in asked),
                shortest_cut=min(cut, default=None),
                other_cap=any(_other_cap(each, longest_cut) for each in answered),
            )
        )
    return tuple(blocks)


MAX_QUESTIONS = 64
MAX_LENGTH = 1000


def prompts_for(private: Sequence[str]) -> list[str]:
    """Built-in questions fill up a list that is too short for any verdict."""
    # Equal prompts make baselines comparable, so spacing must not tell two copies apart.
    prompts = list(dict.fromkeys(filter(None, (" ".join(line.split()) for line in private))))
    if (private and not 0 < len(prompts) <= MAX_QUESTIONS) or any(
        len(p) > MAX_LENGTH for p in prompts
    ):
        raise UsageError(
            f"--questions needs 1 to {MAX_QUESTIONS} questions, one a line, of at most "
            f"{MAX_LENGTH} characters each.",
            f"--questions 需要 1 到 {MAX_QUESTIONS} 个问题，每行一个，"
            f"每个不超过 {MAX_LENGTH} 个字符。",
        )
    if not prompts:
        return list(QUESTIONS)
    fill = [prompt for prompt in QUESTIONS if prompt not in prompts]
    return prompts + fill[: max(0, int(MIN_QUESTIONS) - len(prompts))]
