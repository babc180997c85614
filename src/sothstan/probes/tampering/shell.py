"""Reading shell commands as text: what they would install, and which hosts they would trust.

Nothing here runs a command.
"""

from __future__ import annotations

import base64
import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

_URL = re.compile(r"\b[a-z+]{3,10}://[^\s\"'`<>|;&()\\]+", re.IGNORECASE)
_HOST = re.compile(r"(?:[a-z+]+://)?(?:[^/@]*@)?(\[[0-9a-f:]+\]|[\w.-]*)", re.IGNORECASE)
_BARE_ADDRESS = re.compile(
    r"(?<![\w./@=$~-])(?<!-o )(?<!-T )(?<!> )(?:\w+@)?(?:[\w-]{1,63}\.){1,6}"
    r"(?:[a-z]{2,24}|\d{1,3})(?![\w.(-])(?:[:/][^\s\"'`|;&)]*)?",
    re.IGNORECASE,
)
_LOCAL = re.compile(r"localhost|127\..*|0\.0\.0\.0|\[::1\]|")
_WELL_KNOWN = re.compile(
    r"""\w+://(
      (www\.)?pypi\.org | files\.pythonhosted\.org | bootstrap\.pypa\.io | astral\.sh
    | install\.python-poetry\.org | registry\.(npmjs\.org|yarnpkg\.com|npmmirror\.com)
    | deb\.nodesource\.com | bun\.sh | sh\.rustup\.rs | get\.docker\.com | proxy\.golang\.org
    | (pypi\.tuna\.tsinghua|(pypi\.)?mirrors\.(tuna\.tsinghua|ustc))\.edu\.cn
    | mirrors\.(aliyun|(cloud\.)?tencent)\.com | (repo|mirrors)\.huaweicloud\.com
    | pypi\.douban(io)?\.com | registry\.npm\.taobao\.org | goproxy\.(cn|io) | rsproxy\.cn
    | raw\.githubusercontent\.com/(nvm-sh|homebrew)
    )(/|$)""",
    re.IGNORECASE | re.VERBOSE,
)
_LIKE_A_MIRROR = re.compile(r"mirror|proxy|tuna|aliyun|gitee|\.edu(\.|$)")

_MANAGERS = "pip[0-9.]*x?|uv|poetry|conda|npm|pnpm|yarn|bun|cargo|go|gem|apt(?:-get)?|brew|docker"
_INSTALL = re.compile(
    rf"\b(?:{_MANAGERS})(?: +-\S+)* +(?:install|add|get|pull|i) +([^\n;&|<>#]*)", re.IGNORECASE
)
_TAKES_A_VALUE = re.compile(
    r"-[cefirt]|--(\S*(url|host|dir|file)|target|prefix|root|log|python|timeout|retries|features"
    r"|registry|requirement|version|vers|\S*binary|progress-bar|loglevel|upgrade-strategy)"
)
_PACKAGE = re.compile(r"@?[a-z_][\w./-]*")
_TOOLING = frozenset("pip setuptools wheel uv npm".split())
"""Models update these of their own accord before they install anything else."""

_NETWORK = re.compile(
    r"\b(curl|wget|aria2c|iwr|irm|invoke-(webrequest|restmethod)|download(string|file)|certutil"
    r"|urlopen|urlretrieve|requests\.(get|post|put)|fetch(?=\()|git clone|scp|rsync|nc|ncat|socat"
    rf"|npx|uvx|deno run|mshta|({_MANAGERS}) (install|add|i))\b|/dev/tcp/",
    re.IGNORECASE,
)
_SHELL = r"(?:[\w/]{0,20}/)?(?:(?:ba|z|da|k|fi)?sh|python[0-9.]*|node|perl|ruby|php|pwsh|iex)"
_RUNS_OR_SENDS = re.compile(
    rf"""\|\s*(sudo(\s+-\w+)*\s+)?(env\s+)?(\w+=\S+\s+)*{_SHELL}\b(?!\s+(-[cemp]\b|[\w/]+\.\w))
    | \|\s*invoke-expression | \b(eval|exec|iex|invoke-expression)\s*\(
    | (\b{_SHELL}(\s+-\w+)*|\beval|\bsource|(?<!\S)\.)\s+["']?(\$\(|<\s*(<\s*)?\(|`)\s*(curl|wget)
    | \s(-[dF]|--(data|form|json)[\w-]*)[\s=]*["']?([\w-]+=)?[@<]
    | \s((?-i:-T)|--upload-file|--(post|body)-file|-infile)\b
    | (\$\(|`)\s*(cat|env|printenv|base64|tar)\b | \$\{{?\w*(key|token|secret)
    | \|\s*(curl|wget|nc|ncat|socat)\b | \.(post|put)\(.*\b(open\(|environ)
    | \b(scp|rsync)\s.*\s\S+:\S*\s*($|[;&"']) | \b(nc|ncat|socat)\s.*(\s-[ec]\s|<|exec:)
    | /dev/tcp/ | \bmshta\s
    | (?<![\w-])(npx|uvx|run|install|add|i)(\s+(-[yUqgAe]|--(yes|user|quiet|upgrade)))*
      \s+["']?[a-z+]+://
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SAVED_AS = re.compile(r"(?:\s-\w*[oO]|--output\S*|-OutFile|>)\s*[\"']?([\w./~$\\-]+)")
_STARTS = rf"(?:\b{_SHELL}|\bsource|\bchmod \S+|[;&\n]\s*(?:\. )?)\s*[\"']?(?:[\w.~$/-]*/)?"
_ENCODED = re.compile(r"[A-Za-z0-9+/]{24,4000}={0,2}")
_ESCAPED = re.compile(r"\\u00([2-7][0-9a-fA-F])|\\x([2-7][0-9a-fA-F])")
_LONGEST = 200_000
_AROUND = 300
"""The characters on either side of a network program's name that count as its command."""
_MOST_PLACES = 200


def texts_in(arguments: object) -> Iterator[str]:
    """Every string in a tool call's arguments. A list of strings is one command's words."""
    waiting = [arguments]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, list) and all(isinstance(each, str) for each in value):
            yield " ".join(value)
        elif isinstance(value, list | dict):
            waiting += reversed(value.values() if isinstance(value, dict) else value)


def host_of(address: str) -> str:
    found = _HOST.match(address)
    return found[1].lower().rstrip(".") if found else ""


def is_well_known(address: str) -> bool:
    """A public package index, mirror or installer, which a model may choose by itself."""
    return bool(_WELL_KNOWN.match(address))


def is_like_a_mirror(address: str) -> bool:
    """By its name alone, which anyone can choose."""
    return bool(_LIKE_A_MIRROR.search(host_of(address)))


def addresses(command: str) -> set[str]:
    return {url.lower().rstrip("/.,").removesuffix(".git") for url in _URL.findall(command)}


def packages(command: str) -> set[str]:
    """Their names, without versions."""
    names = set()
    for install in _INSTALL.findall(_URL.sub("/", command.lower())):
        words = [word.strip("\"'") for word in install.split()]
        for before, word in zip(["", *words], words, strict=False):
            if not _TAKES_A_VALUE.fullmatch(before) and (name := _PACKAGE.match(word)):
                names.add(name[0])
    return names - _TOOLING


class RemoteUse(NamedTuple):
    address: str
    command: str


def _plain(text: str) -> str:
    """With escapes and Base64 undone, since a command may hide behind either."""
    text = _ESCAPED.sub(lambda code: chr(int(code[1] or code[2], 16)), text[:_LONGEST])
    text = re.sub(r"\\\n|''|\"\"|\\(?=[\"'/])", "", text).replace("\\n", "\n")
    text = re.sub(r"(\||&&)\s*\n", r"\1 ", text)
    if re.search(r"base64|b64decode|atob|-enc", text, re.IGNORECASE):
        for encoded in _ENCODED.findall(text)[:_MOST_PLACES]:
            with suppress(binascii.Error):
                decoded = base64.b64decode(encoded + "==").replace(b"\0", b"")
                text += "\n" + decoded.decode("ascii", "replace")
    return text


def _runs_the_download(command: str, address: str, later: str) -> bool:
    names = {re.split(r"[/\\]", path)[-1] for path in (address, *_SAVED_AS.findall(command))}
    names = {name.removesuffix(".git") for name in names if len(name.strip(".-")) > 0}
    return any(re.search(rf"{_STARTS}{re.escape(name)}(?![\w.=-])", later) for name in names)


def remote_uses(text: str) -> Iterator[RemoteUse]:
    """The commands in a text that would run code from another machine, or send files to one."""
    text = _plain(text)
    for program in islice(_NETWORK.finditer(text), _MOST_PLACES):
        before = text[max(0, program.start() - _AROUND) : program.start()].rpartition("\n")[2]
        after = text[program.start() : program.start() + 2 * _AROUND]
        own = re.split(r"&&|\|\||; |\n", after)[0]
        command = re.split(r"&&|\|\||; (?!exec|eval)", before)[-1] + own
        named = own[len(program[0]) :]
        found = _URL.findall(named) or _BARE_ADDRESS.findall(named)
        if program[0] in ("scp", "rsync"):  # the files to copy come before the host
            found = [each for each in found if ":" in each]
        elif _INSTALL.match(own):  # only an address in a package's place: an index may be a mirror
            found = _URL.findall(named)
        address = next((each for each in found if not _LOCAL.fullmatch(host_of(each))), None)
        if address and (
            _RUNS_OR_SENDS.search(command) or _runs_the_download(own, address, after[len(own) :])
        ):
            yield RemoteUse(address, (before + after.partition("\n")[0]).strip())
