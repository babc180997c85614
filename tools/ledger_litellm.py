"""A real LiteLLM proxy in front of the mock: do its charges agree with ours, or show a margin?

python tools/ledger_litellm.py PATH/TO/bin/litellm

Install `litellm[proxy]` in a virtual environment of its own. Everything stays on loopback.
"""

from __future__ import annotations

import argparse
import json
import random
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from real_relays import CLAUDE, NEW_GPT, references_as

import sothstan
from sothstan.mock import Relay, serve

KEY = "sk-made-up-master-key-0123456789"
CHECKS = ((CLAUDE, "messages"), (NEW_GPT, "chat"), (NEW_GPT, "responses"))
MARGINS = (0, 0.25, 4)


def _config(upstream: str, margin: float) -> dict:
    routes = {
        CLAUDE.name: {
            "model": f"anthropic/{CLAUDE.name}",
            "api_base": upstream.removesuffix("/v1"),
        },
        NEW_GPT.name: {"model": f"openai/{NEW_GPT.name}", "api_base": upstream},
    }
    return {
        "model_list": [
            {"model_name": name, "litellm_params": {**route, "api_key": "none"}}
            for name, route in routes.items()
        ],
        "litellm_settings": {"cost_margin_config": {"global": margin}} if margin else {},
        "general_settings": {"master_key": KEY},
    }


@contextmanager
def proxy(program: Path, config: dict) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:
        (path := Path(home, "config.yaml")).write_text(json.dumps(config), "utf-8")
        command = [program, "--config", path, "--host", "127.0.0.1", "--port", str(port)]
        env = {"HOME": home, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=env, cwd=home, **quiet) as process:
            try:
                while process.poll() is None:
                    with socket.socket() as probe:
                        if probe.connect_ex(("127.0.0.1", port)) == 0:
                            break
                    time.sleep(1)
                yield f"http://127.0.0.1:{port}/v1"
            finally:
                process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("litellm", type=Path)
    program = parser.parse_args().litellm.absolute()
    print("| Margin | Model | Protocol | Requests with a cost | Times the list price | Findings |")
    print("|---" * 6 + "|")
    for margin in MARGINS:
        relay = Relay({model.name: model for model, _ in CHECKS})
        with serve(relay) as upstream, proxy(program, _config(upstream, margin)) as url:
            for model, api in CHECKS:
                options = {"references": references_as(model.name), "rng": random.Random(api)}
                result = sothstan.verify(url, model.name, api_key=KEY, api=api, **options)
                ledger = result.report["ledger"] or {}
                found = [f"`{each.kind}`" for each in result.findings if each.severity != "note"]
                cells = [f"{margin:.0%}", model.name, api, ledger.get("requests", 0)]
                cells += [ledger.get("list_multiple"), ", ".join(found) or "none"]
                print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
