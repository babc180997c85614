"""Building and serving the real models, and a LiteLLM proxy in front of them."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

CHECKPOINTS = {
    "large": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "small": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "old": "HuggingFaceTB/SmolLM-135M-Instruct",
    "tools": "HuggingFaceTB/SmolLM2-1.7B-Instruct",  # the only one that is trained to call tools
}
_QUANTISATIONS = {"q8": "Q8_0", "q4": "Q4_0"}
# Hosted APIs sample from the whole distribution; llama.cpp truncates it by default.
_SAMPLING = "--temp 1 --top-k 0 --top-p 1 --min-p 0"
_SERVING = "--jinja --parallel 4 --ctx-size 32768 --cache-ram 512 --slot-prompt-similarity 0.8"
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def free_port() -> int:
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        return sock.getsockname()[1]


@dataclass
class Bed:
    """Everything is made on first use, inside `folder`."""

    folder: Path
    llama_server: Path | None = None
    threads: int = 1

    def _llama(self, program: str) -> Path:
        prefix = self.folder / "llama"
        if not (prefix / "bin" / program).exists():
            run("micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "llama.cpp")
        return prefix / "bin" / program

    def environment(self, name: str, *packages: object, again: bool = False) -> Path:
        """The `bin` of a virtual environment that has the packages."""
        home = self.folder / name
        if again or not (home / "ready").exists():
            run(sys.executable, "-m", "venv", home)
            run(home / "bin/pip", "install", "-q", *packages)
            (home / "ready").touch()
        return home / "bin"

    def weights(self, name: str) -> Path:
        """`small` is F16; `small-q8` and `small-q4` are made from it."""
        path = self.folder / "models" / f"{name}.gguf"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(".draft")
            base, _, bits = name.partition("-")
            if bits:
                run(self._llama("llama-quantize"), self.weights(base), draft, _QUANTISATIONS[bits])
            else:
                tools = self.environment(
                    "convert", "gguf", "huggingface_hub", "safetensors", "ml_dtypes"
                )
                run(
                    tools / "python",
                    Path(__file__).with_name("convert.py"),
                    CHECKPOINTS[name],
                    draft,
                )
            draft.rename(path)
        return path

    @contextmanager
    def _service(self, command: Sequence[object], health: str, **environment: str) -> Iterator[str]:
        port = free_port()
        arguments = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
        log = self.folder / f"{Path(arguments[0]).name}.log"
        with open(log, "ab") as output:
            process = subprocess.Popen(
                arguments, stdout=output, stderr=output, env=os.environ | environment
            )
        try:
            for _ in range(600):
                with suppress(OSError), _DIRECT.open(f"http://127.0.0.1:{port}{health}", timeout=2):
                    break
                if process.poll() is not None:
                    raise RuntimeError(f"{arguments[0]} stopped; see {log}")
                time.sleep(0.25)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            process.wait()

    def serve(self, name: str):
        """A context manager that gives the server's address."""
        server = self.llama_server or self._llama("llama-server")
        flags = f"{_SAMPLING} {_SERVING} --threads {self.threads} --alias {name}".split()
        if name.startswith("tools"):
            flags += ["--chat-template-file", str(Path(__file__).with_name("tools.jinja"))]
        return self._service([server, "--model", self.weights(name), *flags], "/health")

    def litellm(self, routes: Mapping[str, Sequence[str]], key: str, rpm: int | None = None):
        """A proxy that spreads each name over its upstream addresses, each limited to `rpm`."""
        entries = [
            {
                "model_name": name,
                "litellm_params": {
                    "model": "openai/upstream",
                    "api_base": f"{url}/v1",
                    "api_key": "none",
                    **({"rpm": rpm} if rpm else {}),
                },
            }
            for name, urls in routes.items()
            for url in urls
        ]
        config = self.folder / f"litellm-{os.getpid()}.yaml"
        router = {"optional_pre_call_checks": ["enforce_model_rate_limits"] if rpm else []}
        config.write_text(json.dumps({"model_list": entries, "router_settings": router}))
        program = self.environment("litellm", "litellm[proxy]") / "litellm"
        return self._service(
            [program, "--config", config],
            "/health/liveliness",
            LITELLM_LOCAL_MODEL_COST_MAP="True",
            LITELLM_MASTER_KEY=key,
        )
