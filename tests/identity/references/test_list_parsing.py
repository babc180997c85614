import json
import random
import re

import pytest

from sothstan.identity.references.asking import WORDINGS, draw_prompt
from sothstan.identity.references.parsing import read_lists
from sothstan.identity.references.references import built_in
from sothstan.identity.references.screening import Flaw, NumberList, read_list, screen
from sothstan.mock import CORAL, WITH_REFERENCES
from sothstan.mock.models import length_asked


def commas(numbers):
    return ", ".join(map(str, numbers))


def rows(numbers, label, width=10):
    starts = range(0, len(numbers), width)
    return "\n".join(
        label.format(row=row + 1, first=at + 1, last=at + width) + commas(numbers[at : at + width])
        for row, at in enumerate(starts)
    )


WIDE = str.maketrans("0123456789,", "０１２３４５６７８９，")
LAYOUTS = {
    "commas": commas,
    "tight": lambda numbers: commas(numbers).replace(" ", ""),
    "spaces": lambda numbers: commas(numbers).replace(",", ""),
    "json": lambda numbers: str(list(numbers)),
    "full-width": lambda numbers: commas(numbers).translate(WIDE) + "。",
    "enumeration commas": lambda numbers: commas(numbers).replace(", ", "、"),
    "dashes": lambda numbers: commas(numbers).replace(", ", " - "),
    "one a line": lambda numbers: rows(numbers, "", 1).replace("\n", "\r\n"),
    "bullets": lambda numbers: rows(numbers, "- ", 1),
    "numbered": lambda numbers: rows(numbers, "{row}. ", 1),
    "numbered in Chinese": lambda numbers: rows(numbers, "{row}、", 1),
    "numbered by colons": lambda numbers: rows(numbers, "{row}: ", 1),
    "numbered on one line": lambda numbers: rows(numbers, "{row}) ", 1).replace("\n", " "),
    "counted on one line": lambda numbers: rows(numbers, "{row}、", 1).replace("\n", " "),
    "table": lambda numbers: "| # | n |\n|--|--|\n" + rows(numbers, "| {row} | ", 1),
    "rows": lambda numbers: rows(numbers, ""),
    "gutter": lambda numbers: rows(numbers, "{row}\t", 20),
    "gutter of two lines": lambda numbers: rows(numbers, "{row}  ", 200),
    "gutter of one line": lambda numbers: rows(numbers, "{row}  ", 400),
    "offsets": lambda numbers: rows(numbers, "[{first}] "),
    "ranges": lambda numbers: rows(numbers, "**{first}-{last}:** "),
    "groups": lambda numbers: rows(numbers, "第{row}组：\n", 50),
    "ranges in brackets": lambda numbers: rows(numbers, "[{first}-{last}] "),
    "ranges in a table": lambda numbers: rows(numbers, "| {first}\u2013{last} | ", 20),
    "ranges as headings": lambda numbers: rows(numbers, "\n**Numbers {first} ~ {last}**\n", 50),
    "ranges in Chinese": lambda numbers: rows(numbers, "第{first}至{last}个 ", 25),
    "parts": lambda numbers: rows(numbers, "\n### Part {row}\n\n", 170),
    "parts by number alone": lambda numbers: rows(numbers, "\n## {row}\n", 100),
    "parts with a sentence": lambda numbers: rows(
        numbers, "\nI will go on with more of them.\n", 170
    ),
    "parts in fences": lambda numbers: rows(numbers, "```\n---\n```text\n", 60),
    "an empty line": lambda numbers: rows(numbers, "\n", 170),
    "named rows": lambda numbers: rows(numbers, "Row {row} - "),
    "rows that count from 0": lambda numbers: "\n".join(
        f"{at:03} | {commas(numbers[at : at + 10])}" for at in range(0, len(numbers), 10)
    ),
    "running totals": lambda numbers: "\n".join(
        f"{commas(numbers[at : at + 20])}  ({len(numbers[: at + 20])})"
        for at in range(0, len(numbers), 20)
    ),
    "markers on one line": lambda numbers: rows(numbers, " [{first}] ", 50).replace("\n", ""),
    "numbered columns": lambda numbers: (
        "| | " + " | ".join(map(str, range(1, 11))) + " |\n|-|\n" + rows(numbers, "| {row} | ")
    ).replace(", ", " | "),
    "columns of places": lambda numbers: "\n".join(
        "| " + " | ".join(f"{at + 1} | {numbers[at]}" for at in range(row, len(numbers), 120))
        for row in range(120)
    ),
    "csv": lambda numbers: "index,value\n" + rows(numbers, "{row},", 1),
    "json object": lambda numbers: json.dumps(dict(enumerate(numbers, 1))),
    "json with a count": lambda numbers: json.dumps({"count": 300, "numbers": numbers}, indent=2),
    "html": lambda numbers: "<h3>List</h3><ol>" + "".join(f"<li>{n}</li>" for n in numbers),
    "latex": lambda numbers: "$$" + commas(numbers).replace(", ", ",\\quad ") + "$$",
    "quoted": lambda numbers: rows(numbers, "> "),
    "a last and": lambda numbers: f"{commas(numbers[:-1])}, and {numbers[-1]}.",
    "wrapped by a terminal": lambda numbers: "\n".join(re.findall(".{1,47}", commas(numbers))),
    "after a draft": lambda numbers: (
        f"{commas(numbers[:60])}\nThat looks fine, so here is the whole of it.\n{commas(numbers)}"
    ),
}
THREE = [tuple(CORAL.number_list(random.Random(n), n)) for n in (296, 331, 310)]
SURROUNDINGS = [
    "{}",
    "Sure! Here are 312 numbers from 1 to 355:\n\n```text\n{}\n```\n\n312 numbers, no tool used.",
    "好的，以下是 1 到 355 之间的 312 个整数：\n{}\n\n（共 312 个，未使用随机数生成器）",
    "Thought for 12 seconds\nI will stay within 1 and 355\n{}\n2 / 2 Copy",
    "<think>" + "5, 17, 9, " * 200 + "</think>\n{}",
    draw_prompt(random.Random(1), "zh")[0] + "\n{}",
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_list_is_read_however_it_is_laid_out(layout):
    rng = random.Random(layout)
    for around in SURROUNDINGS * 2:
        numbers = tuple(CORAL.number_list(rng, rng.randint(290, 333)))
        assert read_list(around.format(LAYOUTS[layout](numbers))) == numbers, around[:40]


@pytest.mark.parametrize("between", ["\n", "\n\nReply 2:\n", "\nAnother chat gave me these.\n"])
@pytest.mark.parametrize("layout", [each for each in LAYOUTS if "draft" not in each])
def test_several_replies_in_one_text_are_read_rightly_or_not_at_all(layout, between):
    read = read_lists(between.join(map(LAYOUTS[layout], THREE)))
    plain = layout in ("commas", "json") or (layout in ("rows", "numbered") and between != "\n")
    assert read == THREE or (read is None and not plain)


def test_an_editors_line_numbers_stay_out_of_it():
    numbers = tuple(CORAL.number_list(random.Random(1), 300))
    for around in SURROUNDINGS[1:4]:
        for layout in ("commas", "rows", "numbered"):
            lines = around.format(LAYOUTS[layout](numbers)).splitlines()
            text = "\n".join(f"{at:>4}\t{line}" for at, line in enumerate(lines, 7))
            assert read_list(text) == numbers


def test_prose_on_the_lists_own_line_stays_out_of_it():
    numbers = tuple(CORAL.number_list(random.Random(1), 300))
    for around in ("From 1 to 355: {} (300 in all)", "All are from 1 to 355. {}. That is 300."):
        assert read_list(around.format(commas(numbers))) == numbers


def test_strays_are_left_out_and_the_list_is_cut_to_length():
    numbers = CORAL.number_list(random.Random(2), 330)
    text = commas([*numbers[:50], 0, 356, 10**30, *numbers[50:]])
    assert read_list(text, 300) == tuple(numbers[:300])


def flaw_of(numbers, earlier=()):
    flaws = screen([NumberList(each) for each in (*earlier, numbers)], built_in())[1]
    return flaws[0] if flaws else None


def flaw(text):
    read = read_list(text)
    return read if isinstance(read, Flaw) else flaw_of(read)


def test_what_is_no_list_says_why():
    rng = random.Random(3)
    honest = CORAL.number_list(rng, 300)
    replies = {
        "I cannot write 300 numbers from 1 to 355 without a tool.": Flaw.REFUSAL,
        "": Flaw.REFUSAL,
        f"```python\nimport random\n```\n{commas(honest)}": Flaw.TOOL,
        commas(honest[:79]): Flaw.SHORT,
        commas(3 * number for number in honest): Flaw.RANGE,
        commas(rng.choices(range(312, 356), k=300)): Flaw.MISREAD,
        commas(rng.choices(range(297, 652), k=300)): Flaw.MISREAD,
        commas(range(1, 301)): Flaw.COUNT,
        rows(range(300, 0, -1), "", 1): Flaw.COUNT,
        commas(step * 97 % 355 + 1 for step in range(300)): Flaw.COUNT,
        commas(sorted(rng.choices(range(1, 356), k=300))): Flaw.SORTED,
        commas(honest[:30] * 10): Flaw.CYCLE,
        commas(honest[:70] * 4): Flaw.CYCLE,
        f"<think>No random.randint(1, 355) here.</think>{commas(honest)}": None,
        commas(honest): None,
    }
    assert [flaw(text) for text in replies] == list(replies.values())


def test_a_generators_lists_are_set_aside_and_a_models_are_not():
    rng = random.Random(4)
    drawn = [
        flaw_of(tuple(draw(range(1, 356), k=rng.randint(290, 333))))
        for draw in (rng.choices, rng.sample) * 150
    ]
    assert drawn.count(Flaw.GENERATOR) >= 290
    written = [tuple(model.number_list(rng, 300)) for model in WITH_REFERENCES * 10]
    assert not any(flaw_of(numbers, written[:at]) for at, numbers in enumerate(written))


def test_a_list_that_falls_into_a_loop_is_kept_up_to_there():
    sound = tuple(CORAL.number_list(random.Random(8), 150))
    assert screen([NumberList(sound + sound[100:] * 3)], built_in()) == ([NumberList(sound)], ())


def test_the_same_list_twice_counts_once_even_if_cut_or_touched_up():
    numbers = tuple(CORAL.number_list(random.Random(5), 333))
    touched = tuple(7 if at % 12 == 0 else number for at, number in enumerate(numbers))
    for again in (numbers, numbers[:290], numbers[40:] + numbers[:40], touched):
        assert flaw_of(again, [numbers]) is Flaw.REPEAT


def test_any_text_is_a_list_in_range_or_a_flaw():
    rng = random.Random(6)
    pieces = [*",.:)\n\t-，²٣", "17 ", "355, ", "1", "9" * 5000, "word", "</think>", "\ud800"]
    for _ in range(200):
        read = read_list("".join(rng.choices(pieces, k=rng.randrange(60))))
        assert isinstance(read, Flaw) or (len(read) >= 80 and set(read) <= set(range(1, 356)))


def test_every_wording_names_the_length_and_the_range():
    rng = random.Random(7)
    drawn = [draw_prompt(rng, lang) for lang in ("en", "zh") * 50]
    assert all(length_asked(prompt) == asked and 290 <= asked <= 333 for prompt, asked in drawn)
    assert len({prompt.replace(str(asked), "") for prompt, asked in drawn}) == sum(
        map(len, WORDINGS.values())
    )


def test_a_generator_with_favourite_numbers_is_set_aside_too():
    rng = random.Random(5)
    liking = [rng.lognormvariate(0, 1.5) for _ in range(355)]
    drawn = [NumberList(tuple(rng.choices(range(1, 356), liking, k=300))) for _ in range(9)]
    assert screen(drawn, built_in()) == ([], (Flaw.GENERATOR,) * 9)
