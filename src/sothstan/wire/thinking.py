"""Thinking that a server leaves in the text, between its template's markers or with none."""

from __future__ import annotations

import re

_NAMES = r"(?:seed:|mm:)?(?:think|thinking|thought|thoughts|reasoning)"
_OPENS = (
    rf"<{_NAMES}(?: [^<>\n]{{0,80}})?>",
    r"◁think▷",  # Kimi
    r"\[think\]",  # Magistral
    r"<\|begin_of_thought\|>",
    r"(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)<\|message\|>",  # harmony
    r"\Aanalysis(?=(?-i:[A-Z]))",  # harmony, its special tokens dropped
    r"<\|channel>thought",  # Gemma
)
_CLOSES = (
    rf"</{_NAMES}>",
    r"◁/think▷",
    r"\[/think\]",
    r"<\|end_of_thought\|>",
    r"(?:<\|end\|>\s?)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>",
    r"assistantfinal",
    r"<channel\|>",
)
_MARKER = re.compile(f"(?P<opens>{'|'.join(_OPENS)})|{'|'.join(_CLOSES)}", re.IGNORECASE)
_AROUND_ANSWER = re.compile(r"</?answer>|<\|(?:return|end|(?:begin|end)_of_solution)\|>")
_MUSING = re.compile(
    r"""\s*(?:(?:>\s*|<details[^<>]{0,200}>\s*<summary>)[*_\s]*(?:thinking|thought|reasoning|思考|推理)
    | [*_#\s]*(?:thinking|reasoning|思考)(?:\sprocess|过程|中)?[*_]*(?:\.\.\.|…|[:：])
    | (?:(?:okay|ok|alright|hmm+|so|first)[,.]\s+)*
      (?:the\suser(?:\s(?:is|has|wants|asks|asked)|'s)\b | let(?:\sme|'s)\s(?:think|see|figure)\b
      | (?:we|i)\s(?:need|have)\sto\s(?:answer|respond|reply|pick|give|provide|output|produce)\b)
    | (?:(?:嗯|好的|好|首先)[，,。…]+)*
      (?:用户(?:要|让|想|希望|需要|问|给)|我需要(?:回答|给出|按)|让我想))""",
    re.IGNORECASE | re.VERBOSE,
)
_BEFORE_ANSWER = (r"\n(?=\W{0,3}1[.)、])", r"</details>", r"(?m:^>.*\n)", r"\n\s*\n", r"\n")
"""Where unmarked thinking ends: at the last place that the first of these fits."""


def _split_unmarked(text: str) -> tuple[str, str]:
    """Thinking with no markers is recognised by its opening words. If its end cannot be found,
    the whole text counts as thinking."""
    if not _MUSING.match(text):
        return "", text
    text = text.strip()
    places = ([match.end() for match in re.finditer(each, text)] for each in _BEFORE_ANSWER)
    end = next(filter(None, places), [len(text)])[-1]
    return text[:end].strip(), text[end:].strip()


def split_thinking(text: str) -> tuple[str, str]:
    """The thinking and the rest. A text with none comes back as it is."""
    thoughts: list[str] = []
    said: list[str] = []
    inside, start = False, 0
    for marker in _MARKER.finditer(text):
        # Some templates open the thinking in the prompt, so that only its end shows.
        unopened = not start and not marker["opens"]
        (thoughts if inside or unopened else said).append(text[start : marker.start()])
        inside, start = bool(marker["opens"]), marker.end()
    if not start:
        return _split_unmarked(text)
    (thoughts if inside else said).append(text[start:])
    answer = (_AROUND_ANSWER.sub("", part).strip() for part in said)
    return "".join(thoughts).strip(), "\n".join(filter(None, answer))
