"""The texts whose token counts are known: short ones, long passages, and plain words."""

from __future__ import annotations

import random
from collections.abc import Sequence
from itertools import cycle, islice

from ...identity.agent_context import briefing
from ...types import text_id

# Twins have the same number of characters of each class, but one is everyday text and the other
# is not. Any real tokenizer counts them very differently; a gateway's estimate cannot.
TWINS = (
    (
        "今天下午我们一起去图书馆学习然后回家吃饭休息",
        "龘靐齉爩鱻麤饕餮鬣魑魍魉龃龉旖旎彳亍耄耋觊觎",
    ),
    (
        "the children walked home together after school because nobody called",
        "qzx vbkqjwzx xjqkzv wqxz kjvqxzwb zqxjv bxqzkw jzvqxkw qxwvzj kzjxqv",
    ),
)

TEXTS = (
    *TWINS[0],
    "清晨的菜市场人声鼎沸，卖豆腐的阿姨一边找零，一边叮嘱客人路上小心。",
    "订单号 20481937561 已于 2031-07-19 08:45:03 发出，运费 ¥1,280.50，共 37 件。",
    "def merge(left, right):\n    while left and right:\n        yield min(left, right).pop(0)",
    "雨が上がったので、駅前の古本屋まで自転車でゆっくり出かけました。",
    *TWINS[1],
    "臺灣東部的鐵道沿著斷崖蜿蜒，車窗外盡是湛藍的太平洋與層疊的雲霧。",
    "分布式数据库在网络分区时必须在一致性与可用性之间做出取舍。",
    "山不言而水自流，客既去则门常掩；案有残卷，庭无俗尘，岁晚犹闻松子落。",
    "哈哈哈哈笑死我了，这也太离谱了吧！！！家人们谁懂啊😂😂🔥",
    "请把 Kubernetes 集群的 ingress 超时改成 30s，然后 rollout restart 一下。",
    "주말마다 할머니 댁 마당에서 감을 따고 따뜻한 보리차를 마셨습니다.",
    "Вечером мы долго сидели у костра и слушали, как шумит река.",
    "وصل القطار متأخرًا فانتظرنا في المقهى القريب من المحطة.",
    "ＡＢＣ１２３　（全角）【注意】《规则》～！？…——",
    "患者主诉间歇性胸闷三周，心电图示窦性心律不齐，建议复查肌钙蛋白。",
    "👩‍🔬👨‍👩‍👧‍👦🏳️‍🌈 สวัสดีตอนเช้า नमस्ते दुनिया",
    "甲方应于本合同生效之日起十五个工作日内，向乙方一次性支付全部价款。",
)

SHORTEST = 22
"""About how many tokens the shortest text's prompt takes, in any tokenizer."""
COPY = "Repeat this line and nothing else:\n"
SENTENCE = "The notes above were read with care, and nothing in them needs to change this week."


def _passage(briefings: int, texts: Sequence[str] = ()) -> str:
    rng = random.Random(0)
    return "\n".join([*(briefing(rng) for _ in range(briefings)), *texts])


# Baselines hold the counts of these. Each is past the 1,024 tokens below which few vendors cache.
PASSAGES = (_passage(2)[:5800], _passage(1, TEXTS * 2), _passage(2))

# Every word and comma is one token in every tokenizer of the bank, which its generator checks.
PLAIN_WORDS = tuple(
    "we set out at first light and took the old road to the top of the world , the day was long , "
    "the air was still , and we had no water left , so we went down by a big house to get some , "
    "an old man came out with a red book and a little food , he said that his home was not far , "
    "and that we could come with him if we had the time , it was a small white house with a green "
    "door and a well at the back , we had a good night there , and then he got out a map to show "
    "us the way , go left at the end of the road , he said , and do not go off at the first town , "
    "by the end of the next day we could see the city , and we went down to it ,".split()
)

_SCRIPTS = (
    (0x4E00, 0x9FA5),  # common and uncommon Han
    (0x4E00, 0x9FA5),
    (0x3400, 0x4DB5),  # Han extension A
    (0x20000, 0x2A6D6),  # Han extension B
    (0x3041, 0x3096),  # hiragana
    (0xAC00, 0xD7A3),  # hangul
    (0x0430, 0x044F),  # Cyrillic
    (0x0E01, 0x0E2E),  # Thai
    (0xFF10, 0xFF5A),  # fullwidth forms
    (0x30, 0x39),
    (0x61, 0x7A),
)
_PEOPLE, _TRADES = "👩👨🧑", "🔬🍳🚀🎨🔧🌾"


def prompt_for(text: str) -> str:
    """Text stands on both sides, so that no template's own tokens can merge with the text's."""
    return f"Note this down.\n{text}\nJust reply OK."


def key_for(text: str) -> str:
    return text_id(prompt_for(text))


def passage_prompt(passage: str, ticket: int) -> str:
    """The ticket, of six digits, keeps it out of any cache that an earlier request filled."""
    return f"Ticket {ticket}. For the record only:\n{passage}\n{COPY}{SENTENCE}"


def plain_words(tokens: int, commas: bool = True) -> str:
    words = (word for word in cycle(PLAIN_WORDS) if commas or word != ",")
    return " ".join(islice(words, tokens)).replace(" ,", ",")


def _piece(rng: random.Random) -> str:
    kind = rng.randrange(len(_SCRIPTS) + 2)
    if kind == len(_SCRIPTS):
        return f"{rng.choice(_PEOPLE)}\u200d{rng.choice(_TRADES)}"
    if kind > len(_SCRIPTS):
        return "".join(rng.choice("aeinou") + chr(rng.randint(0x300, 0x328)) for _ in range(3))
    return "".join(chr(rng.randint(*_SCRIPTS[kind])) for _ in range(rng.randint(2, 6)))


def adversarial_texts(seed: int) -> tuple[str, ...]:
    """Texts that a relay cannot have counted in advance unless it knows the seed."""
    rng = random.Random(f"texts {seed}")
    return tuple(" ".join(_piece(rng) for _ in range(rng.randint(3, 9))) for _ in TEXTS)
