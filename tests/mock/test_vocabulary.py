import re

import pytest

from sothstan import ApiClient
from sothstan.identity.baselines.questions import QUESTIONS
from sothstan.mock import AQUA, CORAL, Relay
from sothstan.mock.vocabulary import suited_to


def answers(model, prompt):
    client = ApiClient("http://localhost/v1", model.name, transport=Relay(model))
    return client.ask(prompt, 200).text.split(", ")


@pytest.mark.parametrize("prompt", QUESTIONS)
def test_each_built_in_item_gets_a_word_that_suits_it(prompt):
    items = re.findall(r"(?m)^\d+\. (.*)", prompt)
    given = answers(CORAL, prompt + "\nIn order.")
    assert all(word in suited_to(item) for item, word in zip(items, given, strict=True))


def test_a_fruit_is_a_fruit():
    assert "mango" in suited_to("Name a fruit.")
    assert set(answers(AQUA, "Name a fruit.")) <= set(suited_to("Name a fruit."))
