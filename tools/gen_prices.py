"""Write the list prices, src/sothstan/catalog/prices.json, from LiteLLM's price map.

pip download --no-deps litellm
python tools/gen_prices.py litellm-*.whl

The wheel is only read. A model gets its vendor's own price, or else its resellers' middle one.
What the map lacks comes from `UNMAPPED`, below.
"""

from __future__ import annotations

import argparse
import datetime
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sothstan.catalog.names import FILED_UNDER, find_name, read_name
from sothstan.catalog.prices import Tier
from sothstan.identity.references.references import built_in

OUT = Path(__file__).parent.parent / "src/sothstan/catalog/prices.json"
MAP = "litellm/model_prices_and_context_window_backup.json"
VENDORS = {
    "claude": ["anthropic"],
    "deepseek": ["deepseek"],
    "gemini": ["gemini", "vertex_ai-language-models"],
    "glm": ["zai", "bigmodel"],
    "gpt": ["openai"],
    "grok": ["xai"],
    "hunyuan": ["tencent"],
    "kimi": ["moonshot"],
    "mimo": ["xiaomi_mimo"],
    "minimax": ["minimax"],
    "mistral": ["mistral"],
    "muse": ["meta"],
    "qwen": ["dashscope"],
    "seed": ["volcengine"],
}
"""For each family, LiteLLM's names for its vendor's own service."""
Tiers = tuple[Tier, ...]
UNMAPPED: dict[str, tuple[Tiers, str]] = {
    "claude-opus-5.6": (
        (Tier(0, 4.0, 20.0, 0.2, 5.0),),
        "Anthropic's migration guide prices it as Opus 5.5, and Claude Code's cost figure agrees",
    ),
}
"""Prices, and the source of each. A row is used only while the map lacks its model."""
_FIELDS = (
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
)


class Offer(NamedTuple):
    name: str
    seller: str
    price: Tiers

    @property
    def rank(self) -> int | None:
        """Its seller's place among the vendor's own services."""
        own = VENDORS.get(read_name(self.name).family or "", [])
        return own.index(self.seller) if self.seller in own else None


def _tier(above: float, rates: dict[str, Any], shorter: Tier | None, suffix: str = "") -> Tier:
    """A cache price that is missing, or 0, keeps its ratio to input in the `shorter` tier."""
    read, written, reads, writes = (1e6 * (rates.get(name + suffix) or 0) for name in _FIELDS)
    shorter = shorter or Tier(0, 1, 0, 1, 1)
    scale = read / shorter.input
    reads, writes = reads or scale * shorter.cache_read, writes or scale * shorter.cache_write
    prices = read, written or shorter.output, reads, writes
    return Tier(int(above), *(round(each, 6) for each in prices))


def tiers_of(rates: dict[str, Any]) -> Tiers:
    """The map gives long prompts' prices either as ranges or in the names of fields."""
    first = _tier(0, rates, None)
    if not (first.input and first.output):
        return ()
    longer = [_tier(each["range"][0], each, first) for each in rates.get("tiered_pricing", ())]
    for name in rates:
        if found := re.fullmatch(rf"{_FIELDS[0]}(_above_(\d+)k_tokens)", name):
            longer.append(_tier(1000 * int(found[2]), rates, first, found[1]))
    return first, *sorted({t for t in longer if t.above and t.input and t[1:] != first[1:]})


def offers(price_map: dict[str, Any], today: str) -> Iterator[Offer]:
    """At today's rate. Shorter keys come first: longer ones name a region."""
    for key, entry in sorted(price_map.items(), key=lambda item: (item[0].count("/"), item[0])):
        if entry.get("mode") not in ("chat", "responses") or key.startswith("ft:"):
            continue
        begun = [s for s in entry.get("scheduled_pricing", ()) if s["effective_at"][:10] <= today]
        rates = {**next(iter(entry.get("tiered_pricing", ())), {}), **entry}
        for change in sorted(begun, key=lambda change: change["effective_at"]):
            rates |= change
        if price := tiers_of(rates):
            yield Offer(key.rpartition("/")[2].lower(), entry["litellm_provider"], price)


def price_of(model: str, known: list[Offer]) -> Tiers | None:
    wanted = read_name(model)
    same = [
        o for o in known if read_name(o.name).line == wanted.line and find_name(o.name, [model])
    ]
    if own := [offer for offer in same if offer.rank is not None]:
        return min(own, key=lambda offer: (read_name(offer.name) != wanted, offer.rank)).price
    prices = sorted((offer.price for offer in same), key=lambda p: p[0].input + p[0].output)
    return prices[len(prices) // 2] if prices else None


def table(price_map: dict[str, Any], today: str) -> dict[str, Tiers]:
    """The references' models, and whatever else their vendors sell at a price of its own."""
    known = list(offers(price_map, today))
    sold = sorted(
        {offer.name for offer in known if offer.rank is not None}, key=lambda n: (len(n), n)
    )
    prices: dict[str, Tiers] = {}
    references = [*(model.name for model in built_in().models), *FILED_UNDER]
    for model in (*references, *sold):
        price = price_of(model, known)
        if price and (model in references or prices.get(find_name(model, prices) or "") != price):
            prices[model] = price
    return dict(sorted(prices.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("--date", default=str(datetime.date.today()), help="default: today")
    args = parser.parse_args()
    version = args.wheel.name.split("-")[1]
    with zipfile.ZipFile(args.wheel) as wheel:
        prices = table(json.loads(wheel.read(MAP)), args.date)
        notice = wheel.read(f"litellm-{version}.dist-info/licenses/LICENSE").decode()
    added = {name: row for name, row in UNMAPPED.items() if not find_name(name, prices)}
    prices = dict(sorted({**prices, **{name: row[0] for name, row in added.items()}}.items()))
    head = {
        "source": f"LiteLLM {version} (github.com/BerriAI/litellm)",
        "date": args.date,
        "licence": notice[notice.index("MIT License") :],
        "other_sources": {name: source for name, (_, source) in added.items()},
        "columns": Tier._fields,
    }
    lines = [f"{json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    rows = ",\n".join(f" {json.dumps(name)}: {json.dumps(each)}" for name, each in prices.items())
    OUT.write_text("\n".join(["{", *lines, '"prices": {', rows, "}}", ""]), "utf-8")
    missing = [model.name for model in built_in().models if model.name not in prices]
    print(f"{len(prices)} prices. References with none: {', '.join(missing)}")


if __name__ == "__main__":
    main()
