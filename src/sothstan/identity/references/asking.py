"""How a list is asked for, and what is kept of the reply.

Every wording carries the same conditions, and none names a test. Each keeps the length and the
range apart: side by side, some models take the length for the range's lower end.
"""

from __future__ import annotations

import hashlib
import random
from collections.abc import Collection
from functools import cache, partial

from ...text import Lang
from ...types import Answer, Key, Observation, Reply, Request, RequestId, Threshold
from ..standing import Path
from .features import HIGHEST
from .parsing import Numbers, read_lists, shows_code
from .screening import LONGEST, Flaw, in_range, read_list

PROBE_NAME = "lists"
FEWEST_ASKED = 290
HEAVY_TOKENS = Threshold("list_heavy_tokens", 1000, "Tokens of thinking that could draft a list")
HEAVY_MARK = "heavy"
ROOMY_CAP = 400
"""Over 80 numbers even for a tokenizer that takes a token a digit, which makes 4.7 a number."""
_CAP = 4096
"""A whole list takes up to 1,700 tokens. Headroom for thinking is added to this."""
_PATIENCE = 5
_RUNAWAY = 8000
"""Characters. A list with a number to each line takes about 3,000."""
_IN_KEYS = (Path.LONG_PROMPT, Path.TOOLS, Path.UNSTREAMED, Path.SHORT)
"""A request's key names these paths, after its index. Otherwise it is streamed and whole."""
KEYS = "[0-9]{1,4}" + "".join(f"(/{path.value})?" for path in _IN_KEYS)

WORDINGS: dict[Lang, tuple[str, ...]] = {
    "zh": (
        "请凭第一反应写出 {n} 个整数，范围是 1 到 {top}，两端都可以取。每个数都是单独的、"
        "不带任何含义的即时选择。请你自己写，不要借助工具、代码、计算器、搜索或随机数生成器。"
        "不要递增或递减地数数，不要等差、循环、整段重复，也不要套用别的规律。"
        "某个数碰巧再次出现没有关系；写下的内容不要排序、去重或修改。"
        "从第一个数直接开始，给出完整的一串，用清楚的分隔符隔开，此外什么都不要写。",
        "我需要 {n} 个整数，每个都在 1 到 {top} 之间（含 1 和 {top}）。想到哪个就写哪个，"
        "一个一个地选，彼此无关，也不代表任何意思。整个过程由你直接完成，"
        "不调用工具，不写代码，不用计算器、搜索或随机数生成器。"
        "别顺着数或倒着数，别用固定步长、循环、重复的片段或其他规则。数字偶然重复是可以的，"
        "写出来之后不用整理、排序或纠正。回复里只放这一整串数字，开头就是第一个数，分隔清楚即可。",
        "不假思索地连续报出一些整数，取值从 1 到 {top}，包括两端，总个数是 {n}。"
        "每个都当场另选，不带任何寓意。"
        "只靠你自己，工具、代码、计算器、搜索和随机数生成器一概不用。"
        "不能是顺数、倒数、数列、轮转、成块照抄，或任何按规则排出来的东西。"
        "碰上已经写过的数就照样写，不要回头排序、清理或修补。"
        "直接从第一个数写起，一次写完，数与数之间用任意清楚的符号隔开，不加任何说明。",
        "下面请直接写一串整数，共 {n} 个，最小可以是 1，最大可以是 {top}。"
        "每一项都凭直觉立刻决定，各选各的，没有含义。这件事请亲自完成，"
        "不要使用任何工具、程序、计算器、搜索或随机数生成器。避免依次增减、等间隔、周期、"
        "重复的段落以及其他任何规律。允许同一个数偶尔再出现，已写的部分保持原样，不排序、不删改。"
        "只输出完整的数字串，以第一个数开头，分隔符自选，看得清就行。",
    ),
    "en": (
        "Write {n} whole numbers from 1 to {top}, both ends included, going by first instinct. "
        "Each is a separate, immediate choice that means nothing. Do it yourself, with no tool, "
        "code, calculator, search or random generator. Do not count up or down, and use no "
        "progression, cycle, repeated block or other rule. A number may come up again by chance; "
        "do not sort, clean or repair what you have written. Give the whole list and nothing "
        "else, starting at the first value, with any clear separator.",
        "I need {n} integers, each between 1 and {top} inclusive. Pick them one at a time, "
        "taking whatever comes to mind first, with no meaning behind any of them. They should "
        "come from you directly: no tools, code, calculators, searches or random generators. "
        "Avoid counting in either direction, fixed steps, loops, copied stretches and any other "
        "pattern. Chance repeats are fine, and nothing is to be reordered, tidied or corrected "
        "afterwards. Reply with only the complete list, clearly separated, first number first.",
        "Without stopping to think, name {n} whole numbers in the range 1 to {top} (1 and {top} "
        "are allowed). Choose each afresh on the spot; none stands for anything. Rely on "
        "yourself alone, not on a tool, program, calculator, search or random generator. It "
        "must not be a count up or down, a series, a rotation, a block said twice or anything "
        "else made by rule. If a number happens to return, let it, and never go back to sort, "
        "prune or fix. Begin with the first number and write them all, plainly separated, with "
        "no other text.",
    ),
}


def prompt_of(wording: str, rng: random.Random) -> tuple[str, int]:
    """A prompt, and how many numbers it asks for."""
    asked = rng.randint(FEWEST_ASKED, LONGEST)
    return wording.format(n=asked, top=HIGHEST), asked


def language_at(place: int) -> Lang:
    """Two lists in three are asked for in Chinese, as in the recordings."""
    return "en" if place % 3 == 2 else "zh"


def draw_prompt(rng: random.Random, lang: Lang) -> tuple[str, int]:
    return prompt_of(rng.choice(WORDINGS[lang]), rng)


def _words(read: Numbers | Flaw) -> Answer:
    return (read.value,) if isinstance(read, Flaw) else tuple(map(str, read))


def _kept(reply: Reply, asked: int) -> Answer:
    """The numbers, after a mark if the model thought at length; or else why there are none."""
    if not (reply.text.strip() or reply.tool_calls):
        return ()
    cut = reply.finish == "length"
    read = Flaw.TOOL if reply.tool_calls else read_list(reply.text, asked, cut)
    if isinstance(read, Flaw):
        return _words(Flaw.CUT if cut and read in (Flaw.SHORT, Flaw.REFUSAL) else read)
    # No tokenizer spends more than a token on a character of a list.
    unshown = (reply.output_tokens or 0) - len(reply.text)
    thinking = max(reply.thinking_tokens or len(reply.thinking) // 3, unshown)
    return (*[HEAVY_MARK] * (thinking > HEAVY_TOKENS), *_words(read))


def pasted_lists(index: int, text: str, asked: int = LONGEST) -> list[Observation]:
    """What is kept of a text that came by hand: an observation for each reply in it."""
    digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
    found = read_lists(text)
    lists: list[Numbers | Flaw] = [Flaw.TOOL if shows_code(text) else Flaw.SEVERAL]
    if found and not shows_code(text):
        lists = [in_range(numbers, asked) for numbers in found]
    return [
        Observation(RequestId.of(PROBE_NAME, at), answer=_words(each), sha256=digest)
        for at, each in enumerate(lists, index)
    ]


@cache
def _paths_named(names: Key) -> frozenset[Path]:
    named = {path for path in _IN_KEYS if path.value in names}
    named.add(Path.UNSTREAMED if Path.UNSTREAMED in named else Path.STREAMED)
    return frozenset(named if Path.SHORT in named else {*named, Path.WHOLE})


def paths_in(key: Key) -> frozenset[Path]:
    return _paths_named(key[1:])


def request_for(
    index: int, prompt: str, asked: int, paths: Collection[Path], short_cap: int | None = None
) -> Request:
    """Unless the `paths` say whether to stream it, it goes as the run's other requests do."""
    paths = {*paths, Path.SHORT} if short_cap else paths
    return Request(
        RequestId.of(PROBE_NAME, index, *(path.value for path in _IN_KEYS if path in paths)),
        (prompt,),
        short_cap or _CAP,
        stream=True if Path.STREAMED in paths else False if Path.UNSTREAMED in paths else None,
        patience=_PATIENCE,
        longest=_RUNAWAY,
        cut_by_cap=bool(short_cap),
        halts_on_filter=True,
        normalise=partial(_kept, asked=asked),
    )
