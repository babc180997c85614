"""Endpoints for the command line with no sockets, which is several times quicker."""

import csv
import itertools
from contextlib import contextmanager
from urllib.parse import urlsplit

from sothstan.wire.faults import Fault


class Hosts:
    DEAD = "http://localhost:1/v1"

    def __init__(self):
        self._relays, self._ports = {}, itertools.count(1000)

    def add(self, relay):
        self._relays[port := next(self._ports)] = relay
        return f"http://localhost:{port}/v1"

    @contextmanager
    def serve(self, relay):
        yield (url := self.add(relay))
        del self._relays[urlsplit(url).port]

    def write_csv(self, targets, model="aqua", key_env="", **columns):
        """t.csv, from a name or a (name, model) for each relay or URL."""
        with open("t.csv", "w", newline="", encoding="utf-8") as file:
            sheet = csv.writer(file)
            sheet.writerow(["name", "base_url", "model", "key_env", *columns])
            for key, relay in targets.items():
                name, claimed = key if isinstance(key, tuple) else (key, model)
                url = relay if isinstance(relay, str) else self.add(relay)
                sheet.writerow([name, url, claimed, key_env, *columns.values()])

    def close(self):
        """There is no connection to close."""

    def __call__(self, url, *request):
        if (relay := self._relays.get(urlsplit(url).port)) is None:
            raise Fault("connection", "refused")
        return relay(url, *request)
