"""Write the list prices, src/sothstan/catalog/prices.json, from LiteLLM's price map.

pip download --no-deps litellm
python tools/gen_prices.py litellm-*.whl

The wheel is only read. A model gets its vendor's own price, or else its resellers' middle one.
"""

from __future__ import annotations

import argparse
import datetime
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sothstan.catalog.names import FILED_UNDER, find_name, read_name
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


class Offer(NamedTuple):
    name: str
    seller: str
    price: tuple[float, float]
    """Dollars a million tokens, in and out."""

    @property
    def rank(self) -> int | None:
        """Its seller's place among the vendor's own services."""
        own = VENDORS.get(read_name(self.name).family or "", [])
        return own.index(self.seller) if self.seller in own else None


def offers(price_map: dict[str, Any], today: str) -> Iterator[Offer]:
    """At today's rate for a short prompt. Shorter keys come first: longer ones name a region."""
    for key, entry in sorted(price_map.items(), key=lambda item: (item[0].count("/"), item[0])):
        if entry.get("mode") not in ("chat", "responses") or key.startswith("ft:"):
            continue
        begun = [s for s in entry.get("scheduled_pricing", ()) if s["effective_at"][:10] <= today]
        rates = {**next(iter(entry.get("tiered_pricing", ())), {}), **entry}
        for change in sorted(begun, key=lambda change: change["effective_at"]):
            rates |= change
        read, written = (rates.get(f"{side}_cost_per_token") for side in ("input", "output"))
        if read and written:
            price = round(read * 1e6, 4), round(written * 1e6, 4)
            yield Offer(key.rpartition("/")[2].lower(), entry["litellm_provider"], price)


def price_of(model: str, known: list[Offer]) -> tuple[float, float] | None:
    wanted = read_name(model)
    same = [
        o for o in known if read_name(o.name).line == wanted.line and find_name(o.name, [model])
    ]
    if own := [offer for offer in same if offer.rank is not None]:
        return min(own, key=lambda offer: (read_name(offer.name) != wanted, offer.rank)).price
    prices = sorted((offer.price for offer in same), key=sum)
    return prices[len(prices) // 2] if prices else None


def table(price_map: dict[str, Any], today: str) -> dict[str, tuple[float, float]]:
    """The references' models, and whatever else their vendors sell at a price of its own."""
    known = list(offers(price_map, today))
    sold = sorted(
        {offer.name for offer in known if offer.rank is not None}, key=lambda n: (len(n), n)
    )
    prices: dict[str, tuple[float, float]] = {}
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
    head = {
        "source": f"LiteLLM {version} (github.com/BerriAI/litellm)",
        "date": args.date,
        "licence": notice[notice.index("MIT License") :],
    }
    lines = [f"{json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    rows = ",\n".join(f" {json.dumps(name)}: {json.dumps(each)}" for name, each in prices.items())
    OUT.write_text("\n".join(["{", *lines, '"prices": {', rows, "}}", ""]), "utf-8")
    missing = [model.name for model in built_in().models if model.name not in prices]
    print(f"{len(prices)} prices. References with none: {', '.join(missing)}")


if __name__ == "__main__":
    main()
