"""`audit`: check every target of a CSV file, or several models of one relay."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..audits.assembly import finish, lost_verdicts
from ..audits.relay import priced_models, targets_at, testable_models
from ..audits.results import AUDIT_FORMATS, AuditResult
from ..audits.resuming import WorkFolder
from ..audits.run import CONCURRENCY, AuditJob, AuditOptions, client_of
from ..audits.targets import Target, read_targets
from ..catalog.names import read_name
from ..errors import FileError, SothstanError, UsageError
from ..http.secrets import check_route, clean_headers
from ..runner.options import CONCURRENCY_RANGE, CheckOptions, Options, ViaOptions, option
from ..storage import files
from ..storage.audit import Previous, load_previous
from ..storage.files import PathLike
from ..storage.registry import BaselinePool
from ..text import Text, comma_list
from ..wire.urls import Endpoint
from . import models, via
from .arguments import Saving, Sending, WithBaselines, WithEncoding
from .endpoint import choose, connected
from .outputs import Outputs, how_to_resume, spare_name
from .preview import Preview, announce, previewable, set_by_references
from .sources import SPELLINGS, distinct, read_source
from .sources.connection import Connection
from .sources.managed import refuse_managed


@dataclass(frozen=True, kw_only=True)
class WithPrevious(Saving):
    previous: PathLike | None = option(
        None,
        "an earlier audit's JSON, to show what has changed since",
        "上一次审计的 JSON，用来显示此后的变化",
        "FILE",
    )

    def load_previous(self, outputs: Outputs) -> Previous | None:
        """If an output is to replace that very file, a dated copy of it is kept."""
        if self.previous is None:
            return None
        outputs.keep_earlier([Path(self.previous)])
        return load_previous(self.previous)


@dataclass(frozen=True, kw_only=True)
class SavingAudit(WithPrevious):
    json_out: PathLike | None = option(
        None,
        "also save the JSON, which `score` can check",
        "同时保存 JSON，供 `score` 复核",
        "FILE",
    )


@dataclass(frozen=True, kw_only=True)
class Arguments(
    Sending, WithBaselines, SavingAudit, WithEncoding, AuditOptions, CheckOptions, ViaOptions
):
    targets: PathLike | Sequence[Target] | None = option(
        None,
        "a CSV with the columns name,base_url,model,key_env",
        "含 name,base_url,model,key_env 列的 CSV",
        "TARGETS",
        "positional",
        is_input=True,
    )
    url: str = option("", "one relay, in place of a CSV", "只测一家中转，不用 CSV", "URL")
    from_: Sequence[str] = option(
        (),
        f"take the relay from a tool's settings: {SPELLINGS}; repeatable. "
        "cc-switch gives all of its providers",
        f"从工具的配置里读取中转：{SPELLINGS}；可重复。cc-switch 表示它的全部供应商",
        "TOOL",
        "repeated",
    )
    model: Sequence[str] = option(
        (), "one of its models; repeatable", "要测的模型，可重复", "MODEL", "repeated"
    )
    all_models: bool = option(
        False,
        "all on its list that have a baseline or reference",
        "它的模型列表里所有带基线或内置参考的模型",
    )
    yes: bool = option(
        False,
        "with --all-models or several setups, spend without asking",
        "配合 --all-models 或多个配置：不再询问，直接开始",
    )
    concurrency: int = option(
        CONCURRENCY,
        "requests at once to one target",
        "单个目标的并发请求数",
        between=CONCURRENCY_RANGE,
    )
    partial: PathLike | None = None
    """The folder in which paid work waits. By default it is beside the first output."""

    @property
    def file(self) -> PathLike | None:
        return self.targets if isinstance(self.targets, str | os.PathLike) else None

    @property
    def of_several_relays(self) -> bool:
        if self.url or not self.from_:
            return False
        if list(self.from_) == ["env"] and not (self.model or self.all_models):
            return len(read_source("env")) > 1
        return len(self.from_) > 1 or "cc-switch" in self.from_


def save_audit(result: AuditResult, outputs: Outputs) -> AuditResult:
    audit = result.audit
    errors = sum(row.label == "ERROR" for row in audit.rows)
    for path in outputs.json_paths() if errors else ():
        with suppress(FileError):
            if lost_verdicts(audit, load_previous(path)):
                outputs.keep_earlier([path])
    reports = (row.open().report for row in audit.rows)
    paid = outputs.keeps_unasked and any(report.evidence.observations for report in reports)
    spare = spare_name("audit", audit.date, audit.head) if paid else None
    outputs.write(result, spare, failed=0 < errors == len(audit.rows))
    return result


def _checked(call: Arguments) -> Arguments:
    """The arguments with `model` split at commas, if they name the targets in one way only."""
    named = [name for typed in call.model for name in comma_list(typed)]
    if not call.url and str(call.file).lower().startswith(("http://", "https://")):
        call = replace(call, url=str(call.file), targets=None)  # as the other commands take it
    if call.via:
        call = replace(call, api=via.protocol(call.options))
        if call.targets is None and not (call.url or call.from_):
            call = replace(call, from_=[str(call.via)])
    if call.targets is not None and (
        call.url or call.from_ or call.api_key_env or named or call.all_models
    ):
        raise UsageError(
            "A targets file names its own addresses, models and keys. Leave out the file, or "
            "--url, --from, --api-key-env, --model and --all-models. --only picks among its rows.",
            "目标文件里已经写明了地址、模型和密钥，不能再加 --url、--from、--api-key-env、--model "
            "或 --all-models。只想测其中几行，请用 --only。",
        )
    own_model = call.from_ and not (named or call.all_models)
    one_choice = (call.url or call.from_) and bool(named) != call.all_models
    if call.targets is None and not (own_model or one_choice):
        raise UsageError(
            "Give a CSV of targets, or --url with either --model (repeatable) or --all-models.",
            "请给出目标的 CSV 文件；或者用 --url，再加上 --model（可重复）或 --all-models 之一。",
        )
    return replace(call, model=named)


def _targets_of(
    call: Arguments, connection: Connection, pool: BaselinePool
) -> dict[Target, Options]:
    """With no model named, the tool's own is meant."""
    call = connected(call, connection)
    url, options, tell = connection.url_for(call.api), call.options, call.listener.tell
    options = replace(options, price=call.prices().get(connection.name, options.price))
    check_route(Endpoint.parse(url), bool(options.api_key or options.headers), call.allow_http)
    clean_headers(options.headers)
    if call.all_models:
        named = testable_models(url, options, pool, tell)
    else:
        named = [models.meant(name, connection, call) for name in call.model or [""]]
    if call.of_several_relays:
        named = priced_models(named, options, tell)
    return dict.fromkeys(targets_at(url, named, options, connection.name), options)


def _sold_by(connection: Connection, named: Sequence[str]) -> list[str]:
    """A vendor's endpoint for Claude Code may answer to any name with its own model. Asking it for
    another vendor's would accuse it."""
    own, *families = (
        read_name(models.as_sent(n, connection)).family for n in (connection.model or "", *named)
    )
    return [
        name
        for name, family in zip(named, families, strict=True)
        if not own or family in (None, own)
    ]


def _targets_of_all(call: Arguments, pool: BaselinePool) -> dict[Target, Options]:
    """A setup that cannot be tested is named and left out."""
    if call.api_key or call.api_key_env or call.header or call.headers:
        raise UsageError(
            "Each of these relays has its own key, so leave out --api-key-env and --header.",
            "这些中转各用各的密钥，请去掉 --api-key-env 和 --header。",
        )
    targets: dict[Target, Options] = {}
    for connection in distinct(each for source in call.from_ for each in read_source(source)):
        try:
            connection.usable_key()  # raises why a login or a provider with no key is left out
            sold = _sold_by(connection, call.model)
            if call.model and not sold:
                raise UsageError(
                    "It is set up for another vendor's model.", "它配置的是另一家厂商的模型。"
                )
            targets |= _targets_of(replace(call, model=sold), connection, pool)
        except SothstanError as error:
            name, (en, zh) = connection.name, error.text
            call.listener.tell(Text(f"Left out {name}: {en}", f"跳过 {name}：{zh}"))
    if not targets:
        raise UsageError("None of the setups can be tested.", "没有可以检测的配置。")
    return targets


def _job(call: Arguments) -> AuditJob:
    pool, tell = call.pool(), call.listener.tell
    targets, own = call.targets, None
    if call.of_several_relays:
        own = _targets_of_all(call, pool)
    elif call.from_:
        found = [each for source in call.from_ for each in read_source(source)]
        own = _targets_of(call, choose(found, call.api, call.url, next(iter(call.model), "")), pool)
    if own is not None:
        targets = list(own)
    elif isinstance(targets, str | os.PathLike):
        targets = read_targets(targets, call.encoding, tell)
    elif targets is None:
        named = call.model or testable_models(call.url, call.options, pool, tell)
        targets = targets_at(call.url, named, call.options)
    clients = {client_of(target, call.options) for target in targets}
    via.refuse_stray_program(call.options, any(clients))
    for client in sorted(filter(None, clients)):
        refuse_managed(client)
    return AuditJob(targets, call.options, call, pool, call.file, own)


def _announce(call: Arguments, job: AuditJob) -> Preview | None:
    claimed = [baseline for baselines, _ in job.lineups.values() for baseline in baselines]
    settings = [line for model in job.lineups for line in set_by_references(model, call.options)]
    return announce(call, job.forecast, claimed, settings=settings, parts=job.costs)


def _get_consent(call: Arguments) -> None:
    agreed = call.listener.consents()
    if agreed is None:
        raise UsageError(
            "A relay's list or a tool's settings decide what this audit spends. Agree with --yes, "
            "or set --max-cost. --dry-run shows the cost.",
            "这次审计花多少，取决于中转的模型列表或工具的配置。请加 --yes 表示同意，"
            "或用 --max-cost 设上限；--dry-run 可以先看花费。",
        )
    if not agreed:
        raise UsageError("Stopped, with nothing spent.", "已取消，没有任何花费。")


def _folder(call: Arguments, outputs: Outputs) -> Path | None:
    if call.partial or not (outputs.paths or outputs.keeps_unasked):
        return Path(call.partial) if call.partial else None
    if outputs.paths:
        beside = next(iter(outputs.paths))
    else:
        subject = Endpoint.parse(call.url).host if call.url else "+".join(call.from_)
        beside = Path(Path(call.file or files.safe_name(subject)).name)
    return beside.with_name(f"{beside.name}.{call.part}.partial")


@previewable
def audit(
    targets: PathLike | Sequence[Target] | None = None, **options: object
) -> AuditResult | Preview:
    """Check every target of a CSV file or list, or the models of the relay at `url`.

    A target that cannot be tested is a row, not an exception. With `out` or `partial`, paid work
    waits on disk, and the same call resumes from it.
    """
    call = _checked(Arguments.read(options, targets=targets))
    job, outputs = _job(call), Outputs(call, AUDIT_FORMATS, call.json_out)
    previous, listener = call.load_previous(outputs), call.listener
    if call.only:  # a retest must not take the place of the audit that was disputed
        outputs.keep_earlier(outputs.paths)
    if preview := _announce(call, job):
        return preview
    if (call.all_models or call.of_several_relays) and not call.yes and call.max_cost is None:
        _get_consent(call)

    def run(work: WorkFolder | None) -> AuditResult:
        done = job.run(work, listener.progress(len(job.indexes)) or call.progress)
        return save_audit(AuditResult(finish(done, previous)), outputs)

    if (folder := _folder(call, outputs)) is None:
        return run(None)
    work = WorkFolder(folder)
    try:
        with work.held():
            return run(work)
    except (KeyboardInterrupt, FileError):
        if os.path.isdir(folder):
            listener.tell(how_to_resume(folder))
        raise
