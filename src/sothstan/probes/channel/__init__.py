"""The Channel line: where do the replies seem to come from? Clues can be forged, so this probe
sends nothing, raises no finding and never bears on the verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ...text import Text, join
from ...types import Area, Figures
from ...wire.channels import CHANNELS, CLUES
from ..judgement import TOO_FEW_REPLIES, Case, Judgement, Section
from ..probe import EVERY_DEPTH, Probe, Schedule

NAME = "channel"
_MOST_SAID = 3
_NO_CLUES = Text(
    "The replies carry no known clue to their channel, which shows nothing either way.",
    "回复里没有已知的渠道线索，这本身不说明任何问题。",
)


def _several(channels: Sequence[set[str]]) -> bool:
    """Given the channels that each reply points to. Those that share a reply count as one: a
    subscription's headers come with Anthropic's ids, and only on some replies."""
    groups: list[set[str]] = []
    for own in channels:
        linked = [group for group in groups if group & own]
        groups = [group for group in groups if not group & own] + [own.union(*linked)]
    return len(groups) > 1


def _clause(clue: str, count: int, replies: int) -> Text:
    sign, channel = CLUES[clue].sign, CHANNELS[CLUES[clue].channel]
    verb = "carries" if count == 1 else "carry"
    return Text(
        f"{count} of {replies} replies {verb} {sign.en} typical of {channel.en}",
        f"{replies} 条回复中有 {count} 条带有{sign.zh}线索，指向{channel.zh}",
    )


def _sentence(counts: Counter[str], replies: int, several: bool) -> Text:
    """The commonest clue to each channel, for the channels that are seen most."""
    commonest: dict[str, str] = {}
    for clue, _ in counts.most_common():
        commonest.setdefault(CLUES[clue].channel, clue)
    said = list(commonest.values())[:_MOST_SAID]
    en, zh = join([_clause(clue, counts[clue], replies) for clue in said], "; ", "；")
    if several:
        en, zh = f"{en}. That suggests several channels", f"{zh}。看起来混用了多个渠道"
    return Text(f"{en}. Such clues can be forged.", f"{zh}。这类线索可以伪造。")


def _judge(nothing: None, case: Case) -> Judgement:
    # A report from another release may name clues that this one does not know.
    seen = [[it for it in CLUES if it in each.clues] for each in case.endpoint.traffic.replies]
    if not seen:
        return Judgement(unchecked=TOO_FEW_REPLIES)
    counts = Counter(clue for clues in seen for clue in clues)
    several = _several([{CLUES[clue].channel for clue in clues} for clues in seen if clues])
    clues: list[Figures] = [
        {"clue": clue, "channel": CLUES[clue].channel, "replies": count}
        for clue, count in counts.most_common()
    ]
    said = _sentence(counts, len(seen), several) if counts else _NO_CLUES
    return Judgement(said=said, section={"replies": len(seen), "clues": clues, "several": several})


PROBE = Probe(
    NAME,
    Text("clues to the channel", "渠道线索"),
    Area.CHANNEL,
    _judge,
    # It costs nothing, so a short budget drops it last.
    schedule=Schedule(
        priority=1000, depths=EVERY_DEPTH, needs=(), reads_others=True, after_swap=True
    ),
    section=Section(NAME),
)
