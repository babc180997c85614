"""Mock models that count tokens as real ones do."""

from dataclasses import replace

from sothstan.catalog.tokenizer_bank import BANK
from sothstan.mock import AQUA
from sothstan.probes.bill.texts import PASSAGES, TEXTS, prompt_for


def counting_as(name):
    """Exactly so for the texts and the first long passage, and otherwise as the mock does.
    tools/real_relays.py has the real tokenizers."""
    entry = BANK[name]
    known = dict(zip(map(prompt_for, TEXTS), entry.counts, strict=True))
    more = entry.passage - BANK["o200k"].passage

    def count(text):
        return known.get(text) or AQUA.count(text) + more * (PASSAGES[0] in text)

    return replace(AQUA, count=count)
