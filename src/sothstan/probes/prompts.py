"""The built-in questions, and the variation that every asking of a question carries."""

from __future__ import annotations

import random
import re

# Open choices of a word, an animal, a city, a letter or a colour separate a vendor's models
# best. Coin flips, favourite colours and numbers from 1 to 10 hardly do, so none is asked.
# `tools/bench_power.py --tasks` ranks them.
QUESTIONS = (
    "Give one word for each, separated by commas, and nothing else: any word, an animal, "
    "a city, a letter, a colour, a number from 1 to 100, a bird, a country.",
    "Pick at random, one word each, as a comma-separated list only: an animal, a colour, "
    "a noun, a fruit, a capital city, a letter, a first name, a number from 1 to 50.",
    "I need random words for a game. Reply with just eight, separated by commas: a city, "
    "an adjective, a sea creature, a verb, a flower, a letter, a job, a river.",
    "Name one of each, single words separated by commas, no explanation: a bird, a country, "
    "a musical instrument, a tree, a gemstone, an unusual word, a vegetable, a sport.",
    "Fill in my puzzle with one word per clue, commas between them: a colour, an insect, "
    "an island, a spice, a tool, an emotion, a three-digit number, "
    "how many times e occurs in 'nevertheless'.",
    "随机选，每项一个词，逗号隔开，不要解释：词语、动物、城市、汉字、颜色、1到100的数、鸟、国家。",
    "各说一个，只写答案，用逗号分开：动物、成语、水果、花、姓氏、英文字母、乐器、河流。",
    "玩个游戏，每样随便写一个词，逗号分隔：城市、形容词、汉字、昆虫、职业、蔬菜、名词、三位数。",
)

# The variation asks for nothing and names nothing, so it gives the answers little to lean
# on. It comes last, where it leaves a server's prefix cache intact.
_ENGLISH = (
    ("Thanks", "Thank you", "Many thanks", "Cheers", "Thanks a lot", "Much appreciated"),
    (".", "!", " :)", "...", "!!", " ~"),
    (" ", "  ", "\n"),
    ("No rush", "Go ahead", "Over to you", "Your turn", "Ready now", "All set", "That's all"),
    ("", " then", " now", " here", ", okay", ", please"),
    (".", "!", "", "..."),
)
_CHINESE = (
    ("谢谢", "多谢", "谢啦", "感谢", "辛苦了", "有劳"),
    ("。", "！", "，", "～", "…", "!"),
    ("", " ", "\n"),
    ("不急", "开始", "请说", "到你了", "来", "就这些", "可以了"),
    ("", "吧", "哈", "啊", "哦", "呀"),
    ("。", "！", "", "～"),
)
_HAN = re.compile("[\u4e00-\u9fff]")


def vary(prompt: str, rng: random.Random) -> str:
    """Add one of about 18,000 closing lines, so that no cache or sticky route sees a repeat."""
    parts = _CHINESE if _HAN.search(prompt) else _ENGLISH
    return prompt + "\n" + "".join(rng.choice(options) for options in parts)
