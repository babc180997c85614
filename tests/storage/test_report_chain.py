import json
from dataclasses import replace

import pytest
from documents import leaves, with_leaf
from support import ROOT, check

from sothstan.errors import FileError
from sothstan.mock import BREEZE
from sothstan.storage.report import checked, open_report, seal_report


def test_a_change_anywhere_in_a_report_breaks_its_chain():
    report = json.loads(json.dumps(check(served=BREEZE).report))
    assert checked(report, "r.json")

    def other(old):
        return (
            not old
            if isinstance(old, bool)
            else old + 1
            if isinstance(old, int | float)
            else "0" * 64
        )

    for path in leaves(report):
        with pytest.raises(FileError):
            checked(with_leaf(report, path, other), "r.json")
    with pytest.raises(FileError, match="chain is broken"):
        checked({**report, "observations": report["observations"][::-1]}, "r.json")


def test_a_recorded_document_stands_only_if_nothing_has_changed():
    path = ROOT / "tests/stored/format3/check-mixed.json"
    recorded = seal_report(open_report(json.loads(path.read_bytes()), path).report)
    assert seal_report(recorded.report, recorded).document is recorded.document
    reordered = replace(
        recorded.report.evidence, observations=recorded.report.evidence.observations[::-1]
    )
    for change in ({"findings": ()}, {"evidence": reordered}):
        changed = replace(recorded.report, **change)
        assert seal_report(changed, recorded) == seal_report(changed) != recorded
