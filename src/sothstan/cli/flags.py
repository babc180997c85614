"""Flags that several commands share. Each is an option of the command's function."""

from __future__ import annotations

from collections.abc import Callable

from ..commands.preview import Preview
from ..commands.sources import SOURCES
from ..errors import COULD_NOT_TEST, SothstanError
from ..identity.depths import DEPTHS
from ..probes import BY_NAME
from ..runner.options import Options
from ..text import comma_list
from ..wire import CODECS
from .console import Console
from .parser import Args, Parser, call


def add_endpoint(parser: Parser) -> None:
    add = parser.add
    add(
        "url",
        "the endpoint, such as https://relay.example/v1",
        "接口地址，如 https://relay.example/v1",
        nargs="?",
        metavar="URL",
    )
    add(
        "--from",
        "take the address, key and model from this tool's settings",
        "从这个工具的配置里读取接口地址、密钥和模型",
        dest="from_",
        choices=list(SOURCES),
    )
    add("--model", "the model that you pay for", "你买的模型")
    add(
        "--api-key-env",
        "the environment variable that holds the key",
        "存放密钥的环境变量名",
        metavar="NAME",
    )
    add(
        "--request-model",
        "the endpoint's own name for the model",
        "该模型在这个接口上的名字",
        metavar="ALIAS",
    )


def add_sending(parser: Parser, concurrency: int = Options.concurrency) -> None:
    with parser.section("what to ask", "检测内容"):
        _add_asking(parser)
    with parser.section("what to spend", "花费"):
        _add_spending(parser)
    with parser.section("how to send", "请求方式"):
        _add_requests(parser, concurrency)


def _add_asking(parser: Parser) -> None:
    add = parser.add
    add(
        "--depth",
        "how much to ask (default: standard)",
        "检测深度（默认 standard）",
        choices=list(DEPTHS),
    )
    listed = ", ".join(BY_NAME)
    add(
        "--probes",
        f"only these of: {listed}",
        f"只运行其中几项：{listed}",
        type=comma_list,
        metavar="A,B",
    )
    add(
        "--adversarial",
        "count texts generated from the seed",
        "用种子生成的文本测 token 数",
        action="store_true",
    )
    add("--seed", "the seed of those texts", "这些文本的种子", type=int, metavar="N")
    add(
        "--context-tokens",
        "test this claimed context window",
        "按声称的上下文长度测试",
        type=int,
        metavar="N",
    )


def _add_spending(parser: Parser) -> None:
    add = parser.add
    add(
        "--max-requests",
        "the most requests, retries included",
        "请求数上限（含重试）",
        type=int,
        metavar="N",
    )
    add("--max-prompt-tokens", "the most input tokens", "输入 token 上限", type=int, metavar="N")
    add("--max-output-tokens", "the most output tokens", "输出 token 上限", type=int, metavar="N")
    add(
        "--price",
        "the relay's price: 3/15 (a million input/output tokens), 0.3x (times the list price) "
        "or 0.02/request; add cny for yuan (default: the list price)",
        "中转的价格：3/15（每百万输入/输出 token）、0.3x（官方价的倍率）或 0.02/次；"
        "人民币在后面加“元”（默认按官方价）",
    )
    add("--max-cost", "the most money, at that price", "花费上限（按上述价格）", metavar="SUM")
    add(
        "--dry-run",
        "print what it would spend, and send nothing",
        "只显示会花多少，不发送请求",
        action="store_true",
    )


def _add_requests(parser: Parser, concurrency: int) -> None:
    add = parser.add
    add("--api", "the protocol (default: auto)", "协议（默认 auto）", choices=["auto", *CODECS])
    add("--stream", "always stream", "总是使用流式请求", action="store_true", default=None)
    add(
        "--header",
        "an extra header; repeatable",
        "附加请求头，可重复",
        action="append",
        metavar="NAME:VALUE",
    )
    add(
        "--concurrency",
        "requests at once (default: %(default)s)",
        "并发请求数（默认 %(default)s）",
        type=int,
        default=concurrency,
        metavar="N",
    )
    add(
        "--timeout",
        "seconds for one request (default: %(default)s)",
        "单个请求的秒数上限（默认 %(default)s）",
        type=float,
        default=Options.timeout,
        metavar="S",
    )
    add(
        "--retries",
        "retries of one request (default: %(default)s)",
        "单个请求的重试次数（默认 %(default)s）",
        type=int,
        default=Options.retries,
        metavar="N",
    )
    add(
        "--rpm",
        "the most requests a minute (default: found from the endpoint's refusals)",
        "每分钟最多发多少个请求（默认根据接口的限流自动调整）",
        type=float,
        metavar="N",
    )
    add(
        "--allow-http",
        "send the key unencrypted to an http:// address on the internet",
        "允许把密钥明文发往公网的 http:// 地址",
        action="store_true",
    )


def add_outputs(parser: Parser, formats: str = ".json, .html, .md, .txt") -> None:
    add = parser.add
    add("--json", "print JSON in place of text", "输出 JSON 而不是文字", action="store_true")
    add(
        "-o --out",
        f"also save as {formats}; repeatable",
        f"同时保存为 {formats}，可重复",
        action="append",
        default=[],
        metavar="FILE",
    )
    add(
        "--force",
        "let --out replace a JSON file that is no report",
        "允许 --out 覆盖不是报告的 JSON 文件",
        action="store_true",
    )


def add_previous(parser: Parser) -> None:
    parser.add(
        "--previous",
        "an earlier audit's JSON, to show what has changed since",
        "上一次审计的 JSON，用来显示此后的变化",
        metavar="FILE",
    )


def add_audit_outputs(parser: Parser) -> None:
    add_outputs(parser, ".md, .html, .csv, .json, .txt")
    parser.add(
        "--json-out",
        "also save the JSON, which `score` can check",
        "同时保存 JSON，供 `score` 复核",
        metavar="FILE",
    )
    add_previous(parser)


def add_encoding(parser: Parser) -> None:
    parser.add(
        "--encoding",
        "of the text file (default: utf-8)",
        "文本文件的编码（默认 utf-8）",
        default="utf-8",
    )


def add_questions(parser: Parser) -> None:
    parser.add(
        "--questions",
        "private questions, one a line",
        "私有问题文件，每行一个",
        dest="questions_file",
        metavar="FILE",
    )
    add_encoding(parser)


def add_recording(parser: Parser) -> None:
    add_questions(parser)
    parser.add("--samples", "replies to each question", "每个问题的回复数", type=int, metavar="N")
    parser.add(
        "--effort-tiers",
        "ask for GPT juice at these efforts",
        "在这些推理强度下询问 GPT 的 juice 值",
        type=comma_list,
        metavar="low,high",
    )


def add_registry(parser: Parser) -> None:
    parser.add(
        "--registry",
        "a folder or zip of baselines (default: $SOTHSTAN_REGISTRY, else ./baselines)",
        "基线所在的文件夹或 zip（默认 $SOTHSTAN_REGISTRY，其次 ./baselines）",
        metavar="PATH",
    )
    parser.add(
        "--include-demo",
        "add the mock models' baselines",
        "加入模拟模型的基线",
        action="store_true",
    )


def add_references(parser: Parser, optional: bool = True) -> None:
    parser.add(
        "--references",
        "use these references in place of the built-in ones",
        "用这份参考数据代替内置的",
        metavar="FILE",
    )
    if optional:
        parser.add(
            "--no-references",
            "use no references, and ask for no number lists",
            "不使用参考数据，也不请模型写数列",
            action="store_true",
        )


def add_lineup(parser: Parser) -> None:
    add_registry(parser)
    add_references(parser)
    add = parser.add
    add(
        "--baseline",
        "a baseline file; repeatable",
        "基线文件，可重复",
        action="append",
        default=[],
        metavar="FILE",
    )
    add(
        "--ignore-rival",
        "leave this model out; repeatable",
        "不与该模型比较，可重复",
        action="append",
        default=[],
        metavar="M",
    )


def add_embedding(parser: Parser) -> None:
    parser.add(
        "--embed-baselines",
        "put the baselines in the JSON report; a relay that reads it can replay them",
        "把基线写进 JSON 报告；拿到报告的中转可以照着伪造",
        action="store_true",
    )


def exit_code(command: Callable[..., object], args: Args, console: Console) -> int:
    """Of a command that shows its own result, unless it is a dry run."""
    try:
        result = call(command, args, console)
    except SothstanError as error:
        if error is console.explained:
            return COULD_NOT_TEST
        raise
    if isinstance(result, Preview):
        if console.json:
            console.show_view(result)
        else:
            console.show_lines(result.lines)
    return getattr(result, "exit_code", 0)
