"""Time every command and its library call, with memory. Linux or macOS.

    python tools/bench_speed.py [PART...] [--beside COMMIT] [--peer COMMAND] [--full]

It prints a Markdown table. `--beside` times another commit in the same run, turn and turn about,
on inputs that its own code wrote. `--peer` is the other project's `sothstan`, installed in a
virtual environment of its own. The mock answers from this process, and each job has a process of
its own, with its bytecode cached as after an install.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import slow_link

from sothstan.mock import AQUA, BREEZE, CORAL, CORAL_MINI, Model, Relay, changes, serve
from sothstan.runner.options import Options

ROOT = Path(__file__).resolve().parent.parent
WORKERS = 32
FUNCTIONS = {"check": "verify", "collect": "collect_baseline_signals"}
# A child's peak memory starts at its parent's, so a small process stands between.
METER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
started = time.monotonic()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.monotonic() - started, used.ru_utime + used.ru_stime, used.ru_maxrss, os.waitstatus_to_exitcode(status))
"""  # noqa: E501


class Timed(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    requests: int = 0
    floor: float = 0.0
    """The seconds that the endpoint's own pace allows."""

    def __str__(self) -> str:
        parts = [f"{self.seconds:,.2f} s ({self.cpu:,.2f} CPU), {self.megabytes:.0f} MB"]
        parts += [f"{self.requests:,} requests"] if self.requests else []
        parts += [f"{self.seconds / self.floor:.2f} floors"] if self.floor else []
        return ", ".join(parts)

    def against(self, other: Timed) -> str:
        """By the clock where the endpoint sets the pace, and otherwise by CPU for each request."""
        if self.floor:
            return f"{self.seconds / other.seconds:.2f} of the time"
        ratio = self.cpu / (self.requests or 1) / (other.cpu / (other.requests or 1))
        return f"{ratio:.2f} of the CPU" + (" a request" if self.requests else "")


class Version(NamedTuple):
    """A checkout, the folder that it works in, and whether its library is called."""

    code: Path
    folder: Path
    library: bool = False

    @property
    def environment(self) -> dict[str, str]:
        return {
            "PYTHONPATH": f"{self.code / 'src'}{os.pathsep}{self.code / 'tools'}",
            "PYTHONPYCACHEPREFIX": str(self.folder / "bytecode"),
            "SSL_CERT_FILE": str(slow_link.CERTIFICATE.resolve()),
            "HOME": str(self.folder),
        }

    def measure(self, *command: str) -> Timed:
        """Any verdict will do."""
        words = [sys.executable, "-S", "-c", METER, *command]
        said = subprocess.check_output(words, env=self.environment, cwd=self.folder)
        seconds, cpu, peak, code = map(float, said.split())
        if code > (0 if self.library else 3):
            raise SystemExit(f"exit code {code:g} from {command}")
        return Timed(seconds, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))

    def run(self, command: str, *arguments: str, **options: object) -> Timed:
        """One job, from the same options whichever way it is run."""
        if self.library:
            function = FUNCTIONS.get(command, command.replace("-", "_"))
            call = f"import sothstan; sothstan.{function}(*{arguments!r}, **{options!r})"
            return self.measure(sys.executable, "-c", call)
        flags = []
        for name, value in options.items():
            for each in value if isinstance(value, list) else [value]:
                flags += ["--" + name.replace("_", "-"), *([] if each is True else [str(each)])]
        return self.measure(sys.executable, "-m", "sothstan", command, *arguments, *flags)

    def input(self, call: str):
        """What a function of its own `speed_inputs.py` writes."""
        return _written(self._replace(library=False), call)


@cache
def _written(version: Version, call: str):
    script = f"from speed_inputs import *; print(json.dumps({call}, default=str))"
    words = [sys.executable, "-c", script]
    return json.loads(subprocess.check_output(words, env=version.environment, cwd=version.folder))


class Job(NamedTuple):
    title: str
    time_it: Callable[[Version], Timed]
    repeats: int = 1
    library: bool = True


def nearby(job: Callable[[str], Timed], tls: bool = False) -> Timed:
    """`job` is given the address of an honest mock that answers at once."""
    relay = Relay({"aqua": AQUA, "breeze": BREEZE, "coral": CORAL}, seed=time.monotonic_ns())
    with serve(relay, tls=slow_link.server_tls() if tls else None) as url:
        return job(url)._replace(requests=relay.requests)


def distant(job: Callable[[str], Timed], model: Model, sold_as: str) -> Timed:
    """The floor is the replies' time shared among those sent at once, or the longest reply's."""
    took: list[float] = []
    named = changes.set_reply(model=sold_as)
    relay = Relay(model, named, slow_link.writing(took), seed=time.monotonic_ns())
    with slow_link.far_away(relay) as url:
        timed = job(url)
    return timed._replace(requests=len(took), floor=max(sum(took) / Options.concurrency, *took))


def start(args: argparse.Namespace) -> Iterator[Job]:
    for flag in ("--help", "--version"):
        yield Job(f"`{flag}`", lambda v, flag=flag: v.run(flag), 9, library=False)
    yield Job("`check --help`", lambda v: v.run("check", help=True), 9, library=False)
    for count in (3, 60):

        def identify(v: Version, count: int = count) -> Timed:
            """The library takes a string for the reply itself."""
            names = v.input(f"write_replies({count})")
            texts = [(v.folder / name).read_text() for name in names]
            return v.run("identify", replies=texts if v.library else names)

        yield Job(f"`identify --replies`, {count} files", identify, 5)


def as_hosted(model: Model) -> Model:
    """The mock writes a number and its comma in two tokens. GPT and Claude spend a third on the
    space, as their tokenizers show."""
    return replace(model, count=lambda text: model.count(text) + len(re.findall(r", \d", text)))


def link(args: argparse.Namespace) -> Iterator[Job]:
    for title, command, served, sold, options in (
        ("`check`, honest", "check", CORAL, CORAL, {}),
        ("`check`, a plain swap", "check", CORAL_MINI, CORAL, {}),
        ("`identify`", "identify", CORAL, CORAL, {}),
        ("A plain swap, at three tokens a number", "check", as_hosted(CORAL_MINI), CORAL, {}),
        ("`identify`, the same", "identify", as_hosted(CORAL), CORAL, {}),
        ("`check` against baselines, honest", "check", AQUA, AQUA, {"registry": "baselines"}),
        ("`check` against baselines, a swap", "check", BREEZE, AQUA, {"registry": "baselines"}),
    ):

        def job(v: Version, case=(command, served, sold.name, options)) -> Timed:
            command, served, name, options = case
            return distant(lambda url: v.run(command, url, model=name, **options), served, name)

        yield Job(f"{title}, on the slow link", job, 3 if args.full else 1)


def others(args: argparse.Namespace) -> Iterator[Job]:
    for title, command, options in (
        ("`check`", "check", {"model": "coral"}),
        ("`check` against baselines", "check", {"model": "aqua", "registry": "baselines"}),
        ("`probe`", "probe", {"model": "aqua", "cheaper": "breeze"}),
        ("`compare`", "compare", {"model": "aqua", "other_model": "breeze"}),
        ("`collect`", "collect", {"model": "aqua", "out": "collected.json", "force": True}),
    ):
        yield Job(title, lambda v, c=command, o=options: nearby(lambda url: v.run(c, url, **o)), 5)
    yield Job("`selftest`", lambda v: v.run("selftest"), 3)


def registry(args: argparse.Namespace) -> Iterator[Job]:
    for count in (200, 1000) if args.full else (200,):
        call = f"write_registry(Path('baselines/aqua.json'), {count})"

        def check(v: Version, call: str = call) -> Timed:
            timed = nearby(lambda url: v.run("check", url, model="aqua", registry=v.input(call)))
            return timed._replace(requests=0)  # the files set the time

        yield Job(f"`check`, {count:,} baselines", check, 3)
        yield Job(
            "`list-baselines`, the same",
            lambda v, call=call: v.run("list-baselines", registry=v.input(call)),
            3,
        )


def _audit(version: Version, targets: int, depth: str = "standard", tls: bool = False) -> Timed:
    def job(url: str) -> Timed:
        return version.run(
            "audit",
            version.input(f"write_targets({url!r}, {targets})"),
            registry="baselines",
            depth=depth,
            max_workers=WORKERS,
            max_per_host=WORKERS,
            out="audit.md",
            json_out="audit.json",
        )

    timed, saved = nearby(job, tls), version.folder / "audit.json"
    rows = json.loads(saved.read_bytes())["rows"]
    if any(each["label"] == "ERROR" for each in rows) or len(rows) != targets:
        raise SystemExit("some targets were not checked")
    saved.unlink()
    return timed


def audit(args: argparse.Namespace) -> Iterator[Job]:
    yield Job("`audit` of 64", lambda v: _audit(v, 64))
    yield Job("`audit` of 64, over TLS", lambda v: _audit(v, 64, tls=True))
    yield Job("`audit` of 320", lambda v: _audit(v, 320), library=False)


def largest(args: argparse.Namespace) -> Iterator[Job]:
    """As many targets as an audit takes. Whole checks of them need half an hour."""
    depth = "standard" if args.full else "quick"
    yield Job(f"`audit` of 5,000, {depth}", lambda v: _audit(v, 5000, depth), library=False)


def saved(args: argparse.Namespace) -> Iterator[Job]:
    """`merge` of one shard reads the audit and writes it, and judges nothing."""
    for rows in (200, 2000) if args.full else (200,):
        call = f"write_audit({rows})"
        yield Job(
            f"`score`, an audit of {rows:,}", lambda v, c=call: v.run("score", report=v.input(c))
        )
        yield Job(
            "`merge`, the same, with its page",
            lambda v, c=call: v.run("merge", v.input(c), out="audit.html"),
        )
    for days, span in ((365, "a year"), (3650, "ten years")):
        yield Job(
            f"`history` of {span}, with its page",
            lambda v, n=days: v.run("history", v.input(f"write_history({n})"), out="history.html"),
            5,
        )


def peer(command: str, folder: Path) -> str:
    """The other project's check against baselines of its own."""
    theirs = Version(folder / "none", folder)
    (folder / "peer").mkdir()
    for model in (AQUA, BREEZE):
        with serve(Relay(model)) as url:
            flags = "--model", model.name, "--family", "demo", f"--out=peer/{model.name}.json"
            theirs.measure(command, "collect", url, *flags)
    flags = "--model", "aqua", "--registry", "peer"
    timed = distant(lambda url: theirs.measure(command, "check", url, *flags), AQUA, "aqua")
    return f"| The other project's `check`, on the slow link | Command | {timed} |"


def prepare(commit: str | None) -> Version:
    """This checkout or a commit, with its own baselines of the mock models."""
    folder = Path(tempfile.mkdtemp(dir=".")).resolve()
    version = Version(folder if commit else ROOT, folder)
    if commit:
        archive = subprocess.check_output(["git", "archive", commit, "src", "tools"], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    for model in (AQUA, BREEZE):
        with serve(Relay(model)) as url:
            version.run("collect", url, model=model.name, out=f"baselines/{model.name}.json")
    compile_all = [sys.executable, "-m", "compileall", "-q", version.code / "src"]
    subprocess.run(compile_all, env=version.environment, check=True)
    return version


def rows(job: Job, versions: list[Version]) -> Iterator[str]:
    """The median of each version's repeats."""
    for library in (False, True)[: 1 + job.library]:
        turns = [
            [job.time_it(each._replace(library=library)) for each in versions]
            for _ in range(job.repeats)
        ]
        now, *before = (sorted(runs)[job.repeats // 2] for runs in zip(*turns, strict=True))
        cells = [job.title, "Library" if library else "Command", now]
        cells += [cell for each in before for cell in (each, now.against(each))]
        yield f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parts = {part.__name__: part for part in (start, link, others, registry, audit, saved, largest)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"default: all of {', '.join(parts)}"
    )
    parser.add_argument("--beside", metavar="COMMIT")
    parser.add_argument("--peer", type=os.path.abspath)
    parser.add_argument("--full", action="store_true", help="add the largest inputs")
    args = parser.parse_args()
    if set(args.parts) - parts.keys():
        parser.error(f"PART must be one of {', '.join(parts)}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        slow_link.write_certificate()
        versions = [prepare(None), *([prepare(args.beside)] if args.beside else [])]
        titles = ["Job", "Through", "This checkout", *[args.beside, "Ratio"] * bool(args.beside)]
        print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
        for name in args.parts or parts:
            for job in parts[name](args):
                for line in rows(job, versions):
                    print(line, flush=True)
        if args.peer:
            print(peer(args.peer, versions[0].folder))


if __name__ == "__main__":
    main()
