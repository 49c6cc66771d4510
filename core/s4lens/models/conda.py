"""Download of one pinned package from a conda channel."""

import hashlib
import time
from pathlib import Path

import httpx2
from rattler import Channel
from rattler.package_streaming import extract

from s4lens.network import create_ssl_context, describe_certificate_failure, get_proxy_bypass_mounts
from s4lens.settings import Settings

_TIMEOUT = httpx2.Timeout(300, connect=30)
_RETRY_DELAYS_SECONDS = (0.5, 2.0)
_TRANSIENT_STATUS_CODES = frozenset({408, 429, 500, 502, 503, 504})


def download_package(
    file_name: str, sha256: str, output_directory: Path, settings: Settings
) -> Path:
    """Download `file_name` from `settings.conda_channel` and extract it in `output_directory`.

    Return the package's root directory. Raise `httpx2.HTTPError` if the download fails, and
    `ValueError` if the archive's checksum is not `sha256`.
    """
    url = f"{Channel(settings.conda_channel).base_url}noarch/{file_name}"
    # rattler's HTTP client accepts no SSL context, so rattler only resolves and extracts.
    with httpx2.Client(
        verify=create_ssl_context(settings),
        mounts=get_proxy_bypass_mounts(url),
        follow_redirects=True,
        timeout=_TIMEOUT,
    ) as client:
        content = _fetch_with_retries(client, url)
    if hashlib.sha256(content).hexdigest() != sha256:
        raise ValueError(f"{file_name} does not match its checksum")
    archive_path, package_directory = output_directory / file_name, output_directory / "package"
    archive_path.write_bytes(content)
    extract(archive_path, package_directory)
    return package_directory


def _fetch_with_retries(client: httpx2.Client, url: str) -> bytes:
    for delay in _RETRY_DELAYS_SECONDS:
        try:
            return client.get(url).raise_for_status().content
        except httpx2.HTTPError as error:
            if not _is_transient(error):
                raise
        time.sleep(delay)
    return client.get(url).raise_for_status().content


def _is_transient(error: httpx2.HTTPError) -> bool:
    if isinstance(error, httpx2.HTTPStatusError):
        return error.response.status_code in _TRANSIENT_STATUS_CODES
    is_interrupted = isinstance(error, httpx2.NetworkError | httpx2.RemoteProtocolError)
    return is_interrupted and not describe_certificate_failure(error)
