import json

import pytest
from failing import Canned, leaks
from support import KEY, URL

from sothstan import ApiClient, ApiError
from sothstan.mock import AQUA, BREEZE, Relay, serve
from sothstan.wire.protocols import CODECS

BOTH = {"aqua": AQUA, "breeze": BREEZE}


@pytest.mark.parametrize("api", CODECS)
def test_the_list_is_found_on_any_protocol_and_costs_nothing(api):
    with serve(Relay(BOTH, key=KEY, apis=[api])) as url:
        client = ApiClient(url, "", KEY)
        assert (client.list_models(), client.budget.used.requests) == (["aqua", "breeze"], 0)


@pytest.mark.parametrize(
    "body",
    [
        {"data": [{"id": "a"}, {"id": "a"}, {"id": 7}, None]},
        {"success": True, "data": ["a"]},
        {"data": {"models": [{"name": "models/a"}]}},
        [{"id": "a"}],
    ],
)
def test_the_forms_of_a_list(body):
    endpoint = Canned(200, json.dumps(body).encode())
    assert ApiClient(URL, "", transport=endpoint).list_models() == ["a"]


def test_listed_names_are_redacted_and_printable():
    endpoint = Canned(200, json.dumps({"data": [{"id": f"\x1b[2J{KEY}"}]}).encode())
    assert ApiClient(URL, "", KEY, transport=endpoint).list_models() == ["[2J[redacted]"]


@pytest.mark.parametrize(
    ("endpoint", "kind"),
    [
        (Relay(BOTH, key="other", apis=["messages"]), "auth"),
        (Canned(302, b"", {"location": "/elsewhere"}), "redirect"),
        (Canned(200, b" " * 2**23), "too_large"),
        (Canned(200, b"{}"), "malformed"),
    ],
)
def test_a_list_that_cannot_be_had(endpoint, kind):
    with pytest.raises(ApiError) as caught:
        ApiClient(URL, "", KEY, transport=endpoint).list_models()
    assert (caught.value.kind, leaks(str(caught.value))) == (kind, False)
