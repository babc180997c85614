"""`compare`: are two live endpoints one model?"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..errors import UsageError
from ..runner.compare import Compare
from ..runner.options import ProbeOptions, QuestionOptions, option
from ..runner.results import Comparison
from .arguments import Saving, WithEncoding, key_of
from .endpoint import AtEndpoint, resolve_endpoint
from .outputs import Outputs
from .preview import Preview, previewable
from .running import carry_out, prepare
from .sources.connection import same_address


@dataclass(frozen=True, kw_only=True)
class Arguments(AtEndpoint, Saving, WithEncoding, QuestionOptions, ProbeOptions):
    """The `ProbeOptions` are accepted and have no effect, as the manual says."""

    other_url: str | None = option(
        None, "the other endpoint (default: the same)", "另一个接口（默认同一个）", "URL"
    )
    other_model: str | None = option(
        None, "the other model (default: the same)", "另一个模型（默认同一个）", "MODEL"
    )
    other_api_key_env: str | None = option(
        None, "the variable that holds the other key", "存放另一个密钥的环境变量名", "NAME"
    )
    other_api_key: str | None = field(default=None, repr=False)


@previewable
def compare(
    url: str | None = None,
    model: str | None = None,
    other_url: str | None = None,
    other_model: str | None = None,
    **options: object,
) -> Comparison | Preview:
    """Are two live endpoints one model? The key and headers stay with the first one's host."""
    call = resolve_endpoint(
        Arguments.read(options, url=url, model=model, other_url=other_url, other_model=other_model)
    )
    other_key = call.other_api_key or key_of(call.other_api_key_env)
    elsewhere = call.other_url and not same_address(call.url, call.other_url)
    if call.from_ and elsewhere and not other_key:
        raise UsageError(
            "The key from --from goes only to its own address. "
            "Name the key for --other-url with --other-api-key-env.",
            "--from 读到的密钥只会发往它自己的地址。"
            "请用 --other-api-key-env 指定 --other-url 的密钥。",
        )
    if other_key and (
        key := call.options.api_key
    ):  # a header that holds one side's key is not shared
        call = replace(call, headers={n: v for n, v in call.headers.items() if key not in v})
    job = Compare(call.url, call.model, call.options, call.other_url, call.other_model, other_key)
    outputs = Outputs(call)
    return prepare(job, call) or carry_out(job, job.run, outputs)
