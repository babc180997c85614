"""The page that an auditor publishes."""

import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from sothstan.mock import AQUA, BREEZE, DUNE, Model, Relay, changes
from sothstan.render.audit.grid import arrange
from sothstan.storage.audit import Row

HOSTILE = "<script>x</script>\"'><a href=//e.example>"


class Page(HTMLParser):
    """Its tags, its links, and the text of each element that has an id."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts, self._open = set(), [], {}, None
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[name] for name in ("href", "src") if name in attributes]
        if "id" in attributes:
            self._open, self.texts[attributes["id"]] = (tag, attributes["id"]), ""

    def handle_endtag(self, tag):
        if self._open and tag == self._open[0]:
            self._open = None

    def handle_data(self, data):
        if self._open:
            self.texts[self._open[1]] += f"{data} "


def test_each_cell_says_what_was_found_and_leads_to_its_own_result(cli, registry, hosts):
    relays = {
        "fine": Relay(AQUA),
        "down": hosts.DEAD,
        HOSTILE: Relay(BREEZE),
        "strange": Relay(Model("other", family="other")),
        "dear": Relay(AQUA, changes.mark_up(1.5)),
    }
    hosts.write_csv(relays, **{HOSTILE: HOSTILE, "link": "javascript:alert(1)"})
    rows = cli("audit", "t.csv", "--depth=quick", "-o", "a.html", "-o", "a.json", "--json").json[
        "rows"
    ]
    page = Page("a.html")
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert [link for link in page.links if link[0] != "#" or link[1:] not in page.texts] == []
    cells = {name: text.strip() for name, text in page.texts.items() if name[0] == "c"}
    assert list(cells) == ["c3", "c4", "c5", "c2", "c1"]
    assert [cells["c3"], cells["c5"], cells["c2"]] == [
        "aqua MISMATCH like breeze",
        "aqua SUSPICIOUS billed extra",
        "aqua Could not test unreachable",
    ]
    assert ("differ" in cells["c4"], "breeze" in cells["c4"]) == (True, False)
    assert re.fullmatch(r"aqua AUTHENTIC could miss \d+%", cells["c1"])
    for n, row in enumerate(rows, 1):
        own = [row["name"], row["url"], row["date"][:10], row["chain_head"], HOSTILE, "Service"]
        own += [] if row["label"] == "ERROR" else ["Bill", " s.", "Baseline (aqua"]
        assert [part for part in own if part not in page.texts[f"t{n}"]] == []

    cli("score", "--report", "a.json", "--previous", "a.json", "-o", "b.html", "--lang", "zh")
    chinese = Path("b.html").read_text("utf-8")
    assert ("5 家中转里有 3 家发现问题" in chinese, "和上一次相同" in chinese) == (True, True)


def row(index, name, url, model, label="AUTHENTIC"):
    return Row(index, name, url, model, label, 0, "", None, None, 0, 0, "", "", None)


@pytest.mark.parametrize(
    ("targets", "relays"),
    [
        (["acme a.example m1", "acme b.example m2"], ["acme"]),
        (["acme-gpt a.example m1", "acme-glm a.example m2"], ["acme"]),
        (["gpt http://a.example/v1 m1", "glm http://a.example/v1 m2"], ["a.example"]),
        (["basic a.example m1", "vip a.example M1"], ["basic", "vip"]),
        (["a a m1 SUSPICIOUS", "a a m2 SUSPICIOUS", "b b m1", "c c m1 MISMATCH"], ["c", "a", "b"]),
    ],
)
def test_which_targets_are_one_relay_and_which_comes_first(targets, relays):
    grid = arrange([row(n, *target.split()) for n, target in enumerate(targets)])
    assert [relay.name for relay in grid.relays] == relays
    assert sorted(each.index for each in grid.rows) == list(range(len(targets)))


def test_a_shard_with_no_target_has_a_page(cli, registry, hosts):
    hosts.write_csv({"a": Relay(AQUA)})
    assert cli("audit", "t.csv", "--shard", "2/2", "-o", "a.html", "-o", "a.md").code == 0


def test_rows_on_references_say_so_and_are_rescored(cli, hosts):
    url = hosts.add(Relay({"coral": DUNE, "dune": DUNE, "embedder": AQUA}))
    audit = cli(
        "audit", url, "--all-models", "--yes", "--depth=quick", "-oa.html", "-oa.json", "--json"
    )
    texts = Page("a.html").texts
    assert (texts["c1"].strip(), "AUTHENTIC" in texts["c2"]) == ("coral MISMATCH like dune", True)
    assert Path("a.html").read_text("utf-8").count("What the verdicts rest on") == 1
    assert ("Reference (coral, " in texts["t1"], "t3" in texts) == (True, False)
    assert cli("score", "--report", "a.json", "--json").json == audit.json
