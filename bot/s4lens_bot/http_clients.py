"""Slack's HTTP clients and their retry policy."""

from typing import Any, override
from urllib.request import Request

from slack_sdk import WebClient, WebhookClient
from slack_sdk.http_retry import HttpResponse, RetryHandler
from slack_sdk.http_retry.builtin_handlers import (
    ConnectionErrorRetryHandler,
    RateLimitErrorRetryHandler,
)

from s4lens.network import describe_certificate_failure

TRANSIENT_STATUS_CODES = frozenset({500, 502, 503, 504})


class SlackWebClient(WebClient):
    """A `WebClient` whose retries work through a proxy. See `_copy_request`."""

    @override
    def _perform_urllib_http_request_internal(self, url: str, req: Request) -> dict[str, Any]:
        return super()._perform_urllib_http_request_internal(url, _copy_request(req))


class SlackWebhookClient(WebhookClient):
    """A `WebhookClient` whose retries work through a proxy. See `_copy_request`."""

    @override
    def _perform_http_request_internal(self, url: str, req: Request) -> Any:
        return super()._perform_http_request_internal(url, _copy_request(req))


def _copy_request(request: Request) -> Request:
    """Return a copy of `request` for one attempt.

    slack_sdk reuses one `Request` for all attempts, and urllib's `ProxyHandler` mutates it. The
    second attempt changes its scheme to "http", so the third would use the proxy tunnel without
    TLS.
    """
    return Request(request.full_url, request.data, request.headers, method=request.get_method())


class _ServerErrorRetryHandler(RetryHandler):
    """Retries responses with `TRANSIENT_STATUS_CODES`. slack_sdk's handler omits 502 and 504."""

    @override
    def _can_retry(self, *, response: HttpResponse | None = None, **_: Any) -> bool:
        return response is not None and response.status_code in TRANSIENT_STATUS_CODES


class _ConnectionErrorRetryHandler(ConnectionErrorRetryHandler):
    """Retries connection errors other than certificate failures, which are permanent."""

    @override
    def _can_retry(self, *, error: Exception | None = None, **arguments: Any) -> bool:
        if error is None or describe_certificate_failure(error):
            return False
        return super()._can_retry(error=error, **arguments)


def create_retry_handlers() -> list[RetryHandler]:
    """Create retry handlers for rate limits, connection errors and transient server errors."""
    return [
        RateLimitErrorRetryHandler(max_retry_count=50),
        _ConnectionErrorRetryHandler(max_retry_count=4),
        _ServerErrorRetryHandler(max_retry_count=2),
    ]
