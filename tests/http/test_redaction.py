"""A key that a server echoes is hidden, however it is encoded."""

import base64
import html
import json
import random
import string
from urllib.parse import quote

import pytest
from failing import Canned
from support import KEY, URL, error_body

from sothstan import ApiClient, ApiError
from sothstan.http.redaction import REDACTED, Redactor

# So many marks that no encoded form shares a long stretch with the plain one.
MARKED = "sk-Zq7/Wm3+Kd9=Xv2&Lp5/Rt8+Bn4<Hc6?Jf1~~~Ys0"
ENCODINGS = {
    "plain": lambda text: text,
    "upper": str.upper,
    "url": lambda text: quote(text, safe=""),
    "url twice": lambda text: quote(quote(text, safe=""), safe=""),
    "url, every character": lambda text: "".join(f"%{ord(c):02x}" for c in text),
    "json": lambda text: json.dumps(text)[1:-1].replace("/", "\\/").replace("=", "\\u003d"),
    "html": lambda text: html.escape(text).replace("/", "&#x2F;").replace("+", "&#43;"),
    "hex": lambda text: text.encode().hex(),
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "base64 for URLs": lambda text: base64.urlsafe_b64encode(text.encode()).decode().rstrip("="),
    "base64 in a URL": lambda text: quote(base64.b64encode(text.encode()), safe=""),
}


def left_of(shown):
    """How many characters of the echo are still there."""
    rest = shown.partition("echo: ")[2]
    return len(rest.rpartition(" :end")[0].replace(REDACTED, ""))


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("before", ["", "Bearer ", "Bearer  "])
def test_an_error_that_echoes_the_key(encoding, before):
    encode = ENCODINGS[encoding]
    echo = encode(before + MARKED)
    endpoint = Canned(401, error_body(f"echo: {echo} :end"))
    with pytest.raises(ApiError) as caught:
        ApiClient(URL, "m", MARKED, transport=endpoint).ask("hi")
    assert REDACTED in caught.value.detail
    assert left_of(caught.value.detail) <= len(encode(before)) + 8


def test_any_key_in_any_encoding_and_alignment():
    rng = random.Random(0)
    for _ in range(600):
        alphabet = string.ascii_letters + string.digits + rng.choice(["", "-_", "/+=&.~?<" * 3])
        key = "".join(rng.choices(alphabet, k=rng.randint(16, 120)))
        start = rng.randint(0, len(key) - 16)
        part = rng.choice([key, key[start : rng.randint(start + 16, len(key))]])
        before, after = ("".join(rng.choices("#!,", k=rng.randint(0, 5))) for _ in range(2))
        encode = rng.choice(list(ENCODINGS.values()))
        echo = encode(before + part + after)
        redactor = Redactor([key])
        for hide in (redactor.message, redactor.answer):
            shown = hide(f"İ前 echo: {echo} :end 后")
            assert (shown[:9], shown[-7:]) == ("İ前 echo: ", " :end 后")
            assert left_of(shown) <= len(encode(before)) + len(encode(after)) + 12, echo
            assert REDACTED in shown


def test_text_that_holds_no_secret_stays_as_it_is():
    text = 'GET /a%20b &amp; "\\u003d" 100% c2stb3RoZXI= sk-other'
    assert Redactor([KEY, None, ""]).message(text) == text


@pytest.mark.parametrize("header", ["Basic s3cr3t", "theme=dark; session=s3cr3t"])
def test_the_secret_part_of_a_header(header):
    assert Redactor([header]).message("bad: s3cr3t") == f"bad: {REDACTED}"


@pytest.mark.parametrize("encode", [str, ENCODINGS["url, every character"]])
def test_any_twelve_characters_of_a_key_are_hidden_at_the_very_end_of_a_message(encode):
    for at in range(len(MARKED) - 11):
        echoed = f"bad key {encode(MARKED[at : at + 12])}"
        assert Redactor([MARKED]).message(echoed) == f"bad key {REDACTED}"


def test_an_entity_that_stands_for_nothing_does_not_stop_redaction():
    assert Redactor([KEY]).message(f"&#x1; {KEY}") == f"&#x1; {REDACTED}"


@pytest.mark.parametrize("length", range(4, 15))
def test_a_secret_is_found_at_every_offset(length):
    secret = KEY[3 : 3 + length]
    redact = Redactor([secret])
    for before in range(14):
        assert redact.message("." * before + secret) == "." * before + "[redacted]"
