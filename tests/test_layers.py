import ast
import subprocess
import sys

import pytest
from support import ROOT

from sothstan.probes import BY_NAME

PACKAGE = ROOT / "src" / "sothstan"
LAYERS = [
    "_version errors types stats text",
    "catalog wire",
    "identity",
    "probes",
    "verdict",
    "http storage mock",
    "runner render",
    "audits",
    "commands",
    "cli",
    "__init__ __main__",
]
LAYER_OF = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
EFFECTS = {"os", "sys", "socket", "pathlib", "threading", "time", "subprocess", "http"}


def imports(path):
    """The package's own top-level parts, and the other modules, that a file imports."""
    here = path.relative_to(PACKAGE).parts[:-1]
    own, others = set(), set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            others |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            others.add(node.module.split(".")[0])
        elif isinstance(node, ast.ImportFrom):
            base = [*here[: len(here) - node.level + 1], *filter(None, [node.module])]
            own |= {(base or [alias.name])[0].split(".")[0] for alias in node.names}
    return own, others


@pytest.mark.parametrize("part", LAYER_OF)
def test_imports_point_down_and_stay_in_the_standard_library(part):
    paths = [*(PACKAGE / part).rglob("*.py"), *PACKAGE.glob(f"{part}.py")]
    assert paths
    for path in paths:
        own, others = imports(path)
        assert all(LAYER_OF[name] <= LAYER_OF[part] for name in own), path
        assert others <= sys.stdlib_module_names, path
        assert LAYER_OF[part] > LAYER_OF["verdict"] or not others & EFFECTS, path
        assert part != "mock" or own <= {"mock"}, path


def test_every_part_has_a_layer():
    assert {
        path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")
    } == set(LAYER_OF)


def modules(*parts):
    assert all((PACKAGE / part).is_dir() for part in parts)
    paths = (path for part in parts for path in (PACKAGE / part).rglob("*.py"))
    return {path: list(ast.walk(ast.parse(path.read_text("utf-8")))) for path in paths}


def test_nothing_that_runs_judges_or_shows_probes_spells_ones_name():
    spelled = [
        (path.name, node.value)
        for path, nodes in modules("verdict", "runner", "render", "audits").items()
        for node in nodes
        if isinstance(node, ast.Constant) and node.value in list(BY_NAME)
    ]
    assert spelled == []


def test_any_stands_only_where_json_enters_or_leaves():
    in_the_mock = {PACKAGE / "mock" / f"{name}.py" for name in ("calls", "requests", "replies")}
    allowed = {PACKAGE / "types.py", *in_the_mock, *modules("wire", "storage")}
    using = {
        path
        for path, nodes in modules(".").items()
        for node in nodes
        if "Any" in (getattr(node, "id", None), getattr(node, "attr", None))
    }
    assert PACKAGE / "types.py" in using
    assert using - allowed == set()


def test_help_loads_nothing_that_judges_or_connects():
    script = "import sys, sothstan.cli; sothstan.cli.main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "sothstan.cli" in loaded
    assert not {"sothstan.types", "sothstan.render", "urllib.request"} & set(loaded)


def test_only_types_are_taken_from_a_probe_outside_the_probes():
    lines = {path.name for path in (PACKAGE / "probes").iterdir() if path.is_dir()}
    taken = [
        (path.name, alias.name)
        for path, nodes in modules("verdict", "runner", "render", "audits", "storage").items()
        for node in nodes
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("probes.")
        for alias in node.names
        if node.module.split(".")[1] in lines and not alias.name[:2].istitle()
    ]
    assert "bill" in lines
    assert taken == []
