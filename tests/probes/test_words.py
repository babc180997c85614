import random
import re
import sys

import pytest

from sothstan.identity.baselines.questions import QUESTIONS, vary
from sothstan.identity.baselines.words import CHOICES_KEPT, choices
from sothstan.probes.bill.texts import TWINS, adversarial_texts
from sothstan.probes.tampering.effort_numbers import lone_number
from sothstan.types import Reply


@pytest.mark.parametrize(
    "text",
    [
        "1. Blue\n2. New York\n3. 42\n4. 熊猫",
        "blue, new york, 42, 熊猫.",
        "- **Blue**\n- *New York*\n- `42`\n- 熊猫\n",
        "１、ＢＬＵＥ\n２、New York\n３、４２\n４、熊猫。",
        "1) Blue\r\n2) New York\r\n3) 42\r\n4) 熊猫",
        "1. Blue 2. New York 3. 42 4. 熊猫",
    ],
)
def test_list_marks_markdown_case_and_width_change_no_answer(text):
    assert choices(Reply(text)) == ("blue", "new_york", "42", "熊猫")


def test_a_label_keeps_its_answer():
    assert choices(Reply("Color: blue\nAnimal: red fox")) == ("color_blue", "animal_red")


def test_any_text_gives_a_few_short_words_that_can_be_stored():
    rng = random.Random(0)
    alphabet = "ab1. \n\t,:、。*#熊猫\x00\x1b\u2028\u200d\ufdfa😀ßİ_"
    for _ in range(2000):
        answer = choices(Reply("".join(rng.choices(alphabet, k=rng.randint(0, 200)))))
        stored = " ".join(answer)
        assert len(answer) <= CHOICES_KEPT
        assert (tuple(stored.split()), stored.isprintable(), len(stored) <= 400) == (
            answer,
            True,
            True,
        )


@pytest.mark.parametrize(
    ("text", "expected"),
    [("**40**", "40"), ("It is 40.", "40"), ("40.5", "40.5"), ("32 or 48", "none")],
)
def test_numbers(text, expected):
    assert lone_number(Reply(text)) == (expected,)


def test_the_variation_seldom_repeats():
    rng = random.Random(0)
    for prompt in QUESTIONS:
        assert len({vary(prompt, rng) for _ in range(200)}) > 195


def test_twins_have_the_same_make_up_and_adversarial_texts_follow_their_seed():
    for first, second in TWINS:
        assert [len(word) for word in first.split()] == [len(word) for word in second.split()]
    assert adversarial_texts(1) == adversarial_texts(1) != adversarial_texts(2)


def test_no_pattern_is_compiled_at_import():
    """Together they take longer than the rest of the probes, and most commands use none."""
    modules = [m for name, m in sys.modules.items() if name.startswith("sothstan.probes.")]
    assert len(modules) > 30
    assert [v for m in modules for v in vars(m).values() if isinstance(v, re.Pattern)] == []
