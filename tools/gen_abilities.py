"""Write what models support, src/sothstan/catalog/abilities.json, from LiteLLM's model map.

pip download --no-deps litellm
python tools/gen_abilities.py litellm-*.whl

The wheel is only read. Only a vendor's own service counts: resellers often leave abilities out.
"""

from __future__ import annotations

import argparse
import json
import re
import zipfile
from pathlib import Path
from typing import Any

from gen_prices import MAP, VENDORS

from sothstan.catalog.names import find_name, read_name
from sothstan.wire.dialects import is_gpt

OUT = Path(__file__).parent.parent / "src/sothstan/catalog/abilities.json"
_FLAGS = {"images": "vision", "pdfs": "pdf_input", "thinking": "reasoning"}
_ALWAYS_TAKEN = ("low", "medium", "high")
_NO_CHOICE = re.compile(r"-chat\b|-search|deep-research")
"""The map says that these reason, but they take no effort and may not think."""


def abilities(name: str, entry: dict[str, Any]) -> str:
    words = [word for word, flag in _FLAGS.items() if entry.get(f"supports_{flag}")]
    if _NO_CHOICE.search(name):
        return " ".join(word for word in words if word != "thinking")
    if "thinking" in words and is_gpt(name):
        words += entry.get("reasoning_effort_levels") or [
            effort
            for effort in (*_ALWAYS_TAKEN, "xhigh", "max")
            if entry.get(f"supports_{effort}_reasoning_effort", effort in _ALWAYS_TAKEN)
        ]
    return " ".join(words)


def table(model_map: dict[str, Any]) -> dict[str, str]:
    """A dated name has a row only if it differs from the plain one's."""
    rows: dict[str, str] = {}
    for key, entry in sorted(model_map.items(), key=lambda item: (len(item[0]), item[0])):
        name = key.rpartition("/")[2].lower()
        own = entry.get("litellm_provider") in VENDORS.get(read_name(name).family or "", ())
        if own and entry.get("mode") in ("chat", "responses") and name not in rows:
            words = abilities(name, entry)
            if rows.get(find_name(name, rows) or "") != words:
                rows[name] = words
    return dict(sorted(rows.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    path = parser.parse_args().wheel
    version = path.name.split("-")[1]
    with zipfile.ZipFile(path) as wheel:
        models = table(json.loads(wheel.read(MAP)))
        notice = wheel.read(f"litellm-{version}.dist-info/licenses/LICENSE").decode()
    document = {
        "source": f"LiteLLM {version} (github.com/BerriAI/litellm)",
        "licence": notice[notice.index("MIT License") :],
        "models": models,
    }
    OUT.write_text(json.dumps(document, indent=1) + "\n", "utf-8")
    print(f"{len(models)} models")


if __name__ == "__main__":
    main()
