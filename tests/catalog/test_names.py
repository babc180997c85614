import random

import pytest

from sothstan.catalog.names import find_name, read_name
from sothstan.catalog.tokenizer_bank import BANK
from sothstan.catalog.tokenizers import tokenizers_of

KNOWN = """claude-haiku-4.5 claude-opus-4.6 claude-opus-5 claude-opus-5.5 claude-sonnet-5
gemini-2.5-pro gemini-3.1-pro-preview gemini-3.5-flash gemini-3.5-flash-lite gemini-helium gpt-4o
gpt-5.5 gpt-6-astra gpt-6-sol gpt-6.2-sol glm-5.3 glm-5.3-flash glm-5.3-flashx qwen3.8-max-0902
qwen3.8-27b qwen4-max qwen4-35b-a3b kimi-k2 kimi-k3 kimi-k2.8-preview kimi-k3.2-flash deepseek-v3.2
deepseek-v4-pro deepseek-v4-pro-0813 deepseek-v4.1-flash deepseek-v4.1-flash-1017 seed-2.0-lite hy4
hy4-flash minimax-m4 muse-ember muse-ember-1.1 mistral-5 mistral-5-flash mimo-v2.6-pro aqua
house-model house-model-thinking""".split()

SPELLINGS = {
    "anthropic/claude-opus-5-5": "claude-opus-5.5",
    "Claude Opus 5.5": "claude-opus-5.5",
    "claude-5.5-opus-high-thinking": "claude-opus-5.5",
    "opus-5.5[1m]": "claude-opus-5.5",
    "[官方]claude-opus-5-5-thinking-16k": "claude-opus-5.5",
    "claude-opus-5-5-max": "claude-opus-5.5",
    "claude-opus-5-20260801": "claude-opus-5",
    "claude-opus-5-0": "claude-opus-5",
    "claude-opus-5-1m": "claude-opus-5",
    "us.anthropic.claude-haiku-4-5-20251001-v1:0": "claude-haiku-4.5",
    "global.anthropic.claude-opus-4-6-v1[1m]": "claude-opus-4.6",
    "publishers/anthropic/models/claude-haiku-4-5@20251001": "claude-haiku-4.5",
    "claude-sonnet-5-latest": "claude-sonnet-5",
    "models/gemini-2.5-pro-nothinking": "gemini-2.5-pro",
    "gemini-2.5-pro-thinking-1024": "gemini-2.5-pro",
    "gemini-3.1-pro-high": "gemini-3.1-pro-preview",
    "gpt-4o-2024-08-06": "gpt-4o",
    "GPT5.5(xhigh)": "gpt-5.5",
    "ｇｐｔ－５．５": "gpt-5.5",
    "gpt-5.5-2026-04-23": "gpt-5.5",
    "accounts/fireworks/models/glm-5p3": "glm-5.3",
    "z-ai/glm-5.3-flash:free": "glm-5.3-flash",
    "ollama/qwen3.8:27b": "qwen3.8-27b",
    "qwen3.8-max-2026-09-02": "qwen3.8-max-0902",
    "Qwen/Qwen4-35B-A3B": "qwen4-35b-a3b",
    "qwen4-max-thinking": "qwen4-max",
    "moonshotai.kimi-k3": "kimi-k3",
    "deepseek.v3.2": "deepseek-v3.2",
    "deepseek-v3-2-251201": "deepseek-v3.2",
    "Pro/deepseek-ai/DeepSeek-V4-Pro": "deepseek-v4-pro",
    "deepseek-v4-pro-260813": "deepseek-v4-pro-0813",
    "deepseek-v4.1-flash-1017-high": "deepseek-v4.1-flash-1017",
    "doubao-seed-2-0-lite-260215": "seed-2.0-lite",
    "tencent/hunyuan-4-flash": "hy4-flash",
    "MiniMax-M4": "minimax-m4",
    "house-model-thinking": "house-model-thinking",
    "House_Model-Thinking": "house-model-thinking",
    "house-model-low": "house-model",
}
STRANGERS = """claude-opus-55 claude-opus-5.55 claude-opus-5-50 claude-opus-5.5.1 claude-opus
claude-opus-latest claude-opus-5-fast claude-haiku-5.4 gemini-2.5-pro-preview-05-06 gemini-3.5-pro
gemini-3.5-flash-image gemini-3.5-flash-preview gpt-4 gpt-4o-mini gpt-4o-2024-11-20 gpt-40
chatgpt-4o-latest ft:gpt-4o:acme gpt-5.5-pro gpt-5.5-nano gpt-5.5-chat-latest gpt-5.5-codex gpt-6
gpt-5.5-max gpt-6.1-sol glm-5.3v glm-5.3-air glm-5.3-0915 qwen3.8-max qwen3-8b qwen3.8-max-1101
qwen4 qwen4-35b qwen4-max-preview kimi-k2-thinking kimi-k2-0905 kimi-k2.8 kimi-k3-max
deepseek-v3.2-exp deepseek-v3.2-0115 deepseek-v4-pro-0901 deepseek-v4-pro-20260901 deepseek-chat
muse-ember-latest mistral-5-medium aqua-2 aqua+ not-aqua - / 模型""".split()


@pytest.mark.parametrize(("spelling", "name"), SPELLINGS.items())
def test_a_relays_spelling_is_read(spelling, name):
    assert find_name(spelling, KNOWN) == name


def test_a_name_that_is_not_known_is_unknown():
    assert {each: find_name(each, KNOWN) for each in STRANGERS} == dict.fromkeys(STRANGERS)


def respell(name, rng):
    name = rng.choice([name, name.replace(".", "-"), name.replace("-", "_")])
    name = rng.choice(["", "vendor/", "ollama/", "a/b/", "[relay] "]) + name
    name += rng.choice(["", "", "-high", "-low", "(minimal)"]) + rng.choice(["", "[1m]"])
    return rng.choice([str.lower, str.upper, str.title])(name)


def test_no_spelling_of_one_model_is_taken_for_another():
    rng = random.Random(1)
    for name in KNOWN[:-2] * 20:
        spelling = respell(name, rng)
        assert find_name(spelling, KNOWN) == name, spelling
        assert find_name(spelling, set(KNOWN) - {name}) is None, spelling
        word = rng.choice("mini nano lite pro flashx turbo air vl coder 2 7b".split())
        if f"{name}-{word}" not in KNOWN:
            assert find_name(respell(f"{name}-{word}", rng), KNOWN) is None, (name, word)


def test_any_text_can_be_read():
    rng = random.Random(2)
    pieces = [*"-./:@[]() _٣²", "gpt", "us", "v", "5", "0", "20260101", "max", "latest", "模"]
    for _ in range(2000):
        spelling = "".join(rng.choices(pieces, k=rng.randrange(8)))
        assert find_name(spelling.upper(), [spelling]) == spelling
        tokenizers_of(spelling)


def test_lines_tiers_families_and_efforts():
    def lines(*names):
        return len({read_name(name).line for name in names})

    assert lines("deepseek-v4-pro", "deepseek-v4-pro-0813") == 1
    assert lines("deepseek-v4-pro", "deepseek-v4-flash", "deepseek-v4.1-flash") == 3
    opus = read_name("claude-opus-5")
    later = [name for name in KNOWN if read_name(name).succeeds(opus)]
    assert later == ["claude-opus-5.5"]
    families = {"hy4": "hunyuan", "o3-mini": "gpt", "ollama/phi4": None, "r1-distill-qwen": None}
    families["deepseek-r1-distill-qwen-7b"] = None
    assert {name: read_name(name).family for name in families} == families
    efforts = {"gpt-5.5-xhigh": "xhigh", "glm-5.3-thinking": "thinking", "qwen4-max": None}
    assert {name: read_name(name).effort for name in efforts} == efforts


@pytest.mark.parametrize(
    ("name", "allowed"),
    [
        ("gpt-6.2-sol", {"o200k"}),
        ("gpt-41", {"o200k"}),
        ("gpt-4o-mini", {"o200k"}),
        ("o3", {"o200k"}),
        ("gpt-35-turbo", {"cl100k"}),
        ("gpt-4-0613", {"cl100k"}),
        ("ollama/qwen3:8b", {"qwen"}),
        ("meta-llama/Meta-Llama-3.1-8B-Instruct", {"llama3"}),
        ("MiniMax-M4", set()),
        ("claude-3-5-haiku-20241022", {"claude3"}),
        ("claude-opus-4-6", {"claude3"}),
        ("claude-opus-4-7", {"claude4.7"}),
        ("claude-opus", {"claude3", "claude4.7"}),
    ],
)
def test_a_name_implies_its_tokenizer(name, allowed):
    assert tokenizers_of(name).allowed == allowed <= BANK.keys()


def test_an_unknown_family_implies_no_tokenizer():
    assert tokenizers_of("ollama/phi4") is None


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("gemini-claude-opus-4-5-thinking", "claude-opus-4.5"),
        ("antigravity-claude-opus-4-5", "claude-opus-4.5"),
        ("kimi-k3-256k", "kimi-k3"),
        ("kimi-k3(auto)", "kimi-k3"),
        ("claude-opus-4-5(8192)[1m]", "claude-opus-4.5"),
        ("gemini-3.1-pro-preview-customtools", "gemini-3.1-pro-preview"),
        ("gpt-4-32k", None),
        ("kimi-k3-auto", None),
        ("kimi-k3(0905)", None),
    ],
)
def test_gateways_prefixes_and_suffixes(spelling, name):
    known = "claude-opus-4.5", "kimi-k3", "gemini-3.1-pro-preview", "gpt-4"
    assert find_name(spelling, known) == name
    assert name is None or read_name(spelling).family == read_name(name).family


def test_no_tokenizer_is_certain_for_a_model_newer_than_the_catalogue():
    newer = """claude-opus-6 claude-opus-5-7 claude-haiku-5-6 claude-fable-5.3 claude-poem-5 gpt-7
    gpt-5.7 gpt-oss-2 gpt-7-oss o5-mini deepseek-v3.3 deepseek-v9 llama-4.1 llama-5 qwen9 smollm3.5
    mistral-9 mimo-v9 muse-9 step-9 gemini-9 glm-9""".split()
    known = """claude-opus-5-6 claude-haiku-5-5 claude-3-5-haiku claude-fable-5.2 gpt-5.6-sol gpt-4o
    gpt-oss-120b o4-mini deepseek-v3.2 llama-4-scout qwen3-8b smollm3""".split()
    assert [name for name in newer + known if tokenizers_of(name).certain] == known
