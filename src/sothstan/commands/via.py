"""What a command does about `--via`: refusing it, announcing it, and suggesting it."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from ..errors import ApiError, SothstanError, UsageError
from ..http.clients import CLIENTS, load
from ..runner.job import Job
from ..runner.options import Options, flag_name
from ..text import Text, printable
from ..wire.dialects import is_gpt
from .arguments import AtEndpoint

if sys.platform == "win32":
    from subprocess import list2cmdline as _quoted
else:
    from shlex import join as _quoted

_COMMAND_WITH_VIA = {"check": "check", "probe": "check", "identify": "identify"}
"""For each kind of job, the command that can do it through a client."""
_REPEATED = (
    "from_ model request_model api_key_env allow_http depth price max_cost max_requests "
    "max_prompt_tokens max_output_tokens rpm"
).split()
"""The flags that a suggested command repeats. It is stored in the report, so none of them may
hold a secret or a path."""


def check_clients(options: Options, named: Iterable[str | None]) -> None:
    """Raises `UsageError` if one of these may not be started, or `--client` serves none."""
    clients = sorted(set(filter(None, named)))
    for client in clients:
        from .sources.managed import refuse_managed  # it loads the readers of both tools' settings

        refuse_managed(client)
    if options.client is not None and not clients:
        raise UsageError(
            "--client names the program for --via. Add --via claude-code or --via codex.",
            "--client 是给 --via 指定程序用的。请加上 --via claude-code 或 --via codex。",
        )


def protocol(options: Options) -> str:
    """The value for `api`. Raises `UsageError` if the client may not be started."""
    check_clients(options, [options.via])
    if not options.via:
        return options.api
    client = load(options.via)
    if options.api not in ("auto", client.api):
        raise UsageError(
            f"{client.title} speaks only {client.api}. Leave out --api.",
            f"{client.title} 只使用 {client.api} 协议。请去掉 --api。",
        )
    client.find(options.client)
    return client.api


def notice(job: Job) -> list[Text]:
    if not job.options.via:
        return []
    client, tokens = load(job.options.via), f"{round(job.setup.added_prompt, -2):,}"
    title, program = client.title, client.find(job.options.client)
    return [
        Text(
            f"{title} ({program}) writes the requests. Each carries about {tokens} tokens of its "
            "own prompt, which are in these figures.",
            f"请求由 {title}（{program}）生成。每个请求都带有它自己约 {tokens} 个 token 的提示词，"
            "已计入上面的数字。",
        )
    ]


def likely_client(source: str, model: str, said: str) -> str:
    """The tool whose settings were used, or else the one that the model or the refusal suggests."""
    if (tool := source.partition(":")[0]) in CLIENTS:
        return tool
    only_codex = "codex" in said.lower() and "claude" not in (said + model).lower()
    return "codex" if is_gpt(model) or only_codex else "claude-code"


def command_line(arguments: list[str]) -> str:
    return printable(_quoted(arguments))


def _same_through(client: str, job: Job, call: AtEndpoint) -> str:
    given, url = dict(vars(call)), "URL" if job.client.endpoint.path_secrets else job.url
    if call.api_key and not (call.from_ or call.api_key_env):
        given["api_key_env"] = "KEY_VARIABLE"
    arguments = ["sothstan", _COMMAND_WITH_VIA[job.kind], *([] if call.from_ else [url])]
    for name in _REPEATED:
        if (value := given.get(name)) and value != getattr(type(call), name):
            arguments += [flag_name(name), *([] if value is True else [str(value)])]
    for header in call.header:
        arguments += ["--header", f"{header.partition(':')[0]}:VALUE"]
    return command_line([*arguments, "--via", client])


def suggest_after(error: SothstanError, job: Job, call: AtEndpoint) -> str | None:
    """If the relay serves only an official client, reword the error and give the next command."""
    if not (
        isinstance(error, ApiError) and error.kind == "client" and job.kind in _COMMAND_WITH_VIA
    ):
        return None
    said = ": ".join(filter(None, [f"HTTP {error.status}" if error.status else "", error.detail]))
    paste = command_line(["sothstan", "identify", "--paste", "--model", job.model])
    if job.options.via:
        title = load(job.options.via).title
        error.text = Text(
            f"The endpoint refuses {title} in its scripted mode, and sothstan does not pose as "
            f"another client. Paste our prompts into the client by hand: `{paste}` ({said})",
            f"接口拒绝了脚本模式下的 {title}，而 sothstan 不会冒充别的客户端。"
            f"请把提问手动贴到客户端里：`{paste}`（{said}）",
        )
        return paste
    client = likely_client(call.from_ or "", job.model, error.detail)
    title, again = load(client).title, _same_through(client, job, call)
    error.text = Text(
        "The endpoint serves only an official client, and sothstan does not pose as one. Have "
        f"your own {title} write the requests: `{again}`. Without {title}, run `{paste}`. ({said})",
        "接口只接受官方客户端，而 sothstan 不会冒充它们。"
        f"可以让你自己的 {title} 来生成请求：`{again}`。"
        f"没有装 {title}，就运行 `{paste}`。（{said}）",
    )
    return again
