"""`--from`: each tool's settings, and every way a key could reach the wrong address."""

import base64
import json
import os
import sys
from pathlib import Path

import pytest
from support import KEY, error_body, everything_written

from sothstan.commands.arguments import CheckArguments
from sothstan.commands.running import resolve_endpoint
from sothstan.commands.sources.claude_code import managed_files
from sothstan.commands.sources.codex import SYSTEM as CODEX_SYSTEM
from sothstan.commands.sources.settings import system_path
from sothstan.mock import CORAL, Relay, serve

OTHER = "sk-other-Hc6Jf1Ys0AZq7Wm3Kd9X"
ELSEWHERE = "https://elsewhere.example"
URL, TOKEN, API_KEY = "ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"
CLAIMS = base64.urlsafe_b64encode(b'{"iss":"https://auth.openai.com"}').decode().rstrip("=")
LOGINS = ["sk-ant-oat01-Zq7Wm3Kd9Xv2Lp5Rt8Bn", f"eyJhbGciOiJub25lIn0.{CLAIMS}.c2ln"]
OFFICIAL = ["sk-ant-api03-Zq7Wm3Kd9Xv2Lp5R", "sk-proj-Zq7Wm3Kd9Xv2", "sk-Zq7Wm3T3BlbkFJKd9Xv2"]
needs_toml = pytest.mark.skipif(sys.version_info < (3, 11), reason="tomllib")


class Seen(list):
    """Each paid request's path, headers and model. `keys` covers the free GETs too."""

    url = origin = ""

    def keys(self):
        names = ("authorization", "x-api-key")
        return {h[n].removeprefix("Bearer ") for h in self.headers for n in names if n in h}


@pytest.fixture
def relay():
    seen, inner = Seen(), Relay(CORAL)
    seen.headers = []

    def respond(path, headers, body):
        lowered = {name.lower(): value for name, value in headers.items()}
        seen.headers.append(lowered)
        if body:
            seen.append((path, lowered, json.loads(body).get("model")))
        return inner(path, headers, body)

    with serve(respond) as seen.url:
        seen.origin = seen.url.removesuffix("/v1")
        yield seen


def save(name, text, folder=None):
    path = (folder or Path.home()) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())


def claude(env, name="settings.json", folder=None, **more):
    save(f".claude/{name}", json.dumps({"env": env, **more}), folder)


def codex(url, *lines, top="", stored=None):
    head = f'model = "coral"\nmodel_provider = "r"\n{top}\n[model_providers.r]\nbase_url = "{url}"'
    save(".codex/config.toml", "\n".join([head, *lines]))
    if stored:
        save(".codex/auth.json", json.dumps(stored))


@pytest.fixture
def brief(cli):
    def run(source, *more, model=("--model", "aqua")):
        return cli("probe", "--from", source, *model, "--max-requests", 1, *more)

    return run


def test_a_claude_code_setup_alone_gives_a_verdict(cli, relay):
    claude({URL: relay.origin, TOKEN: KEY, "API_TIMEOUT_MS": 600000}, model="coral")
    result = cli("check", "--from", "claude-code", "-o", "r.json")
    assert (result.code, relay.keys()) == (0, {KEY})
    assert {(path, h["authorization"]) for path, h, _ in relay} == {
        ("/v1/messages", f"Bearer {KEY}")
    }
    assert relay.origin in result.err.splitlines()[0]
    assert f"{TOKEN} in ~/.claude/settings.json" in result.err.splitlines()[1]
    assert KEY not in result.text + Path("r.json").read_text()


@needs_toml
def test_a_codex_setup_alone_gives_a_verdict(cli, relay):
    codex(relay.url, "requires_openai_auth = true", stored={"OPENAI_API_KEY": KEY})
    result = cli("check", "--from", "codex")
    assert (result.code, relay.keys(), relay[0][0]) == (0, {KEY}, "/v1/responses")
    assert "OPENAI_API_KEY in ~/.codex/auth.json" in result.err


# The shell, the user's settings, the project's and its local ones; then the key that is sent.
HERE = "here"
LAYERINGS = [
    ({URL: HERE, TOKEN: KEY}, {}, {}, {}, KEY),
    ({URL: ELSEWHERE, TOKEN: OTHER}, {URL: HERE, API_KEY: KEY}, {}, {}, KEY),
    ({URL: ELSEWHERE, TOKEN: OTHER}, {URL: HERE}, {}, {}, None),
    ({URL: HERE, TOKEN: KEY}, {URL: HERE}, {}, {}, KEY),
    ({TOKEN: KEY}, {URL: HERE}, {}, {}, KEY),
    ({}, {URL: HERE, TOKEN: OTHER}, {}, {TOKEN: KEY}, KEY),
    ({API_KEY: OTHER}, {URL: HERE, API_KEY: ""}, {}, {}, None),
    ({URL: HERE, TOKEN: OTHER}, {URL: ""}, {}, {}, None),
    ({API_KEY: OFFICIAL[0]}, {URL: HERE, TOKEN: KEY}, {}, {}, KEY),
    ({}, {URL: HERE, TOKEN: f" {KEY}\n", API_KEY: None}, {}, {}, KEY),
    ({}, {URL: ELSEWHERE, TOKEN: OTHER}, {URL: HERE}, {}, None),
    ({}, {TOKEN: OTHER}, {URL: HERE}, {}, None),
    ({TOKEN: OTHER}, {}, {}, {URL: HERE}, None),
    ({}, {URL: ELSEWHERE, TOKEN: OTHER}, {URL: HERE}, {TOKEN: OTHER}, None),
    ({}, {}, {URL: HERE}, {URL: HERE, TOKEN: KEY}, KEY),
    ({}, {}, {URL: HERE, TOKEN: KEY}, {TOKEN: OTHER}, KEY),
    ({}, {URL: HERE}, {URL: HERE}, {TOKEN: KEY}, KEY),
    ({}, {}, {URL: ELSEWHERE, TOKEN: OTHER}, {URL: HERE}, None),
    ({}, {URL: HERE + "/other", TOKEN: OTHER}, {URL: HERE}, {}, None),
    ({TOKEN: OTHER}, {}, {}, {}, None),
]


@pytest.mark.parametrize(("shell", "user", "project", "local", "sent"), LAYERINGS)
def test_a_key_goes_only_to_its_own_address(
    brief, relay, monkeypatch, shell, user, project, local, sent
):
    def placed(layer):
        return {n: v and v.replace(HERE, relay.origin) if n == URL and v != ELSEWHERE else v
                for n, v in layer.items()}  # fmt: skip

    for name, value in placed(shell).items():
        monkeypatch.setenv(name, value)
    claude(placed(user))
    claude(placed(project), folder=Path.cwd())
    claude(placed(local), "settings.local.json", Path.cwd())
    result = brief("claude-code")
    assert relay.keys() == ({sent} if sent else set())
    assert (result.code == 4) == (sent is None) == (not relay)
    assert OTHER not in result.text
    assert "crashed" not in result.text


def test_headers_are_paired_as_keys_are(brief, relay, monkeypatch):
    monkeypatch.setenv(URL, ELSEWHERE)
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", f"X-Team: {OTHER}")
    claude({URL: relay.url, TOKEN: KEY})
    brief("claude-code")
    claude({URL: relay.url, TOKEN: KEY, "ANTHROPIC_CUSTOM_HEADERS": "X-Team: a:b\nX-Two: 2"})
    brief("claude-code")
    assert [headers.get("x-team") for _, headers, _ in relay] == [None, "a:b"]


@pytest.mark.parametrize("secret", [*OFFICIAL, *LOGINS])
def test_an_official_key_or_a_login_stays_at_home(brief, relay, monkeypatch, secret):
    monkeypatch.setenv("OPENAI_BASE_URL", relay.url)
    monkeypatch.setenv("OPENAI_API_KEY", secret)
    claude({URL: relay.url, TOKEN: KEY, "ANTHROPIC_CUSTOM_HEADERS": f"X-Up: Bearer {secret}"})
    for source in ("env", "claude-code"):
        result = brief(source)
        assert (result.code, relay, secret in result.text) == (4, [], False)
        assert ("login token" if secret in LOGINS else "official") in result.err
    brief("env", "--api-key-env", "RELAY_KEY")
    assert relay.keys() == {KEY}


def test_an_official_key_goes_to_its_vendor_or_where_it_is_named(brief, relay, monkeypatch):
    monkeypatch.setenv(API_KEY, OFFICIAL[0])
    codes = []
    for host in ("https://api.anthropic.com", "https://api.anthropic.com.example"):
        monkeypatch.setenv(URL, host)
        codes.append(brief("env", "--dry-run").code)
    monkeypatch.setenv(URL, relay.url)
    brief("env", "--api-key-env", API_KEY)
    assert (codes, relay.keys()) == ([0, 4], {OFFICIAL[0]})


def test_from_with_another_url_is_refused(cli, brief, relay):
    claude({URL: relay.origin + "/", TOKEN: KEY})
    for url in (ELSEWHERE, relay.origin + "/swapped/v1"):
        result = brief("claude-code", url)
        assert (result.code, "another address" in result.err, relay) == (4, True, [])
        result = cli("compare", "--from", "claude-code", "--model", "a", "--other-url", url)
        assert (result.code, "--other-api-key-env" in result.err, relay) == (4, True, [])
    brief("claude-code", relay.url)
    assert relay.keys() == {KEY}


def test_the_other_side_of_a_comparison_keeps_its_own_key(cli, relay, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", OTHER)
    claude({URL: relay.origin, TOKEN: KEY})
    other = "--other-model", "b", "--other-api-key-env", "OTHER_KEY"
    cli("compare", "--from", "claude-code", "--model", "a", *other, "--max-requests", 2)
    assert [KEY in str(headers) for _, headers, model in relay if model == "b"] == [False]


def test_a_helper_is_never_run(brief, relay):
    claude({URL: relay.url}, apiKeyHelper="echo x > ran")
    save(".claude/.credentials.json", json.dumps({"claudeAiOauth": {"accessToken": OTHER}}))
    result = brief("claude-code")
    assert (result.code, "apiKeyHelper" in result.err, relay) == (4, True, [])
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("env", "setting", "flag", "sent"),
    [
        ({"ANTHROPIC_MODEL": "a"}, "b", None, "a"),
        ({"ANTHROPIC_MODEL": "a"}, "b", "c", "c"),
        ({}, "claude-opus-5-5[1m]", None, "claude-opus-5-5"),
        ({"ANTHROPIC_DEFAULT_SONNET_MODEL": "glm-5.4[1m]"}, "sonnet[1m]", None, "glm-5.4"),
        ({"ANTHROPIC_DEFAULT_HAIKU_MODEL": "h"}, "a", "haiku", "h"),
        ({"ANTHROPIC_DEFAULT_OPUS_MODEL": "o"}, None, None, "claude-opus-5-6"),
        (
            {"ANTHROPIC_DEFAULT_OPUS_MODEL": "o", "ANTHROPIC_DEFAULT_SONNET_MODEL": "s"},
            "opusplan",
            None,
            "s",
        ),
        ({}, "claude-sonnet-4-5[1m]", None, "renamed"),
        ({}, "sonnet", None, "renamed"),
    ],
)
def test_the_model_is_the_one_that_claude_code_would_send(brief, relay, env, setting, flag, sent):
    claude(
        {URL: relay.url, TOKEN: KEY, **env},
        model=setting,
        modelOverrides={"claude-sonnet-4-5": "renamed"},
    )
    brief("claude-code", model=("--model", flag) if flag else ())
    assert [model for *_, model in relay] == [sent]


def test_each_pair_of_variables_keeps_to_itself(brief, relay, monkeypatch):
    assert "Neither" in brief("env").err
    for name, value in {URL: relay.url, TOKEN: KEY, "OPENAI_API_KEY": OTHER}.items():
        monkeypatch.setenv(name, value)
    brief("env")
    monkeypatch.setenv("OPENAI_BASE_URL", relay.origin + "/o/v1")
    assert "both" in brief("env", model=()).err
    brief("env", model=("--model", "claude-opus-5"))
    brief("env")
    sent = [(path, KEY in str(headers), OTHER in str(headers)) for path, headers, _ in relay]
    assert sent == [*[("/v1/messages", True, False)] * 2, ("/o/v1/chat/completions", False, True)]


STORED = {"OPENAI_API_KEY": OTHER}
LOGGED_IN = {"OPENAI_API_KEY": None, "tokens": {"access_token": OTHER}}
WANTS_STORED = "requires_openai_auth = true"


@needs_toml
@pytest.mark.parametrize(
    ("lines", "top", "stored", "sent"),
    [
        (['env_key = "RELAY_KEY"', WANTS_STORED], "", STORED, {KEY}),
        ([f'experimental_bearer_token = "{KEY}"'], "", STORED, {KEY}),
        ([], 'preferred_auth_method = "apikey"', {"OPENAI_API_KEY": KEY}, {KEY}),
        ([], "", STORED, set()),
        (['env_key = "UNSET"'], "", STORED, None),
        ([f'env_key = "{OTHER}"'], "", None, None),
        ([WANTS_STORED], "", LOGGED_IN, None),
        ([WANTS_STORED], "", {**STORED, "auth_mode": "chatgpt"}, None),
        ([WANTS_STORED], "", None, None),
        (['auth = { command = "echo" }'], "", STORED, None),
        ([f'query_params = {{ key = "{OTHER}" }}'], "", None, None),
    ],
)
def test_codex_gives_the_key_that_its_provider_names(brief, relay, lines, top, stored, sent):
    codex(relay.url, *lines, top=top, stored=stored)
    result = brief("codex")
    assert (relay.keys() if relay else None, result.code == 4) == (sent, sent is None)
    assert OTHER not in result.text
    assert "crashed" not in result.text


@needs_toml
def test_codex_profiles_homes_and_the_built_in_provider(brief, relay, monkeypatch):
    second = f'[model_providers.s]\nbase_url = "{relay.url}"\nwire_api = "chat"'
    extra = 'env_http_headers = { X-Team = "RELAY_KEY", X-No = "UNSET" }'
    codex(ELSEWHERE, 'env_key = "RELAY_KEY"', second, extra)
    save(".codex/p.config.toml", 'model = "m"\nmodel_provider = "s"')
    assert "There are: p." in brief("codex:../p").err
    brief("codex:p", model=())
    assert (relay[0][::2], relay[0][1]["x-team"]) == (("/v1/chat/completions", "m"), KEY)
    assert relay.keys() == set()

    monkeypatch.setenv("CODEX_HOME", "moved")
    save("moved/config.toml", f'\ufeffopenai_base_url = "{relay.url}"\r\n', Path.cwd())
    save("moved/auth.json", json.dumps({"OPENAI_API_KEY": KEY}), Path.cwd())
    brief("codex")
    assert relay.keys() == {KEY}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_windows_saves_them(brief, relay, encoding):
    text = f'{{"env": {{}},\r\n"env": {json.dumps({URL: relay.url, TOKEN: KEY})}, "note": "中转"}}'
    save(".claude/settings.json", text.encode(encoding))
    save(".claude/settings.local.json", "\n", Path.cwd())
    brief("claude-code")
    assert relay.keys() == {KEY}


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (".claude/settings.json", f'{{"env": {{"{TOKEN}": "{KEY}",\n}}}}', "line "),
        (".claude/settings.json", "[]", "not set up"),
        (".claude/settings.json", json.dumps({"env": {URL: KEY, TOKEN: KEY}}), f"See {URL} in"),
        pytest.param(".codex/config.toml", f"token = {KEY}", "line 1", marks=needs_toml),
        pytest.param(".codex/config.toml", "# 中转".encode("gbk"), "UTF-8", marks=needs_toml),
        pytest.param(
            ".codex/config.toml",
            '[model_providers.r]\nbase_url = "http://localhost"\nmodel_provider = "r"',
            "above the first",
            marks=needs_toml,
        ),
    ],
)
def test_broken_settings_are_named_and_never_quoted(brief, name, text, said):
    save(name, text)
    result = brief("codex" if "codex" in name else "claude-code")
    assert (result.code, said in result.err, name in result.err) == (4, True, True)
    assert KEY not in result.text


def test_an_old_python_says_what_it_lacks(brief, monkeypatch):
    codex(ELSEWHERE)
    monkeypatch.setattr(sys, "version_info", (3, 10, 0))
    assert "Python 3.11" in brief("codex").err


PLACEHOLDER = "PROXY_MANAGED"


@pytest.mark.parametrize("source", ["claude-code", "env", pytest.param("codex", marks=needs_toml)])
@pytest.mark.parametrize("more", [(), ("--api-key-env", "RELAY_KEY")])
def test_cc_switchs_proxy_is_never_tested(cli, brief, relay, monkeypatch, source, more):
    claude(
        {URL: relay.origin, TOKEN: PLACEHOLDER, "ANTHROPIC_DEFAULT_OPUS_MODEL": "claude-opus-4-8"}
    )
    codex(relay.url, WANTS_STORED, stored={"OPENAI_API_KEY": PLACEHOLDER})
    monkeypatch.setenv("OPENAI_BASE_URL", relay.url)
    monkeypatch.setenv("OPENAI_API_KEY", PLACEHOLDER)
    for result in (brief(source, *more), cli("audit", "--from", source, *more)):
        assert (result.code, "--from cc-switch" in result.err, relay) == (4, True, [])


def test_claude_codes_places_are_read_in_its_order(brief, relay, monkeypatch):
    root, system = Path.cwd(), Path(os.environ["SOTHSTAN_SYSTEM_ROOT"])
    managed = managed_files()[-1].relative_to(system)
    (root / ".git").mkdir()
    (root / "sub").mkdir()
    monkeypatch.chdir("sub")
    for name, value in {URL: relay.origin, TOKEN: KEY, "ANTHROPIC_MODEL": "shell"}.items():
        monkeypatch.setenv(name, value)
    places = {
        "state": (".claude.json", None),
        "user": (".claude/settings.json", None),
        "unread": (".claude/settings.json", root),
        "shared": ("sub/.claude/settings.json", root),
        "local": (".claude/settings.local.json", root),
        "managed": (managed, system),
        "added": (managed.parent / "managed-settings.d/10.json", system),
    }
    for model, (name, folder) in places.items():
        save(name, json.dumps({"env": {"ANTHROPIC_MODEL": model}}), folder)
        brief("claude-code", model=())
    assert [model for *_, model in relay] == [name.replace("unread", "user") for name in places]


@needs_toml
def test_the_effort_is_the_clients_own_if_we_know_it(relay):
    claude({URL: relay.origin, TOKEN: KEY}, effortLevel="high")
    codex(relay.url, top='model_reasoning_effort = "unheard-of"')
    calls = [
        resolve_endpoint(CheckArguments.read({"from": each})) for each in ("claude-code", "codex")
    ]
    assert [call.options.effort for call in calls] == ["high", None]


def test_the_key_that_a_login_leaves_is_never_read(brief, relay):
    save(".claude.json", json.dumps({"primaryApiKey": OTHER, "env": {URL: relay.origin}}))
    assert (brief("claude-code").code, relay) == (4, [])


@pytest.mark.parametrize(
    ("env", "bearer", "plain"),
    [
        ({TOKEN: KEY}, f"Bearer {KEY}", None),
        ({API_KEY: KEY}, None, KEY),
        ({TOKEN: KEY, API_KEY: OTHER}, f"Bearer {KEY}", OTHER),
        ({"ANTHROPIC_CUSTOM_HEADERS": f"x-api-key: {KEY}"}, None, KEY),
    ],
)
def test_each_key_goes_in_its_own_header(brief, relay, env, bearer, plain):
    claude({URL: relay.origin, **env})
    brief("claude-code")
    assert [(h.get("authorization"), h.get("x-api-key")) for _, h, _ in relay] == [(bearer, plain)]


@needs_toml
def test_the_path_is_the_one_that_the_client_would_post_to(brief, relay):
    claude({URL: relay.url, TOKEN: KEY})
    codex(relay.origin, 'env_key = "RELAY_KEY"')
    assert all("add or remove" in brief(source).err for source in ("claude-code", "codex"))
    codex(relay.url, 'env_key = "RELAY_KEY"', 'query_params = { team = "a b" }')
    brief("codex", "-o", "r.json")
    assert [path for path, *_ in relay] == [
        "/v1/v1/messages",
        "/responses",
        "/v1/responses?team=a+b",
    ]
    assert "team=" not in Path("r.json").read_text("utf-8")


@needs_toml
def test_codexs_other_places(brief, relay, monkeypatch):
    provider = (
        f'model = "system"\nmodel_provider = "r"\n[model_providers.r]\nbase_url = "{relay.url}"'
    )
    save("config.toml", provider, system_path(CODEX_SYSTEM))
    user = '[model_providers.r]\nenv_key = "MINE"\n'
    save(".codex/config.toml", user)
    save(".codex/.env", f'# keys\nPART={KEY[:9]}\nexport MINE="${{PART}}{KEY[9:]}"  # relay\r\n')
    save(
        ".codex/config.toml",
        f'model = "project"\nopenai_base_url = "{ELSEWHERE}"\nmodel_provider = "openai"',
        Path.cwd(),
    )
    monkeypatch.setenv("MINE", OTHER)
    brief("codex", model=())
    save(".codex/config.toml", f"{user}[projects.'{Path.cwd()}']\ntrust_level = \"trusted\"")
    brief("codex", model=())
    codex(relay.url, WANTS_STORED, stored=STORED)
    monkeypatch.setenv("CODEX_API_KEY", KEY)
    assert "Not sent: OPENAI_API_KEY in ~/.codex/auth.json" in brief("codex").err
    assert ([model for *_, model in relay], relay.keys()) == (["system", "project", "aqua"], {KEY})
    codex(relay.url, top='profile = "p"')
    assert "--from codex:NAME" in brief("codex").err


@needs_toml
def test_a_key_that_the_client_would_not_send_is_named_and_not_blamed(brief, hosts, monkeypatch):
    url = hosts.add(Relay(CORAL, key=KEY))
    codex(url, stored={"OPENAI_API_KEY": KEY})
    result = brief("codex", "--max-requests", 9)
    assert (result.code, "refused the key" in result.text) == (4, False)
    assert all(
        part in result.text for part in ("auth.json", "requires_openai_auth", "none was sent")
    )
    monkeypatch.setenv(TOKEN, OTHER)
    claude({URL: url, TOKEN: KEY})
    assert f"Not sent: the variable {TOKEN}" in brief("claude-code").err


def test_a_token_in_the_path_is_not_shown_or_stored(cli, hosts):
    token = "9f2c4e7a1b3d5f60a8c2e4b6d8f01357"

    def echoing(url, *request):
        return 404, {}, error_body(f"no route for {url}")

    for relay in (Relay(CORAL), echoing):
        url = hosts.add(relay).replace("/v1", f"/{token}/v1")
        flags = (
            "--model",
            "coral",
            "--api-key-env",
            "RELAY_KEY",
            "--max-requests",
            5,
            "-o",
            "r.html",
        )
        shown = cli("check", url, *flags, "--history", f"{len(url)}{relay is echoing}.jsonl").text
        shown += cli("audit", url, *flags, "-o", "a.csv", "-o", "a.json").text
        assert "crashed" not in shown
        assert token not in shown + everything_written()
