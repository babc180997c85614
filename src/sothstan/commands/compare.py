"""`compare`: are two live endpoints one model?"""

from __future__ import annotations

from dataclasses import replace

from ..errors import UsageError
from ..runner.compare import Compare
from ..runner.results import Comparison
from .arguments import CompareArguments, key_of
from .plain import Preview, previewable
from .running import carry_out, resolve_endpoint
from .sources.connection import same_address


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
        CompareArguments.read(
            options, url=url, model=model, other_url=other_url, other_model=other_model
        )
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
    if other_key and (key := call.options.api_key):  # no header may carry it to the other side
        call = replace(call, headers={n: v for n, v in call.headers.items() if key not in v})
    job = Compare(call.url, call.model, call.options, call.other_url, call.other_model, other_key)
    return carry_out(job, job.run, call)
