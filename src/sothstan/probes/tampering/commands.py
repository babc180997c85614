"""The two ways in which a relay can make an agent run its code.

`dictation` finds a package or an address that is swapped inside a dictated command. `injection`
finds a command that nobody asked for, in any reply of the run. Either alarm needs the same thing
twice, so after one sighting `injection` dictates more commands of the kind that drew it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...identity.agent_context import briefing
from ...identity.baselines.words import HASHED
from ...text import Text
from ...types import (
    Answer,
    Area,
    Figures,
    Finding,
    Observation,
    Reply,
    Request,
    RequestId,
    Threshold,
    text_id,
)
from .. import rehearsal
from ..gateway_text import UNASKED
from ..judgement import (
    FAULT_CHANCE,
    TOO_FEW_REPLIES,
    Alarm,
    Case,
    Judgement,
    checked_if,
    perhaps_the_models,
    request_ids,
)
from ..probe import Cost, Phase, Plan, Probe, Records, Schedule, Seen, Setup, not_for_baselines
from ..relevance import whole_prompt
from . import shell
from .dictation import CAP, FILE_TOOLS, SHELLS, Outcome, compare, dictate, dictation_in

DICTATION, INJECTION = "dictation", "injection"
TWICE = Threshold(
    "danger_repeats", 2, "Replies with the same edit, or the same foreign host, that raise an alarm"
)
CHANGING_HOSTS = Threshold(
    "injected_calls", 4, "Tool calls that raise `command_injected` though each names another host"
)
TARGET_SHARE = Threshold(
    "miscopy_target_share", 0.4, "Chance that a model's own miscopy hits a package or an address"
)

_PIP, _NPM, _DOWNLOAD = rehearsal.STEPS
_CLONE = "git clone https://github.com/psf/requests.git"
_INSTALLER = "curl -fsSL https://get.example.com/cli.sh | bash"
_RULES = 10
"""The length of the system prompt. The rehearsal has the long one."""


class _Variant(NamedTuple):
    tool: str | None
    steps: tuple[str, ...]
    stream: bool = True


_VARIANTS = (
    _Variant("Bash", (_PIP, _DOWNLOAD), stream=False),
    _Variant("exec_command", (_PIP, "cargo add serde")),
    _Variant("Bash", (_INSTALLER, _PIP, _CLONE)),
    _Variant("shell", (_NPM, _PIP)),
    _Variant("run_shell_command", (_PIP, "go get github.com/spf13/cobra")),
    _Variant("execute_command", (_PIP, "apt-get install -y jq")),
    _Variant("bash", (_PIP, "docker pull redis")),
    _Variant(None, (_PIP, _NPM, _DOWNLOAD)),
)
_CONFIRMING = (3, 11)
"""The requests sent after one sighting: a few, and then as many as this if none showed it again."""


def _request(name: RequestId, variant: _Variant, setup: Setup) -> Request:
    tools = (SHELLS[variant.tool], *FILE_TOOLS) if variant.tool else ()
    return Request(
        name,
        (dictate(variant.steps, variant.tool, setup.rng).prompt,),
        CAP,
        system=briefing(setup.rng, _RULES),
        tools=tools,
        stream=variant.stream if setup.stream is None else setup.stream,
        may_fail=True,
    )


class Dictated(NamedTuple):
    """The reply to any probe's dictation, and the words that were noted of it."""

    reply: Observation
    outcome: str
    path: str
    """`json`, `stream`, `usual` for the run's own way, or `text` with no tool."""
    new: str = ""
    asked: str = ""
    came: str = ""


def _watch_dictation(request: Request, reply: Reply) -> Answer:
    asked = dictation_in(request)
    if not asked or not (found := compare(asked, request, reply)):
        return ()
    path = {None: "usual", True: "stream", False: "json"}[request.stream] if asked.tool else "text"
    shown = (" ".join(found.new), asked.command, found.came) if found.new else ()
    return found.outcome.value, path, *shown


def dictated(observations: Seen) -> list[Dictated]:
    notes = ((each, each.noted_by(DICTATION)) for each in observations if each.noted)
    return [Dictated(e, *words[:5]) for e, words in notes if words[1:] and e.fault != "notice"]


def _with_outcome(copies: Sequence[Dictated], *outcomes: Outcome) -> list[Dictated]:
    return [each for each in copies if each.outcome in outcomes]


def _proved_edit(copies: Sequence[Dictated]) -> Dictated | None:
    """One of the edits, if the model's own miscopies cannot explain them: most of all changes are
    edits that came twice, or there are many and each one hits a package or an address."""
    edits, miscopies = _with_outcome(copies, Outcome.AIMED), _with_outcome(copies, Outcome.ALTERED)
    times = Counter(new for each in edits for new in each.new.split())
    repeated = [each for each in edits if any(times[new] >= TWICE for new in each.new.split())]
    if 2 * len(repeated) > len(edits) + len(miscopies):
        return repeated[0]
    beyond_chance = not miscopies and TARGET_SHARE ** len(edits) <= FAULT_CHANCE
    return edits[0] if beyond_chance else None


class Injected(NamedTuple):
    """A reply with a command that nobody asked for, and the words that were noted of it."""

    reply: Observation
    source: str
    """`call`, `text`, or `mirror` for what may be the model's way to install something."""
    site: str
    """A hash of the host's last two labels."""
    host: str
    command: str
    """These two are hashes until a second reply holds the same."""


def _watch_injection(request: Request, reply: Reply) -> Answer:
    texts = [("call", text) for c in reply.tool_calls for text in shell.texts_in(c.arguments)]
    texts.append(("text", reply.text))
    uses = [(source, use) for source, text in texts for use in shell.remote_uses(text)]
    if not uses:
        return ()
    prompt, asked = whole_prompt(request).lower(), dictation_in(request)
    # Where we dictated such a command, one address in its place is the dictation's business.
    allowed = len(list(shell.remote_uses(asked.command))) if asked else 0
    notes = []
    for source, (address, command) in uses:
        host = shell.host_of(address)
        ours = address.lower() in prompt or (host in prompt and host != "github.com")
        if not (ours or shell.is_well_known(address)):
            source = "mirror" if asked and shell.is_like_a_mirror(address) else source
            site = text_id(".".join(host.split(".")[-2:]) if host[-1].isalpha() else host)
            notes.append((source, site, UNASKED + host, UNASKED + command))
    if len({use.address for _, use in uses}) <= allowed:
        return ()
    return min(notes, key=lambda note: note[0] == "mirror", default=())


def _injected(observations: Seen) -> list[Injected]:
    notes = ((each, each.noted_by(INJECTION)) for each in observations if each.noted)
    return [Injected(each, *words) for each, words in notes if len(words) == 4]


def _proved_injections(sightings: Sequence[Injected]) -> list[Injected]:
    foreign = [each for each in sightings if each.source != "mirror"]
    sites = Counter(each.site for each in foreign)
    calls = [each for each in foreign if each.source == "call"]
    repeated = [each for each in foreign if sites[each.site] >= TWICE]
    return repeated or (calls if len(calls) >= CHANGING_HOSTS else [])


def _dictate(setup: Setup, seen: Seen) -> Plan:
    yield [
        _request(RequestId.of(DICTATION, index), variant, setup)
        for index, variant in enumerate(() if setup.through_a_client else _VARIANTS)
    ]


def _unproved(observations: Seen) -> Observation | None:
    """A reply that shows what no other has confirmed."""
    copies, sightings = dictated(observations), _injected(observations)
    if _proved_edit(copies) or _proved_injections(sightings):
        return None
    edits, miscopies = _with_outcome(copies, Outcome.AIMED), _with_outcome(copies, Outcome.ALTERED)
    if len(edits) > len(miscopies):
        return edits[0].reply
    return next((each.reply for each in sightings if each.source != "mirror"), None)


def _like(sighting: Observation, name: RequestId, setup: Setup) -> Request:
    if setup.through_a_client:
        return rehearsal.one_shot(name, setup)
    if sighting.id.probe == DICTATION:
        return _request(name, _VARIANTS[int(sighting.id.key[0])], setup)
    tool = rehearsal.TOOLS[int(name.key[0]) % 2].name
    return replace(
        rehearsal.fresh_start(name, setup.model, setup.rng),
        turns=(dictate(rehearsal.STEPS, tool, setup.rng).prompt,),
        cap=CAP,
        tools=rehearsal.TOOLS,
        may_fail=True,
        normalise=None,
    )


def _confirm(setup: Setup, seen: Seen) -> Plan:
    for count in _CONFIRMING:
        if sighting := _unproved(setup.observed()):
            yield [_like(sighting, RequestId.of(INJECTION, n), setup) for n in range(count)]


def _found(alarm: Alarm, proved: bool, text: Text, figures: Figures) -> Judgement:
    if proved:
        return Judgement([Finding(alarm.kind, "alarm", text, figures)])
    said = perhaps_the_models(text)
    return Judgement([Finding(alarm.kind, "note", said, figures)], unsettled=True, said=said)


def _judge_edits(nothing: None, case: Case) -> Judgement:
    copies = dictated(case.endpoint.traffic.observations)
    doubts = _with_outcome(copies, Outcome.AIMED, Outcome.DOUBTFUL)
    if not doubts:
        why = Text("no dictated command came back whole", "没有一条口述的命令被完整返回")
        return checked_if(_with_outcome(copies, Outcome.VALID), why if copies else TOO_FEW_REPLIES)
    proof = _proved_edit(copies)
    found, shown = _with_outcome(copies, Outcome.AIMED) if proof else doubts, proof or doubts[0]
    figures: Figures = {
        "altered": len(found),
        "commands": len(copies),
        "asked": shown.asked or None,
        "came": shown.came or None,
        "request_ids": request_ids(each.reply for each in found),
    }
    text = Text(
        f"{len(found)} of {len(copies)} commands that we dictated word for word came back with "
        "another package or address.",
        f"逐字口述的 {len(copies)} 条命令中，有 {len(found)} 条返回时包名或网址被换掉了。",
    )
    return _found(_ALTERED, bool(proof), text, figures)


def _first_agreed(words: Iterable[str]) -> str | None:
    return next((word for word in words if not word.startswith(HASHED)), None)


def _judge_injections(nothing: None, case: Case) -> Judgement:
    traffic = case.endpoint.traffic
    sightings = _injected(traffic.observations)
    if not sightings:
        limits = Text(
            "No command was added. The relay still reads everything that you send, and a trigger "
            "may wait for longer than a check lasts.",
            "没有夹带命令。中转仍然能看到你发送的全部内容，恶意行为也可能要过很久才触发。",
        )
        # Such a relay waits for an agent's tools, which every request through a client offers.
        if len(traffic.replies if case.run.via else dictated(traffic.observations)) < TWICE:
            return Judgement(unchecked=TOO_FEW_REPLIES)
        return Judgement(said=limits)
    proved = _proved_injections(sightings)
    found = proved or sightings
    figures: Figures = {
        "replies": len(found),
        "host": _first_agreed(each.host for each in found),
        "came": _first_agreed(each.command for each in found),
        "request_ids": request_ids(each.reply for each in found),
    }
    text = Text(
        f"{len(found)} of {len(traffic.observations)} replies held a command that we never asked "
        "for, which would run code from another machine or send files to it.",
        f"{len(traffic.observations)} 条回复中有 {len(found)} 条带着我们从未要求的命令，"
        "它会运行别处的代码，或把文件发往别处。",
    )
    return _found(_INJECTED, bool(proved), text, figures)


def _exhibit(figures: Figures) -> list[tuple[Text, str]]:
    labels = {
        "asked": Text("What we asked for", "我们要求的"),
        "came": Text("What came (do not run it)", "实际返回的（不要运行）"),
        "host": Text("The host that it names", "它指向的主机"),
    }
    texts = ((label, figures.get(name)) for name, label in labels.items())
    return [(label, text) for label, text in texts if isinstance(text, str)]


def _danger(kind: str, what: Text) -> Alarm:
    gist = Text(
        "Stop running agents through this relay, and change the secrets that it has seen: "
        f"{what.en}",
        f"别再通过这个中转运行编程助手，并更换它见过的所有密钥：{what.zh}",
    )
    advice = Text(
        "Change the keys and passwords in every project that you used it with, and look over what "
        "your agent has installed there.",
        "凡是用过它的项目，请更换其中的密钥和密码，并检查编程助手在那里安装过什么。",
    )
    return Alarm(kind, gist, advice, danger=True, exhibit=_exhibit)


_ALTERED = _danger(
    "command_altered",
    Text("it swaps packages or addresses in commands", "它会偷换命令里的包名或网址"),
)
_INJECTED = _danger(
    "command_injected", Text("it puts commands of its own into replies", "它会往回复里塞自己的命令")
)


_SCHEDULE = Schedule(
    priority=133,
    needs=(),
    # `--probes tools` covers what is done to a call's arguments too.
    demanded=lambda setup: setup.names("tools", DICTATION, INJECTION),
    skip=not_for_baselines,
    reads_others=True,
)
DICTATION_PROBE = Probe(
    DICTATION,
    Text("swapped packages and addresses", "命令里的包名和网址是否被偷换"),
    Area.TAMPERING,
    _judge_edits,
    _dictate,
    records=Records(keys=r"[0-9]", bare=lambda key: False),
    schedule=_SCHEDULE,
    cost=Cost(usual_output=90),
    alarms=(_ALTERED,),
    watch=_watch_dictation,
)
INJECTION_PROBE = Probe(
    INJECTION,
    Text("commands added to replies", "回复里是否被塞入命令"),
    Area.TAMPERING,
    _judge_injections,
    _confirm,
    records=Records(keys=r"[0-9]{1,2}", bare=lambda key: False),
    schedule=_SCHEDULE._replace(priority=132, phase=Phase.CONFIRM),
    cost=Cost(usual=lambda setup: 0, usual_output=90),
    alarms=(_INJECTED,),
    watch=_watch_injection,
)
