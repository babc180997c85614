"""Mock models that count tokens as real ones do."""

from dataclasses import replace

from sothstan.catalog.tokenizer_bank import BANK
from sothstan.mock import AQUA
from sothstan.probes.bill.texts import TEXTS, prompt_for


def counting_as(name):
    """tools/gen_tokenizer_bank.py --verify does this with the real tokenizers."""
    known = dict(zip(map(prompt_for, TEXTS), BANK[name].counts, strict=True))
    return replace(AQUA, count=lambda text: known.get(text) or AQUA.count(text))
