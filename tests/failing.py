"""Endpoints that fail, and what the tests of failures share."""

import cheats
from support import KEY

from sothstan.mock import AQUA, Relay, changes

AS_AQUA = ("--model", "aqua", "--api-key-env", "RELAY_KEY")


ALL_FORMATS = ("-o", "r.json", "-o", "r.md", "-o", "r.html", "-o", "r.txt")


class Canned:
    def __init__(self, status, body, headers=None):
        self.response = status, headers or {}, body
        self.requests = 0

    def __call__(self, *request):
        self.requests += bool(request[2])  # the list of models is free
        return self.response


def leaks(text):
    return any(KEY[at : at + 12].lower() in text.lower() for at in range(len(KEY) - 11))


def running_dry(after):
    relay = Relay(
        AQUA, changes.only(lambda call: relay.requests > after, cheats.refuse(402, "no credit"))
    )
    return relay
