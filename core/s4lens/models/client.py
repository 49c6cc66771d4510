"""An OpenAI client that connects only to the configured endpoint."""

import os
from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import httpx2
import openai

from s4lens.errors import SettingsError
from s4lens.models.endpoint_url import EndpointUrl
from s4lens.network import create_ssl_context
from s4lens.settings import Settings

_CONNECT_TIMEOUT_SECONDS = 30
_MAX_SOCKET_TIMEOUT_SECONDS = 86_400  # `select` overflows on very large values


def open_client(
    url: EndpointUrl, api_key: str | None, timeout_seconds: float, settings: Settings
) -> openai.OpenAI:
    """Create a client for `url` that does not retry and does not follow redirects.

    The client uses `api_key`, `timeout_seconds` and the TLS trust of `settings`. It ignores the
    OPENAI_* variables, which contain the credentials of other applications. Raise `SettingsError`
    for an invalid CA bundle or proxy URL.
    """
    custom_header_lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    header_names = [line.partition(":")[0].strip() for line in custom_header_lines if ":" in line]
    api_key = api_key or "none"  # the OpenAI client requires a key
    auth_headers = {"Authorization": f"Bearer {api_key}"}
    if url.uses_api_key_header:
        auth_headers["api-key"] = api_key
    omitted_headers = {
        name: openai.omit
        for name in (*header_names, "OpenAI-Organization", "OpenAI-Project")
        if name.lower() not in map(str.lower, auth_headers)
    }
    return openai.OpenAI(
        base_url=url.base_url,
        api_key=api_key,
        default_headers={**omitted_headers, **auth_headers},  # type: ignore[dict-item]
        default_query=url.query,
        timeout=httpx2.Timeout(
            min(timeout_seconds, _MAX_SOCKET_TIMEOUT_SECONDS), connect=_CONNECT_TIMEOUT_SECONDS
        ),
        max_retries=0,
        http_client=_create_http_client(url, settings),
    )


def _create_http_client(url: EndpointUrl, settings: Settings) -> httpx2.Client:
    ssl_context = create_ssl_context(settings)
    should_use_proxy = not _should_bypass_proxy(urlsplit(url.base_url).hostname or "")
    try:
        return openai.DefaultHttpxClient(
            follow_redirects=False,
            verify=ssl_context,
            trust_env=should_use_proxy,
            event_hooks={"request": [_remove_bearer_token] if url.uses_api_key_header else []},
        )
    except ImportError, ValueError, httpx2.InvalidURL:  # the message can contain a password
        raise SettingsError(
            "Unsupported proxy URL in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY: "
            "expected http://HOST:PORT."
        ) from None


def _remove_bearer_token(request: httpx2.Request) -> None:
    """Delete the `Authorization: Bearer` header from `request`, if present.

    The OpenAI client validates that header, so `default_headers` cannot omit it.
    """
    if request.headers.get("Authorization", "").startswith("Bearer "):
        del request.headers["Authorization"]


def _should_bypass_proxy(host: str) -> bool:
    """Return whether `host` is a loopback host or one of the system's proxy exceptions.

    httpx2 reads the proxy from the Windows and macOS settings, but not their exceptions.
    """
    try:
        is_loopback = ip_address(host).is_loopback
    except ValueError:
        is_loopback = host == "localhost"
    return is_loopback or bool(proxy_bypass(host))
