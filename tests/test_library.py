"""The library does what the command line does."""

import json
import pickle
import random
from pathlib import Path

import pytest
from support import AQUA_BASELINE, BREEZE_BASELINE, KEY, ROOT, URL, check

import sothstan
from sothstan.catalog.prices import list_price
from sothstan.cli import build_parser
from sothstan.cli.console import Console
from sothstan.commands import FUNCTIONS
from sothstan.errors import UsageError
from sothstan.mock import AQUA, BREEZE, CORAL, Relay

(COMMANDS,) = (action.choices for action in build_parser(Console("en"))._subparsers._group_actions)
QUICK = {"depth": "quick"}


def function_of(command):
    return getattr(sothstan, FUNCTIONS.get(command, command.replace("-", "_")))


def written():
    return sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_an_option(command):
    spelled = [(each.option_strings or [each.dest])[-1] for each in COMMANDS[command]._actions]
    names = {flag.lstrip("-").replace("-", "_") for flag in spelled} - {"help"}
    with pytest.raises(UsageError, match="--lang takes only"):  # an unknown name is found first
        function_of(command)(**dict.fromkeys(names) | {"lang": "fr"})


@pytest.mark.parametrize(
    ("command", "option"),
    [
        *(("check", name) for name in ("questions", "samples", "trials", "tags", "encoding")),
        *(("probe", name) for name in ("tags", "embed_baselines")),
        *(("compare", name) for name in ("samples", "references")),
        *(("identify", name) for name in ("probes", "seed", "no_references")),
        *(("audit", name) for name in ("request_model", "deadline", "questions")),
        ("collect", "references"),
    ],
)
def test_an_option_that_does_nothing_for_a_command_is_refused(cli, command, option):
    with pytest.raises(TypeError, match=option):
        function_of(command)(url=URL, model="coral", dry_run=True, **{option: 5})
    flag = "--" + option.replace("_", "-")
    result = cli(command, URL, "--model=coral", "--dry-run", f"{flag}=5")
    assert (result.code, f"unrecognized arguments {flag}" in result.err) == (4, True)


@pytest.mark.parametrize(
    "flags",
    [
        "--replies r.txt --max-cost=1",
        "--replies r.txt --retries=0",
        "--paste --dry-run",
        "--paste --encoding=gbk",
        "--prompts --api-key-env=RELAY_KEY",
        "--prompts --out=r.json",
        f"{URL} --model=coral --encoding=gbk",
    ],
)
def test_identify_refuses_the_flags_of_its_other_ways(cli, flags):
    result = cli("identify", *flags.split())
    assert (result.code, f"leave out {flags.split()[-1].split('=')[0]}," in result.err) == (4, True)


def test_what_the_manual_calls_ignored_is_accepted():
    options = {"dry_run": True, "json": True}
    assert sothstan.compare(URL, "a", None, "b", probes="tools", seed=1, **options).exit_code == 0
    assert sothstan.collect_baseline_signals(URL, "a", "family", **options).exit_code == 0


@pytest.mark.parametrize(("command", "option"), [("probe", "cheaper"), ("compare", "other_model")])
def test_max_cost_holds_at_the_price_of_the_dearest_model_asked(command, option):
    relay = Relay({"gpt-4o-mini": AQUA, "gpt-4o": BREEZE})
    options = {option: "gpt-4o", "max_cost": 0.01, "transport": relay, "concurrency": 1}
    budget = function_of(command)(URL, "gpt-4o-mini", **options).sealed.report.evidence.budget
    assert 0 < budget._replace(price=list_price("gpt-4o")).cost(*budget[:3]) <= 0.01


@pytest.mark.parametrize("command", ["check", "probe", "identify", "audit"])
def test_a_dry_run_shows_the_effort_that_a_references_file_sets(command):
    document = json.loads((ROOT / "src/sothstan/catalog/demo_references.json").read_bytes())
    for model in document["models"]:
        model["effort"] = "max"
    Path("mine.json").write_text(json.dumps(document))
    preview = function_of(command)(url=URL, model="coral", references="mine.json", dry_run=True)
    assert all("for coral: effort max" in preview.render(kind) for kind in ("txt", "json"))


def test_every_name_loads_and_a_misspelt_one_is_refused():
    assert all(hasattr(sothstan, name) for name in sothstan.__all__)
    assert pickle.loads(pickle.dumps(sothstan.verify)) is sothstan.verify
    assert not hasattr(sothstan, "verfiy")
    with pytest.raises(TypeError, match="ignore_rivals"):
        check(ignore_rivals=["breeze"])


def test_a_check_saves_and_renders_what_score_shows(cli, registry):
    heard = []
    result = sothstan.verify(
        URL,
        "aqua",
        transport=Relay(BREEZE),
        out=["r.json", Path("r.html")],
        history="log.jsonl",
        lang="zh",
        notify=heard.append,
    )
    assert result.exit_code == 2 == cli("score", "--report", "r.json").code
    assert json.loads(Path("r.json").read_bytes()) == json.loads(result.render("json"))
    assert Path("r.html").read_text("utf-8") == result.render("html", "zh")
    assert all("breeze" in result.render(kind) for kind in ("txt", "md", "html"))
    assert len(sothstan.history("log.jsonl").entries) == 1
    assert [text.en for text in heard if "r.html" in text.en] == ["Saved r.html"]
    assert not [name for name in written() if "partial" in name]


def test_nothing_is_written_or_printed_unasked(capsys):
    options = {"transport": Relay(AQUA, key=KEY), **QUICK}
    sothstan.probe(URL, "aqua", api_key_env="RELAY_KEY", **options)
    sothstan.collect_baseline_signals(URL, "aqua", api_key=KEY, samples=8, **options)
    sothstan.audit(url=URL, model="aqua", include_demo=True, api_key=KEY, **options)
    with pytest.raises(sothstan.ApiError):
        sothstan.verify(URL, "aqua", include_demo=True, **options)
    assert (written(), *capsys.readouterr()) == ([], "", "")


def test_a_failure_is_saved_and_logged_before_it_is_raised():
    with pytest.raises(sothstan.ApiError):
        check(transport=Relay(AQUA, key=KEY), out="r.json", history="log.jsonl")
    assert json.loads(Path("r.json").read_bytes())["error"]["kind"] == "auth"
    assert len(sothstan.history("log.jsonl").entries) == 1


@pytest.mark.parametrize("command", ["check", "probe", "compare", "collect", "identify", "audit"])
def test_a_dry_run_gives_the_command_lines_forecast_and_sends_nothing(cli, registry, command):
    relay, before = Relay(AQUA), written()
    more = {"other_model": "breeze"} if command == "compare" else {}
    out = {} if command == "collect" else {"json": True}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in more.items()]
    preview = function_of(command)(
        url=URL, model="aqua", out="new.json", dry_run=True, transport=relay, **more, **out
    )
    shown = cli(command, URL, "--model=aqua", "--out=new.json", "--dry-run", *flags).out
    assert preview.render().splitlines()[1:] == shown.splitlines()[1:]
    assert preview.report["most"]["requests"] > 0
    assert (relay.requests, written()) == (0, before)


@pytest.mark.parametrize(
    "lineup",
    [
        {},
        {"baseline": "baselines/aqua.json"},
        {"baseline": [AQUA_BASELINE, BREEZE_BASELINE]},
        {"baseline": AQUA_BASELINE, "rivals": [BREEZE_BASELINE]},
    ],
)
def test_a_rival_can_be_left_out_however_it_came(registry, lineup):
    def used(**more):
        result = sothstan.verify(URL, "aqua", transport=Relay(BREEZE), **QUICK, **lineup, **more)
        return [each["model"] for each in result.report["baselines"]]

    assert (used(), used(ignore_rival="breeze")) == (["aqua", "breeze"], ["aqua"])


def test_options_are_read_as_their_flags_are(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", URL)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    Path("q.txt").write_text("One fruit?\nOne city?\nOne colour?\n")
    relay, sent = Relay(AQUA, key=KEY), []

    def listening(url, headers, *rest):
        sent.append(headers["X-Team"])
        return relay(url, headers, *rest)

    options = {"model": "aqua", "questions": "q.txt", "header": "X-Team: blue", "samples": 8}
    baseline = sothstan.collect_baseline_signals(
        transport=listening, tags="a, b", out="b.json", seed=None, **options, **{"from": "env"}
    )
    assert (baseline.tags, baseline.questions[1].prompt) == (("a", "b"), "One city?")
    assert set(sent) == {"blue"}
    assert sothstan.list_baselines(registry=".").rows[0]["model"] == "aqua"


@pytest.mark.parametrize("option", ["out", "history", "registry", "ignore_rival", "references"])
def test_a_pasted_key_is_refused_unrepeated(option):
    with pytest.raises(UsageError, match="seems to hold a key") as raised:
        check(**{option: KEY})
    assert KEY not in str(raised.value)


def test_an_output_never_replaces_an_input(registry):
    sothstan.save_baseline(AQUA_BASELINE, "mine.json")
    with pytest.raises(UsageError, match="is an input"):
        sothstan.verify(URL, "aqua", Path("mine.json"), out="mine.json", force=True)


def test_replies_come_as_texts_as_files_or_from_a_function():
    def reply(prompt=""):
        return ", ".join(map(str, CORAL.number_list(rng, 300)))

    rng, count = random.Random(3), len(sothstan.identify(prompts=True).report["prompts"])
    texts = [reply() for _ in range(count)]
    for at, text in enumerate(texts):
        Path(f"{at}.txt").write_text(text)
    ways = [{"replies": texts}, {"replies": [Path("*.txt")]}, {"paste": reply}]
    named = [sothstan.identify(model="coral", **way).identity.candidates for way in ways]
    assert [list(each) for each in named] == [["coral"]] * 3
