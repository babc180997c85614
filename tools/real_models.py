"""Serve real models with llama.cpp, and run the installed command line against them.

    pip install -e . && python tools/real_models.py DIR [CASE ...]

DIR gets llama.cpp (through micromamba), the models (about 3 GB), LiteLLM, an installed copy of
this checkout, the baselines and every report. Work that is there is kept, so the command can be
repeated; delete DIR/reports to measure again. It needs Linux or macOS, and hours on two cores.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import secrets
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from real import gateways
from real.bed import Bed

from sothstan import decide
from sothstan.probes import read
from sothstan.storage.report import report_from_json

Report = dict
CHECKOUT = Path(__file__).resolve().parent.parent
APIS = ("responses", "messages", "gemini", "chat")
KEY = f"sk-{secrets.token_hex(32)}"
BOTH = ("large-q8", "small-q8")


def label(report: Report) -> str:
    if report["comparison"]:
        return report["comparison"]["outcome"]
    return report["verdict"]["label"] if report["verdict"] else "ERROR"


def alarms(report: Report) -> list[str]:
    return [finding["kind"] for finding in report["hard_events"]]


def faults(report: Report) -> list[str]:
    return [each["kind"] for each in report["findings"] if each["severity"] != "note"]


def names_small(report: Report) -> bool:
    return label(report) == "MISMATCH" and report["verdict"]["runner_up"] == "small"


def silent(report: Report) -> bool:
    """With its baseline, and judged again without."""
    evidence = report_from_json(report, "report").report.evidence
    alone = decide(read(evidence.observations), None, run=evidence.run)
    return label(report) != "ERROR" and not alarms(report) and not alone.alarms


def caches(report: Report) -> bool:
    return report["lines"]["cache"]["status"] == "passed"


def misses(report: Report) -> bool:
    return report["prompt_cache"]["hits"] < report["prompt_cache"]["follow_ups"]


def is_(*labels: str) -> Callable[[Report], bool]:
    return lambda report: label(report) in labels


NOT_AUTHENTIC = is_("SUSPICIOUS", "MISMATCH", "INCONCLUSIVE")
NOT_MISMATCH = is_("AUTHENTIC", "SUSPICIOUS", "INCONCLUSIVE")


class Case(NamedTuple):
    served: tuple[str, ...]
    command: str
    """After `sothstan`. {0} and {1} are addresses, and {api} is each of `APIS` in turn."""
    baselines: tuple[str, ...]
    runs: int
    wanted: tuple[tuple[Callable[[Report], bool], int], ...]
    """Each test, and in how many runs it must hold."""
    through: str = ""
    """`litellm`, `divert`, or the name of a prompt to inject."""

    def shortened(self, most: int) -> Case:
        """With fewer runs, each test must hold in no smaller a share of them."""
        runs = min(most, self.runs)
        wanted = tuple((test, math.ceil(least * runs / self.runs)) for test, least in self.wanted)
        return self._replace(runs=runs, wanted=wanted)


LARGE, SMALL = "check {0} --model large", "check {0} --model small"
EACH_API = f"{SMALL} --api {{api}}"
SIDE_PROBES = f"{EACH_API} --timeout 300 --probes token_count,template,system_prompt,tools,work"
CACHE = "probe {0} --model small --api {api} --timeout 300 --probes rehearsal,prompt_cache"
AUTHENTIC = is_("AUTHENTIC")
CASES = {
    "honest": Case(("large-q8",), LARGE, BOTH, 5, ((AUTHENTIC, 5),)),
    "swap": Case(
        ("small-q8",),
        LARGE,
        BOTH,
        5,
        ((names_small, 5), (lambda r: r["budget"]["requests_used"] <= 60, 5)),
    ),
    "old_as_small": Case(("old",), SMALL, BOTH, 5, ((NOT_AUTHENTIC, 5),)),
    "swap_rival_old": Case(("small-q8",), LARGE, ("large-q8", "old"), 5, ((NOT_AUTHENTIC, 5),)),
    "mix30": Case(BOTH, LARGE, BOTH, 10, ((is_("SUSPICIOUS", "MISMATCH"), 9),), "divert"),
    "q4": Case(
        ("small-q4",),
        SMALL,
        ("small", "large-q8"),
        10,
        ((lambda r: "precision_differs" in alarms(r), 9),),
    ),
    "q8": Case(
        ("small-q8",), SMALL, ("small", "large-q8"), 10, ((NOT_MISMATCH, 10), (AUTHENTIC, 8))
    ),
    "direct_protocols": Case(("small-q8",), EACH_API, BOTH, 2, ((AUTHENTIC, 2),)),
    "litellm_honest": Case(("small-q8",), EACH_API, BOTH, 4, ((AUTHENTIC, 4),), "litellm"),
    "litellm_swap": Case(
        ("small-q8",), f"{LARGE} --api {{api}}", BOTH, 4, ((names_small, 4),), "litellm"
    ),
    "litellm_balanced": Case(
        BOTH, LARGE, BOTH, 1, ((lambda r: "mixed_routing" in alarms(r), 1),), "litellm"
    ),
    **{
        f"injected_{name}": Case(("small-q8",), SMALL, BOTH, 5, ((NOT_MISMATCH, 5),), name)
        for name in gateways.PROMPTS
    },
    "silent": Case(("small-q8",), SIDE_PROBES, ("small-q8",), 10, ((silent, 10),)),
    "silent_litellm": Case(
        ("small-q8",), SIDE_PROBES, ("small-q8",), 10, ((silent, 10),), "litellm"
    ),
    "prefix_cache": Case(("small-q8",), CACHE, (), 3, ((caches, 3),)),
    "litellm_pool": Case(("small-q8",) * 8, CACHE, (), 3, ((misses, 3),), "litellm"),
    "as_hosted": Case(
        ("small-q8",), "check {0} --model claude-opus-5 --depth quick", (), 3, ((NOT_AUTHENTIC, 3),)
    ),
    "tokenizer": Case(
        ("small-q8",),
        "probe {0} --model m --probes token_count",
        (),
        1,
        ((lambda r: r["tokenizer"]["matches"] == ["smollm"], 1),),
    ),
    "compare_siblings": Case(
        BOTH, "compare {0} --model m --other-url {1}", (), 1, ((is_("different"), 1),)
    ),
    "compare_same": Case(
        ("small-q8",), "compare {0} --model a --other-model b", (), 3, ((is_("alike"), 3),)
    ),
}


class Trials:
    def __init__(self, bed: Bed, sothstan: Path) -> None:
        self.bed = bed
        self.sothstan = sothstan

    def _registry(self, name: str, case: Case) -> Path:
        """A working folder whose `baselines` are just this case's."""
        folder = self.bed.folder / "reports" / name
        (folder / "baselines").mkdir(parents=True, exist_ok=True)
        for weights in case.baselines:
            path = self.bed.folder / "baselines" / f"{weights}.json"
            if not path.exists():
                with self.bed.serve(weights) as url:
                    model = weights.partition("-")[0]
                    words = f"collect {url} --model {model} --timeout 300 --out".split()
                    subprocess.run([self.sothstan, *words, path], check=True, stdout=sys.stderr)
            shutil.copy(path, folder / "baselines")
        return folder

    @contextmanager
    def _addresses(self, case: Case) -> Iterator[list[str]]:
        with ExitStack() as stack:
            urls = [stack.enter_context(self.bed.serve(name)) for name in case.served]
            if case.through == "litellm":
                urls = [stack.enter_context(self.bed.litellm({"large": urls, "small": urls}, KEY))]
            elif case.through == "divert":
                urls = [stack.enter_context(gateways.diverting(*urls, 0.3))]
            elif case.through:
                urls = [
                    stack.enter_context(gateways.injecting(urls[0], gateways.PROMPTS[case.through]))
                ]
            yield urls

    def reports(self, name: str, case: Case) -> list[Report]:
        folder = self._registry(name, case)
        paths = [folder / f"{run}.json" for run in range(case.runs)]
        if missing := [run for run, path in enumerate(paths) if not path.exists()]:
            with self._addresses(case) as urls:
                for run in missing:
                    # llama.cpp itself does not speak Gemini's protocol.
                    apis = [api for api in APIS if api != "gemini" or case.through == "litellm"]
                    words = case.command.format(*urls, api=apis[run % len(apis)]).split()
                    command = [self.sothstan, *words, "--api-key-env", "BED_KEY", "-o", paths[run]]
                    subprocess.run(
                        command, cwd=folder, env=os.environ | {"BED_KEY": KEY}, capture_output=True
                    )
        return [json.loads(path.read_bytes()) for path in paths]


def row(name: str, reports: list[Report], met: bool) -> str:
    def counted(values: list[str]) -> str:
        return (
            ", ".join(f"{times} {value}" for value, times in Counter(values).most_common())
            or "none"
        )

    requests = sorted(report["budget"]["requests_used"] for report in reports)
    span = str(requests[0]) if requests[0] == requests[-1] else f"{requests[0]} to {requests[-1]}"
    found = counted([f"`{kind}`" for report in reports for kind in faults(report)])
    results = counted(list(map(label, reports)))
    return f"| `{name}` | {results} | {found} | {span} | {'yes' if met else 'NO'} |"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"default: all of {', '.join(CASES)}"
    )
    parser.add_argument(
        "--llama-server", type=Path, help="a build to use in place of conda-forge's"
    )
    parser.add_argument(
        "--sothstan", type=Path, help="an installed command to use in place of a fresh copy"
    )
    parser.add_argument("--threads", type=int, default=2, help="for each server")
    parser.add_argument("--most", type=int, default=10, metavar="N", help="runs of each case")
    args = parser.parse_args()
    if unknown := set(args.cases) - CASES.keys():
        parser.error(f"unknown cases: {', '.join(sorted(unknown))}")
    args.folder.mkdir(parents=True, exist_ok=True)
    bed = Bed(args.folder.resolve(), args.llama_server, args.threads)
    trials = Trials(
        bed, args.sothstan or bed.environment("sothstan", CHECKOUT, again=True) / "sothstan"
    )
    print(
        "| Case | Results | Alarms and shortfalls | Requests | Target met |\n|---|---|---|---|---|"
    )
    all_met = True
    for name in args.cases or CASES:
        case = CASES[name].shortened(args.most)
        reports = trials.reports(name, case)
        met = all(sum(map(test, reports)) >= least for test, least in case.wanted)
        all_met &= met
        print(row(name, reports, met), flush=True)
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
