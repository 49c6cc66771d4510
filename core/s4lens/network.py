"""TLS trust and proxy selection for outgoing HTTP and WebSocket connections.

Network libraries are imported inside the functions, so importing this module loads none.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from s4lens.errors import SettingsError
from s4lens.settings import Settings

if TYPE_CHECKING:
    import ssl

# X509_V_ERR_HOSTNAME_MISMATCH and X509_V_ERR_IP_ADDRESS_MISMATCH of OpenSSL.
_NAME_MISMATCH_CODES = (62, 64)
# The messages of httpx2, urllib and websocket-client for a CONNECT that returns 407.
_PROXY_AUTH_ERROR_PATTERN = re.compile(r"(?:^|Tunnel connection failed: |via proxy status: )407\b")


def create_ssl_context(settings: Settings) -> ssl.SSLContext:
    """Return a client context that verifies the certificate chain and the host name.

    It trusts the system's store, `SSL_CERT_FILE`, `SSL_CERT_DIR` and `settings.ca_bundle`. Raise
    `SettingsError` if `settings.ca_bundle` or an existing `SSL_CERT_FILE` cannot be loaded.
    """
    import ssl

    import httpx2

    # With trust_env=True, SSL_CERT_FILE would replace the system's store instead of extending it.
    context = httpx2.create_ssl_context(trust_env=False)
    # VERIFY_X509_STRICT, the default since Python 3.13, rejects the root certificates of
    # TLS-intercepting proxies whose Basic Constraints extension is not marked critical.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if os.path.isdir(certificate_directory := os.environ.get("SSL_CERT_DIR", "")):
        context.load_verify_locations(capath=certificate_directory)
    if os.path.isfile(certificate_file := os.environ.get("SSL_CERT_FILE", "")):
        _load_bundle(context, certificate_file, "SSL_CERT_FILE")
    if settings.ca_bundle:
        _load_bundle(context, str(settings.ca_bundle), "S4LENS_CA_BUNDLE")
    return context


def _load_bundle(context: ssl.SSLContext, path: str, variable_name: str) -> None:
    """Add the PEM certificates, or the one DER certificate, in the file `path` to `context`.

    On failure, raise a `SettingsError` that names `variable_name`.
    """
    import ssl

    try:
        try:
            context.load_verify_locations(cafile=path)
        except ssl.SSLError:  # Windows exports DER by default
            context.load_verify_locations(cadata=Path(path).read_bytes())
    except ssl.SSLError, ValueError:
        raise SettingsError(f"{variable_name}={path} contains no PEM or DER certificate.") from None
    except OSError as error:
        raise SettingsError(f"Cannot read {variable_name}={path}: {error.strerror}.") from None


def get_proxy_url(url: str) -> str | None:
    """Return the proxy that the environment or the system configures for `url`, or None."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    proxy_url = getproxies().get({"ws": "http", "wss": "https"}.get(parts.scheme, parts.scheme))
    if not proxy_url or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy_url if "://" in proxy_url else f"http://{proxy_url}"


def get_proxy_bypass_mounts(url: str) -> dict[str, None]:
    """Return the httpx2 `mounts` that reach `url` directly if it is exempt from the proxy.

    httpx2 reads the proxy from the settings of Windows and macOS, but not their exception lists.
    """
    from urllib.request import proxy_bypass

    authority = urlsplit(url).netloc.rpartition("@")[2]
    return {f"{urlsplit(url).scheme}://{authority}": None} if proxy_bypass(authority) else {}


def redact_credentials(text: str) -> str:
    """Return `text` with each URL's user information removed and its conda `/t/TOKEN` masked."""
    return re.sub(r"(://[^/\s]+/t/)[^/\s]+", r"\1***", re.sub(r"://[^/\s]*@", "://", text))


def describe_network_failure(error: BaseException) -> str:
    """Return the reason for `error` in one line.

    Include the remedy if certificate verification or proxy authentication failed.
    """
    if certificate_failure := describe_certificate_failure(error):
        return certificate_failure
    if any(_PROXY_AUTH_ERROR_PATTERN.search(str(cause)) for cause in _iter_causes(error)):
        return (
            "The proxy requires authentication (HTTP 407). "
            "Set HTTPS_PROXY to http://USER:PASSWORD@HOST:PORT."
        )
    first_sentence = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
    return f"{redact_credentials(first_sentence) or type(error).__name__}."


def describe_certificate_failure(error: BaseException) -> str | None:
    """Return the reason and the remedy if certificate verification caused `error`, else None."""
    import ssl

    for cause in _iter_causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = str(getattr(cause, "verify_message", None) or cause).rstrip(". ")
            if getattr(cause, "verify_code", None) in _NAME_MISMATCH_CODES:
                remedy = "Check the host name in the URL. S4LENS_CA_BUNDLE does not affect this."
            else:
                remedy = (
                    "If a proxy intercepts TLS or the server uses a private certificate authority, "
                    "add its root certificate to the system's trust store, or set S4LENS_CA_BUNDLE "
                    "to a PEM file that contains it."
                )
            return f"TLS certificate verification failed: {reason}. {remedy}"
    return None


def _iter_causes(error: BaseException) -> Iterator[BaseException]:
    """Yield `error` and each exception that it chains or wraps, once."""
    stack, visited_ids = [error], set()
    while stack:
        if id(current_error := stack.pop()) in visited_ids:
            continue
        visited_ids.add(id(current_error))
        yield current_error
        linked_errors = (
            current_error.__cause__,
            current_error.__context__,
            *current_error.args,
            *getattr(current_error, "exceptions", ()),
        )
        stack.extend(cause for cause in linked_errors if isinstance(cause, BaseException))
