import pytest
from support import error_body

from sothstan.wire.refusals import classify


@pytest.mark.parametrize(
    ("status", "body", "kind", "retryable"),
    [
        (429, error_body("You exceeded your current quota", "insufficient_quota"), "quota", False),
        (429, error_body("Allocated quota exceeded", "insufficient_quota"), "rate", True),
        (429, error_body("x", "1113"), "quota", False),
        (403, error_body("x", "insufficient_user_quota"), "quota", False),
        (400, error_body("Your credit balance is too low"), "quota", False),
        (422, error_body("Budget has been exceeded!"), "quota", False),
        (503, error_body("当前分组下对于模型 x 无可用渠道"), "model", True),
        (403, b"error code: 1010", "blocked", False),
        (529, error_body("Overloaded"), "server", True),
        (502, b"<html>invalid token</html>", "server", True),
        (400, b'[{"error": {"message": "API key not valid"}}]', "auth", False),
        (403, error_body("x", "pre_consume_token_quota_failed"), "quota", False),
        (429, b'{"code": "USAGE_LIMIT_EXCEEDED", "message": "daily limit"}', "quota", False),
        (401, error_body("该令牌额度已用尽"), "quota", False),
        (429, error_body("Usage limit of 20 requests per minute"), "rate", True),
        (429, error_body("Request too large for tokens per min (TPM)"), "rejected", False),
        (429, error_body("Only 3 requests a minute on gpt-5.1-codex"), "rate", True),
        (403, error_body("x", "unsupported_country_region_territory"), "region", False),
        (400, error_body("User location is not supported for the API use."), "region", False),
        (403, b"<html>This service is not available in your country</html>", "region", False),
        (403, error_body("当前地区不支持访问"), "region", False),
        (451, b"", "region", False),
        (503, error_body("this group only allows Claude Code clients"), "client", False),
        (403, b'{"error": "Client not allowed", "message": "Not with this key"}', "client", False),
        (400, error_body("only authorized for use with Claude Code"), "client", False),
        (401, error_body("unauthorized client detected"), "client", False),
        (403, error_body("本分组仅限Codex客户端使用"), "client", False),
        (400, error_body("max_tokens or model output limit was reached"), "thinking", False),
        (500, error_body("not implemented", "convert_request_failed"), "not_found", False),
    ],
)
def test_errors_are_named_by_their_body(status, body, kind, retryable):
    fault = classify(status, {}, body)
    assert (fault.kind, fault.retryable) == (kind, retryable)


@pytest.mark.parametrize(
    ("headers", "body", "wait"),
    [
        ({"retry-after": "3"}, b"", 3),
        ({"retry-after": "3", "retry-after-ms": "250"}, b"", 0.25),
        (
            {
                "retry-after": "Mon, 01 Jun 2026 10:00:09 GMT",
                "date": "Mon, 01 Jun 2026 10:00:00 GMT",
            },
            b"",
            9,
        ),
        ({}, b'{"error": {"details": [{"retryDelay": "7s"}]}}', 7),
        ({"retry-after": "nan"}, b"", None),
    ],
)
def test_the_wait_that_a_server_asks_for(headers, body, wait):
    assert classify(429, headers, body).wait == wait
