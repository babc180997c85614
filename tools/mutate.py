"""Break the code that the promises rest on, one change at a time, and list what no test notices.

    python tools/mutate.py [PART ...] [--jobs N]

It works on a copy of the checkout and takes a good while, so it is no part of CI. A survivor is a
place to look: a change to the tuning, or to a message, may survive with good reason.
"""

from __future__ import annotations

import argparse
import ast
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
PARTS = {
    "exact": (
        "identity/baselines/exact.py",
        "identity/baselines/test_exact.py verdict/test_promises.py",
    ),
    "rules": ("identity/baselines/baseline_test.py", "identity/baselines/test_rules.py"),
    "budget": ("http/budget.py", "http/test_charging.py"),
    "redaction": ("http/redaction.py", "http/test_redaction.py"),
    "chain": ("storage/chain.py", "storage/test_report_chain.py stored"),
}
"""A file of the package, and the tests that are to guard it."""
_OPPOSITES = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
}
_SWAPPED = {"min": "max", "max": "min", "any": "all", "all": "any"}
_SECONDS = 120


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    """What could stand in the node's place."""
    if isinstance(node, ast.BinOp) and type(node.op) in _OPPOSITES:
        yield ast.BinOp(node.left, _OPPOSITES[type(node.op)](), node.right)
    elif isinstance(node, ast.BoolOp):
        for at in range(len(node.values)):
            rest = node.values[:at] + node.values[at + 1 :]
            yield ast.BoolOp(node.op, rest) if len(rest) > 1 else rest[0]
    elif isinstance(node, ast.Compare) and len(node.ops) == 1:
        yield ast.Compare(node.left, [_OPPOSITES[type(node.ops[0])]()], node.comparators)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not | ast.USub):
        yield node.operand
    elif isinstance(node, ast.Name) and node.id in _SWAPPED:
        yield ast.Name(_SWAPPED[node.id])
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node, ast.AugAssign) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    ):
        yield ast.Pass()


def mutants(source: str) -> Iterator[tuple[str, str]]:
    """Each one's description and source."""
    lines = source.encode().splitlines(keepends=True)
    functions = (n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.FunctionDef))
    for node in dict.fromkeys(n for each in functions for s in each.body for n in ast.walk(s)):
        for change in _changes(node):
            text = (
                ast.unparse(change) if isinstance(change, ast.stmt) else f"({ast.unparse(change)})"
            )
            before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
            rest = lines[node.end_lineno - 1 :]
            after = rest[0][node.end_col_offset :] + b"".join(rest[1:])
            description = f"{node.lineno}: {ast.unparse(node)[:60]} -> {text[:60]}"
            yield description, before.decode() + text + after.decode()


def passes(file: str, source: str, tests: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(CHECKOUT / "src", folder, dirs_exist_ok=True)
        Path(folder, "sothstan", file).write_text(source, "utf-8")
        paths = [str(CHECKOUT / "tests" / each) for each in tests.split()]
        command = [sys.executable, "-m", "pytest", "-xq", "-p", "no:cacheprovider", *paths]
        environment = os.environ | {"PYTHONPATH": folder}
        try:
            done = subprocess.run(command, env=environment, capture_output=True, timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            return False
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    for part in args.parts or PARTS:
        file, tests = PARTS[part]
        source = (CHECKOUT / "src/sothstan" / file).read_text("utf-8")
        if not passes(file, source, tests):
            sys.exit(f"The tests of {part} fail as they are.")
        made = dict(mutants(source))
        with ThreadPoolExecutor(args.jobs) as pool:
            survived = pool.map(passes, [file] * len(made), made.values(), [tests] * len(made))
            survivors = [name for name, lives in zip(made, survived, strict=True) if lives]
        print(f"{file}: {len(made) - len(survivors)} of {len(made)} caught", flush=True)
        for name in survivors:
            print(f"  {name}", flush=True)


if __name__ == "__main__":
    main()
