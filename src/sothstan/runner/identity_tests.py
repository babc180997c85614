"""Which identity test judges a claim: its baselines come first, then its reference."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date

from ..errors import UsageError
from ..identity.combined_test import CombinedTest
from ..identity.depths import DEPTHS
from ..identity.interface import IdentityTest
from ..identity.references.reference_test import ReferenceTest
from ..identity.references.references import shipped_for
from ..storage.records import now
from ..types import Baseline
from ..verdict.lineup import line_up
from .options import Options


def _no_baseline(model: str, known: Sequence[Baseline]) -> UsageError:
    names = ", ".join(sorted({baseline.model for baseline in known})[:10])
    return UsageError(
        f"There is no baseline of {model}{f' (there are: {names})' if names else ''}.\n"
        "With an official key, record one:  sothstan collect OFFICIAL_URL --model MODEL\n"
        "Without one:\n"
        "  sothstan check URL --model MODEL                    with no other flag: by references\n"
        "  sothstan probe URL --model MODEL                    tokenizer, billing, tampering\n"
        "  sothstan probe URL --model MODEL --cheaper OTHER    is it the cheaper model?\n"
        "  sothstan compare URL --model MODEL --other-url URL2 do two relays serve one model?\n"
        "  sothstan check URL --model MODEL --registry FILE.zip  use baselines shared with you",
        f"没有 {model} 的基线{f'（现有：{names}）' if names else ''}。\n"
        "有官方密钥时，先采集：sothstan collect 官方URL --model 模型\n"
        "没有官方密钥时：\n"
        "  sothstan check URL --model 模型                      不加其他参数，改用内置参考\n"
        "  sothstan probe URL --model 模型                      查分词器、计费和篡改\n"
        "  sothstan probe URL --model 模型 --cheaper 便宜模型   是不是便宜模型冒充的\n"
        "  sothstan compare URL --model 模型 --other-url URL2   两家中转是不是同一个模型\n"
        "  sothstan check URL --model 模型 --registry 文件.zip  使用别人分享的基线",
    )


def naming_test(model: str, options: Options, claimed: bool = False) -> ReferenceTest:
    references = options.references or shipped_for(model)
    today, depth = date.fromisoformat((options.date or now())[:10]), DEPTHS[options.depth]
    return ReferenceTest(references, model, depth, today, options.request_model, claimed)


def reference_test(model: str, options: Options) -> ReferenceTest | None:
    """`None` if the options turn references off."""
    left_out = options.probes is not None and ReferenceTest.probe not in options.probes
    return None if options.no_references or left_out else naming_test(model, options, claimed=True)


def has_reference(model: str, options: Options) -> bool:
    test = reference_test(model, options)
    return bool(test and test.reference)


def identity_test_for(
    model: str,
    options: Options,
    claimed: Sequence[Baseline] = (),
    rivals: Sequence[Baseline] = (),
    for_history: bool = False,
) -> IdentityTest:
    """The best that there is, which may be one that can only say that it has nothing."""
    lineup, depth = line_up(claimed, rivals), DEPTHS[options.depth]
    test: IdentityTest
    if lineup.variants:
        test = CombinedTest(lineup, depth, lambda: reference_test(model, options), for_history)
    else:
        test = reference_test(model, options) or IdentityTest(depth, lineup.skipped)
    if claimed:
        test.claimed, test.rivals = claimed, rivals
    return test


def identity_test_for_check(
    model: str,
    options: Options,
    claimed: Sequence[Baseline],
    rivals: Sequence[Baseline],
    baselines_named: bool = False,
    for_history: bool = False,
) -> IdentityTest:
    """Someone who has named where the baselines are is told if the model's is not there."""
    if options.via:  # baselines were recorded without a client's prompt
        return identity_test_for(model, options)
    test = identity_test_for(model, options, claimed, rivals, for_history)
    if claimed and not test.variants:
        raise UsageError(*line_up(claimed, rivals).skipped[0])
    if not claimed and (baselines_named or test.probe is None):
        raise _no_baseline(model, rivals)
    return test
