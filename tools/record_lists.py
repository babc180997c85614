"""Record number lists from an endpoint that you trust, for `fit_references.py`.

python tools/record_lists.py URL --model MODEL --api-key-env KEY --out MODEL.json
python tools/fit_references.py number-lists.json MODEL.json --out references.json
sothstan check RELAY --model MODEL --references references.json

The file is saved after every list. Run the same command again to finish a recording that stopped,
or with --new-recording to add one from another day, channel or effort.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from number_lists.recordings import EFFORTS, DataError, read_recordings

from sothstan.catalog.names import read_name
from sothstan.errors import SothstanError
from sothstan.http import Budget, Spend
from sothstan.http.secrets import key_from_environment
from sothstan.identity.references.asking import WORDINGS, prompt_of, request_for
from sothstan.identity.references.reading import replies_in
from sothstan.identity.references.references import built_in
from sothstan.identity.references.screening import NumberList, screen
from sothstan.identity.standing import Path as Way
from sothstan.probes import opening_request
from sothstan.runner.job import setup_for
from sothstan.runner.opening import open_endpoint
from sothstan.runner.options import Options
from sothstan.runner.session import Session, new_client
from sothstan.storage import files
from sothstan.storage.records import now
from sothstan.text import printable
from sothstan.types import Shape
from sothstan.wire.protocols import CODECS

CONDITIONS = dict(enumerate((each for group in WORDINGS.values() for each in group), 101))
"""Our wordings, numbered apart from the conditions of the published recordings."""
_TOKENS_A_LIST = 16_000


def _recording(document: dict, args: argparse.Namespace, effort: str) -> int:
    own = [each for each in document["lists"] if each["model"] == args.model]
    last = max((each.get("recording", 1) for each in own), default=0)
    same = all(each.get("effort") == effort for each in own if each.get("recording", 1) == last)
    return last if own and same and not args.new_recording else last + 1


def record(args: argparse.Namespace, options: Options) -> int:
    """Returns how many lists the recording holds."""
    options.refuse_key("--model", args.model)
    document = {"models": {}, "lists": []}
    if args.out.exists():
        read_recordings([args.out])
        document = files.parse_json(args.out.read_bytes(), args.out)
    files.check_writable(args.out)
    effort = args.effort or "default"
    head = {"model": args.model, "recording": _recording(document, args, effort), "effort": effort}
    own = [each for each in document["lists"] if head.items() <= each.items()]
    attempts = 2 * (args.lists - len(own))
    if attempts <= 0:
        return len(own)

    extra = Spend(output_tokens=attempts * _TOKENS_A_LIST)
    budget = Budget(Spend.default_for(attempts + 12).plus(extra))
    client = new_client(args.url, args.request_model or args.model, options, budget, args.model)
    open_endpoint(
        client, opening_request(setup_for(args.model, options)), options, Shape.at_effort(None)
    )
    client.shape = replace(client.shape, effort=args.effort)
    session, today = Session(client, options), now()[:10]
    for index in range(attempts):
        if len(own) >= args.lists:
            break
        condition = list(CONDITIONS)[len(own) % len(CONDITIONS)]
        prompt, asked = prompt_of(CONDITIONS[condition], options.rng)
        session.send([request_for(index, prompt, asked, [Way.STREAMED] if args.stream else [])])
        if "effort" in session.observations[-1].dropped:
            sys.exit(f"The endpoint refuses --effort {args.effort}.")
        earlier = [NumberList(tuple(each["numbers"])) for each in own]
        replies = replies_in(session.observations[-1:])
        kept, flaws = screen([*earlier, *replies], built_in())
        if len(kept) <= len(own):
            why = flaws[-1].text.en if flaws else "no reply"
            print(f"left out: {why}", file=sys.stderr)
            continue
        own.append({**head, "condition": condition, "asked": asked, "numbers": kept[-1].numbers})
        document["lists"].append(own[-1])
        family = args.family or read_name(args.model).family or ""
        entry = document["models"].setdefault(
            args.model, {"family": family, "channels": [], "first_recorded": today}
        )
        entry["channels"] = sorted({*entry.get("channels", ()), client.endpoint.host})
        entry["last_recorded"] = today
        files.write_text(args.out, json.dumps(document) + "\n")
        print(f"{len(own)}/{args.lists}", file=sys.stderr)
    return len(own)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("url")
    parser.add_argument("--model", required=True)
    parser.add_argument("--out", required=True, type=Path, help="a .json file to make or add to")
    parser.add_argument("--api-key-env", help="the environment variable that holds the key")
    parser.add_argument("--request-model", help="the endpoint's own name for the model")
    parser.add_argument("--family", help="default: read from the model's name")
    parser.add_argument("--effort", choices=EFFORTS, help="default: send none")
    parser.add_argument("--lists", type=int, default=36, help="how many (default: 36)")
    parser.add_argument("--api", default="auto", choices=["auto", *CODECS])
    parser.add_argument("--no-stream", dest="stream", action="store_false")
    parser.add_argument("--new-recording", action="store_true")
    args = parser.parse_args(argv)
    if args.out.suffix.lower() != ".json":
        parser.error("--out must end in .json")
    try:
        key = args.api_key_env and key_from_environment(args.api_key_env)
        count = record(args, Options(api_key=key, api=args.api))
    except (DataError, SothstanError) as error:
        sys.exit(printable(str(error)))
    if count < args.lists:
        sys.exit(f"Only {count} of {args.lists} replies were lists. Run it again for the rest.")
    print(f"{args.out}: {count} lists of {args.model}")


if __name__ == "__main__":
    main()
