"""Attachment downloads. The token is sent only to Slack's file hosts and the API's origin."""

import logging
import re
import urllib.request
from http.client import HTTPException
from pathlib import PureWindowsPath
from time import sleep
from typing import Any, override
from urllib.error import HTTPError
from urllib.parse import urlsplit

from slack_sdk import WebClient

from s4lens.errors import InputError
from s4lens.network import describe_network_failure
from s4lens_bot.http_clients import TRANSIENT_STATUS_CODES
from s4lens_bot.views.blocks import Json

# Slack's CDN serves presigned URLs, which need no token.
_CDN_URL_PATTERN = re.compile(r"https://(?:[a-z0-9-]+\.)+slack-edge\.com/")
_RETRY_DELAYS_SECONDS = (0.5, 2.0)

log = logging.getLogger(__name__)


class _SlackRedirectHandler(urllib.request.HTTPRedirectHandler):
    """Follows redirects to Slack only. urllib's handler would forward the token to any host."""

    def __init__(self, client: WebClient) -> None:
        self._client = client

    @override
    def redirect_request(
        self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str
    ) -> urllib.request.Request | None:
        if _is_slack_url(newurl, self._client.base_url):
            return _create_authorized_request(self._client, newurl)
        if _CDN_URL_PATTERN.match(newurl):
            return urllib.request.Request(newurl)
        log.warning("Refused a file download's redirect to %s", urlsplit(newurl).hostname)
        return None


def resolve_file_metadata(client: WebClient, file: Json) -> Json:
    """Return the full metadata of `file`, with a base name or "attachment" as its name.

    If `file` is only a reference by ID, as in a shared channel, fetch the metadata with `client`.
    """
    if file.get("file_access") == "check_file_info":
        file = client.files_info(file=file["id"])["file"]
    return file | {"name": PureWindowsPath(file.get("name") or "").name or "attachment"}


def download_file(client: WebClient, file: Json, max_bytes: int) -> bytes:
    """Download `file` with the token of `client`, and return its content.

    Raise `InputError` if it exceeds `max_bytes`, is not hosted by Slack, or the download fails.
    """
    name, url = file["name"], file.get("url_private_download") or file.get("url_private") or ""
    size_error = InputError(f"{name} is larger than the limit of {max_bytes // 1_000_000} MB.")
    if (file.get("size") or 0) > max_bytes:
        raise size_error
    if not _is_slack_url(url, client.base_url):
        raise InputError(f"{name} is not stored in Slack. Please upload the file itself.")
    download_error = InputError(f"I could not download {name} from Slack.")
    try:
        data, is_html = _fetch_url_with_retries(client, url, max_bytes + 1)
    except (OSError, HTTPException, ValueError) as error:
        log.warning("Cannot download a file from Slack: %s", describe_network_failure(error))
        raise download_error from None
    if len(data) > max_bytes:
        raise size_error
    # Slack responds to an unauthorized download with its sign-in page and status 200.
    if is_html and len(data) != file.get("size"):
        raise download_error
    return data


def _fetch_url_with_retries(client: WebClient, url: str, max_bytes: int) -> tuple[bytes, bool]:
    for delay in _RETRY_DELAYS_SECONDS:
        try:
            return _fetch_url(client, url, max_bytes)
        except HTTPError as error:
            error.close()
            if error.code not in TRANSIENT_STATUS_CODES:
                raise
        sleep(delay)
    return _fetch_url(client, url, max_bytes)


def _create_authorized_request(client: WebClient, url: str) -> urllib.request.Request:
    return urllib.request.Request(url, headers={"Authorization": f"Bearer {client.token}"})


def _fetch_url(client: WebClient, url: str, max_bytes: int) -> tuple[bytes, bool]:
    """Return up to `max_bytes` of the body at `url`, and whether its content type is HTML.

    Raise `ConnectionError` if the transfer ends prematurely.
    """
    opener = urllib.request.build_opener(
        _SlackRedirectHandler(client), urllib.request.HTTPSHandler(context=client.ssl)
    )
    with opener.open(_create_authorized_request(client, url), timeout=client.timeout) as response:
        data = response.read(max_bytes)
        if response.length and len(data) < max_bytes:
            raise ConnectionError("the response body is shorter than its Content-Length")
        return data, response.headers.get_content_type() == "text/html"


def _is_slack_url(url: str, api_url: str) -> bool:
    api_url_parts = urlsplit(api_url)
    domain = "slack-gov.com" if api_url_parts.hostname == "slack-gov.com" else "slack.com"
    # On Enterprise Grid, `files` can redirect to `files-origin`.
    origins = (f"https://files.{domain}/", f"https://files-origin.{domain}/")
    return url.startswith((*origins, f"{api_url_parts.scheme}://{api_url_parts.netloc}/"))
