from dataclasses import replace

import pytest
from support import KEY

from sothstan import ApiClient
from sothstan.errors import UsageError
from sothstan.mock import AQUA, Relay
from sothstan.wire.protocols import CODECS
from sothstan.wire.urls import Endpoint


@pytest.mark.parametrize(
    ("typed", "api", "url"),
    [
        ("relay.example", "chat", "https://relay.example/v1/chat/completions"),
        (" localhost:8080/ ", "chat", "http://localhost:8080/v1/chat/completions"),
        ("https://r.example/v1/chat/completions/", "responses", "https://r.example/v1/responses"),
        ("https://r.example/chat/completions", "chat", "https://r.example/chat/completions"),
        ("https://r.example/api/paas/v4", "chat", "https://r.example/api/paas/v4/chat/completions"),
        ("https://r.example/anthropic", "messages", "https://r.example/anthropic/v1/messages"),
        ("https://r.example/v1", "gemini", "https://r.example/v1beta/models/m:generateContent"),
        (
            "http://[::1]:9/v1beta/models/x:generateContent",
            "gemini",
            "http://[::1]:9/v1beta/models/m:generateContent",
        ),
        ("x.openai.azure.com", "chat", "https://x.openai.azure.com/openai/v1/chat/completions"),
    ],
)
def test_addresses(typed, api, url):
    assert Endpoint.parse(typed).url(api, CODECS[api].path("m", False)) == url


@pytest.mark.parametrize(
    "typed",
    [
        "",
        KEY,
        "file:///etc/passwd",
        "http://a:b",
        f"https://u:{KEY}@r.example",
        f"r.example?key={KEY}",
        "http://a b",
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(typed):
    with pytest.raises(UsageError) as caught:
        Endpoint.parse(typed)
    assert KEY not in str(caught.value)


def test_azure_gets_its_own_url_and_header():
    sent = []

    def transport(url, headers, body, seconds):
        sent.append((url, headers))
        return Relay(AQUA, key=KEY)(url, headers, body)

    base = "https://x.openai.azure.com/openai/deployments/d"
    ApiClient(f"{base}?api-version=2025-01-01", "m", KEY, transport=transport).ask("hi")
    ((url, headers),) = sent
    assert url == f"{base}/chat/completions?api-version=2025-01-01"
    assert (headers["api-key"], "Authorization" in headers) == (KEY, False)


@pytest.mark.parametrize(
    ("host", "azure"),
    [
        ("relay.eastasia.cloudapp.azure.com", False),
        ("relay.chinaeast.cloudapp.azure.cn", False),
        ("x.eastus.models.ai.azure.com", False),
        ("x.cognitiveservices.azure.com", True),
        ("x.openai.azure.us", True),
    ],
)
def test_only_azures_own_hosts_are_taken_for_azure(host, azure):
    endpoint = Endpoint.parse(host)
    assert endpoint.url("chat", "").endswith("/openai/v1") == azure
    assert ("api-key" in endpoint.sign({"Authorization": "Bearer k"})) == azure


@pytest.mark.parametrize(
    "token",
    [
        "5d0e7f0c-3b1a-4c55-9d53-0b7e6f1c2a90",
        "9f86d081884c7d65",
        "Zq7Wm3Kd9X",
        "qwhzkvbnrtplxmcdsgfj",
        "u_x7Kp-2mQ_9zR-t4B",
        "tok_abcdefghijkl",
        "secrettoken12345",
        "dXNlcjpwYXNzd29yZA%3D%3D",
    ],
)
def test_a_token_in_the_path_is_sent_and_never_shown(token):
    endpoint, other = (Endpoint.parse(f"https://r.example/{t}/v1") for t in (token, token + "1"))
    assert (endpoint.path_secrets, token in endpoint.url("chat", "")) == ([token], True)
    assert token[-6:] not in endpoint.shown
    assert other.shown != endpoint.shown == Endpoint.parse(endpoint.shown).shown


@pytest.mark.parametrize(
    "path",
    [
        "/v1beta/openai",
        "/compatible-mode/v1",
        "/api/coding/paas/v4",
        "/claudecode2api/v1",
        "/antigravity/gpt-4o-mini-2024-07-18/v1",
        "/Qwen3-235B-A22B/v1",
        "/openai/deployments/myGpt4oDeployment2024x",
    ],
)
def test_an_ordinary_path_is_shown_as_it_is(path):
    assert Endpoint.parse(f"https://r.example{path}").shown == f"https://r.example{path}"


def test_a_clients_query_goes_on_every_url_and_is_not_shown():
    query = ("api-version", "9"), ("t", "a b")
    endpoint = replace(Endpoint.parse("https://r.example/v1?api-version=1"), query=query)
    assert endpoint.url("chat", "/x?y=1") == "https://r.example/v1/x?y=1&api-version=9&t=a+b"
    assert "a b" not in endpoint.shown + repr(endpoint)
