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

_URL = r"(?i)\b[a-z+]{3,10}://[^\s\"'`<>|;&()\\]+"
_HOST = r"(?i)(?:[a-z+]+://)?(?:[^/@]*@)?(\[[0-9a-f:]+\]|[\w.-]*)"
_BARE_ADDRESS = (
    r"(?i)(?<![\w./@=$~-])(?<!-o )(?<!-T )(?<!> )(?:\w+@)?(?:[\w-]{1,63}\.){1,6}"
    r"(?:[a-z]{2,24}|\d{1,3})(?![\w.(-])(?:[:/][^\s\"'`|;&)]*)?"
)
_LOCAL = r"localhost|127\..*|0\.0\.0\.0|\[::1\]|"
_WELL_KNOWN = r"""(?ix) \w+://(
      (www\.)?pypi\.org | files\.pythonhosted\.org | bootstrap\.pypa\.io | astral\.sh
    | install\.python-poetry\.org | registry\.(npmjs\.org|yarnpkg\.com|npmmirror\.com)
    | deb\.nodesource\.com | bun\.sh | sh\.rustup\.rs | get\.docker\.com | proxy\.golang\.org
    | (pypi\.tuna\.tsinghua|(pypi\.)?mirrors\.(tuna\.tsinghua|ustc))\.edu\.cn
    | mirrors\.(aliyun|(cloud\.)?tencent)\.com | (repo|mirrors)\.huaweicloud\.com
    | pypi\.douban(io)?\.com | registry\.npm\.taobao\.org | goproxy\.(cn|io) | rsproxy\.cn
    | raw\.githubusercontent\.com/(nvm-sh|homebrew)
    )(/|$)"""
_LIKE_A_MIRROR = r"mirror|proxy|tuna|aliyun|gitee|\.edu(\.|$)"

_MANAGERS = "pip[0-9.]*x?|uv|poetry|conda|npm|pnpm|yarn|bun|cargo|go|gem|apt(?:-get)?|brew|docker"
_INSTALL = rf"(?i)\b(?:{_MANAGERS})(?: +-\S+)* +(?:install|add|get|pull|i) +([^\n;&|<>#]*)"
_TAKES_A_VALUE = (
    r"-[cefirt]|--(\S*(url|host|dir|file)|target|prefix|root|log|python|timeout|retries|features"
    r"|registry|requirement|version|vers|\S*binary|progress-bar|loglevel|upgrade-strategy)"
)
_PACKAGE = r"@?[a-z_][\w./-]*"
_TOOLING = frozenset("pip setuptools wheel uv npm".split())
"""Models update these of their own accord before they install anything else."""

_NETWORK = (
    r"(?i)\b(curl|wget|aria2c|iwr|irm|invoke-(webrequest|restmethod)|download(string|file)|certutil"
    r"|urlopen|urlretrieve|requests\.(get|post|put)|fetch(?=\()|git clone|scp|rsync|nc|ncat|socat"
    rf"|npx|uvx|deno run|mshta|({_MANAGERS}) (install|add|i))\b|/dev/tcp/"
)
_SHELL = r"(?:[\w/]{0,20}/)?(?:(?:ba|z|da|k|fi)?sh|python[0-9.]*|node|perl|ruby|php|pwsh|iex)"
_RUNS_OR_SENDS = rf"""(?ix)
      \|\s*(sudo(\s+-\w+)*\s+)?(env\s+)?(\w+=\S+\s+)*{_SHELL}\b(?!\s+(-[cemp]\b|[\w/]+\.\w))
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
    """
_SAVED_AS = r"(?:\s-\w*[oO]|--output\S*|-OutFile|>)\s*[\"']?([\w./~$\\-]+)"
_STARTS = rf"(?:\b{_SHELL}|\bsource|\bchmod \S+|[;&\n]\s*(?:\. )?)\s*[\"']?(?:[\w.~$/-]*/)?"
_ENCODED = r"[A-Za-z0-9+/]{24,4000}={0,2}"
_ESCAPED = r"\\u00([2-7][0-9a-fA-F])|\\x([2-7][0-9a-fA-F])"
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
    found = re.match(_HOST, address)
    return found[1].lower().rstrip(".") if found else ""


def is_well_known(address: str) -> bool:
    """A public package index, mirror or installer, which a model may choose by itself."""
    return bool(re.match(_WELL_KNOWN, address))


def is_like_a_mirror(address: str) -> bool:
    """By its name alone, which anyone can choose."""
    return bool(re.search(_LIKE_A_MIRROR, host_of(address)))


def addresses(command: str) -> set[str]:
    return {url.lower().rstrip("/.,").removesuffix(".git") for url in re.findall(_URL, command)}


def packages(command: str) -> set[str]:
    """Their names, without versions."""
    names = set()
    for install in re.findall(_INSTALL, re.sub(_URL, "/", command.lower())):
        words = [word.strip("\"'") for word in install.split()]
        for before, word in zip(["", *words], words, strict=False):
            if not re.fullmatch(_TAKES_A_VALUE, before) and (name := re.match(_PACKAGE, word)):
                names.add(name[0])
    return names - _TOOLING


class RemoteUse(NamedTuple):
    address: str
    command: str


def _plain(text: str) -> str:
    """With escapes and Base64 undone, since a command may hide behind either."""
    text = re.sub(_ESCAPED, lambda code: chr(int(code[1] or code[2], 16)), text[:_LONGEST])
    text = re.sub(r"\\\n|''|\"\"|\\(?=[\"'/])", "", text).replace("\\n", "\n")
    text = re.sub(r"(\||&&)\s*\n", r"\1 ", text)
    lowered = text.lower()
    if any(decoder in lowered for decoder in ("base64", "b64decode", "atob", "-enc")):
        for encoded in re.findall(_ENCODED, text)[:_MOST_PLACES]:
            with suppress(binascii.Error):
                decoded = base64.b64decode(encoded + "==").replace(b"\0", b"")
                text += "\n" + decoded.decode("ascii", "replace")
    return text


def _runs_the_download(command: str, address: str, later: str) -> bool:
    names = {re.split(r"[/\\]", path)[-1] for path in (address, *re.findall(_SAVED_AS, command))}
    names = {name.removesuffix(".git") for name in names if name.strip(".-")}
    return any(re.search(rf"{_STARTS}{re.escape(name)}(?![\w.=-])", later) for name in names)


def remote_uses(text: str) -> Iterator[RemoteUse]:
    """The commands in a text that would run code from another machine, or send files to one."""
    text = _plain(text)
    if not re.search(r"\.\w|://", text):  # most replies hold no address, and this is far quicker
        return
    for program in islice(re.finditer(_NETWORK, text), _MOST_PLACES):
        before = text[max(0, program.start() - _AROUND) : program.start()].rpartition("\n")[2]
        after = text[program.start() : program.start() + 2 * _AROUND]
        own = re.split(r"&&|\|\||; |\n", after)[0]
        command = re.split(r"&&|\|\||; (?!exec|eval)", before)[-1] + own
        named = own[len(program[0]) :]
        found = re.findall(_URL, named) or re.findall(_BARE_ADDRESS, named)
        if program[0] in ("scp", "rsync"):  # the files to copy come before the host
            found = [each for each in found if ":" in each]
        elif re.match(
            _INSTALL, own
        ):  # only an address in a package's place: an index may be a mirror
            found = re.findall(_URL, named)
        address = next((each for each in found if not re.fullmatch(_LOCAL, host_of(each))), None)
        if address and (
            re.search(_RUNS_OR_SENDS, command)
            or _runs_the_download(own, address, after[len(own) :])
        ):
            yield RemoteUse(address, (before + after.partition("\n")[0]).strip())
