"""Stands in for Claude Code or Codex: it takes their settings, and writes a request like theirs.

Its first argument is a folder. `quirks.json` there says how it misbehaves, and it adds what it
was given and what it was answered to `runs.jsonl`.
"""

import json
import os
import socket
import sys
import time

OWN_PROMPT = "Work carefully, and say what you did. " * 600


def after(flag):
    return arguments[arguments.index(flag) + 1] if flag in arguments else None


def claude_code(prompt):
    token, key = os.environ.get("ANTHROPIC_AUTH_TOKEN"), os.environ.get("ANTHROPIC_API_KEY")
    signed = {"Authorization": f"Bearer {token}"} if token else {"X-Api-Key": key}
    body = {
        "model": after("--model"),
        "max_tokens": int(os.environ["CLAUDE_CODE_MAX_OUTPUT_TOKENS"]),
        "system": [{"type": "text", "text": OWN_PROMPT, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": prompt}],
        "tools": [{"name": name, "input_schema": {"type": "object"}} for name in ("Read", "Bash")],
        "metadata": {"user_id": after("--session-id") or os.urandom(8).hex()},
        "output_config": {"effort": after("--effort")},
    }
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages?beta=true"
    return url, {**signed, "User-Agent": "claude-cli/9.0.0", "x-app": "cli"}, body


def codex(prompt):
    with open(os.path.join(os.environ["CODEX_HOME"], "config.toml")) as file:
        config = dict(line.strip().split(" = ") for line in file if " = " in line)
    tools = ["apply_patch", *["exec_command"] * (config["shell_tool"] == "true")]
    body = {
        "model": after("-m"),
        "input": [
            {"role": "developer", "content": OWN_PROMPT},
            {"role": "user", "content": prompt},
        ],
        "tools": [{"type": "function", "name": name} for name in tools],
        "reasoning": {"effort": json.loads(config.get("model_reasoning_effort", "null"))},
    }
    key = os.environ[json.loads(config["env_key"])]
    headers = {"authorization": f"Bearer {key}", "user-agent": "codex_exec/9.0.0"}
    return json.loads(config["base_url"]) + "/responses", headers, body


def post(url, headers, body):
    host, _, path = url.removeprefix("http://").partition("/")
    headers |= {"Host": host, "accept-encoding": "br, zstd", "Content-Length": len(body)}
    lines = [f"POST /{path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
    with socket.socket() as sock:
        sock.connect(("127.0.0.1", int(host.partition(":")[2])))
        sock.sendall("\r\n".join([*lines, "", body]).encode())
        return sock.makefile().read()


def note(**facts):
    with open(os.path.join(folder, "runs.jsonl"), "a") as log:
        facts |= {"pid": os.getpid(), "cwd": os.getcwd(), "environment": dict(os.environ)}
        print(json.dumps(facts), file=log)


if __name__ == "__main__":
    folder, *arguments = sys.argv[1:]
    with open(os.path.join(folder, "quirks.json")) as file:
        quirks = json.load(file)
    if arguments == ["--version"]:
        print(quirks.get("version", "9.0.0"))
        sys.exit()
    prompt = sys.stdin.buffer.read().decode()
    if quirks.get("fails_on", "\0") in prompt:
        sys.exit("unknown option")
    if quirks.get("hangs_on", "\0") in prompt:
        note(hangs=True)
        time.sleep(60)
    url, headers, body = (codex if arguments[0] == "exec" else claude_code)(prompt)
    text = json.dumps({**body, "stream": True, **quirks.get("body", {})})
    note(body=text, reply=post(url, headers | quirks.get("headers", {}), text))
