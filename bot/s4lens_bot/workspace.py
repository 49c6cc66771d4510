"""The Web API client for one Slack workspace, and credential validation."""

import logging
import os
import re
import threading
from collections.abc import Callable
from weakref import WeakValueDictionary

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.web import SlackResponse

from s4lens.errors import SettingsError
from s4lens.network import create_ssl_context, describe_network_failure
from s4lens.settings import Settings
from s4lens_bot.http_clients import SlackWebClient, create_retry_handlers
from s4lens_bot.manifest import SCOPES
from s4lens_bot.views.blocks import Json

BOT_TOKEN_VARIABLE, APP_TOKEN_VARIABLE, SIGNING_SECRET_VARIABLE = (
    "SLACK_BOT_TOKEN",
    "SLACK_APP_TOKEN",
    "SLACK_SIGNING_SECRET",
)
API_URL_VARIABLE = "SLACK_API_URL"

_CREDENTIAL_HINTS = {
    BOT_TOKEN_VARIABLE: (
        'It starts with xoxb- and is under "OAuth & Permissions" in the app\'s settings.'
    ),
    APP_TOKEN_VARIABLE: (
        "It starts with xapp-. Create one with the scope connections:write under "
        '"Basic Information" in the app\'s settings.'
    ),
    SIGNING_SECRET_VARIABLE: 'It is under "Basic Information" in the app\'s settings.',
}
_INVALID_PREFIXES = {
    BOT_TOKEN_VARIABLE: ("xapp-", "xoxp-"),
    APP_TOKEN_VARIABLE: ("xox",),
    SIGNING_SECRET_VARIABLE: ("xox", "xapp-"),
}

log = logging.getLogger(__name__)


def read_credential(variable: str) -> str:
    """Return the credential in the environment variable `variable`.

    Raise `SettingsError` if it is unset, malformed, or has the prefix of another token type.
    """
    value = os.environ.get(variable, "").strip()
    if not value:
        raise SettingsError(f"{variable} is not set. {_CREDENTIAL_HINTS[variable]}")
    if value.startswith(_INVALID_PREFIXES[variable]) or not re.fullmatch(r"[!#-&(-~]+", value):
        raise SettingsError(f"{variable} has an invalid format. {_CREDENTIAL_HINTS[variable]}")
    return value


def verify_credential(variable: str, api_call: Callable[[], SlackResponse]) -> SlackResponse:
    """Return the response of `api_call`, the first call that uses a credential.

    Raise `SettingsError` if Slack is unreachable or rejects the credential in `variable`.
    """
    try:
        return api_call()
    except SlackApiError as error:
        error_code = get_slack_error_code(error)
        raise SettingsError(
            f"Slack rejected {variable} ({error_code}). {_CREDENTIAL_HINTS[variable]}"
        ) from None
    except OSError as error:
        raise SettingsError(
            f"Cannot reach Slack: {describe_network_failure(error)} "
            f"Check the network, HTTPS_PROXY and {API_URL_VARIABLE}."
        ) from None


def get_slack_error_code(error: SlackApiError) -> str:
    """Return the Slack error code of `error`, or "unexpected response" for a malformed code.

    The rest of the response is omitted, because it may contain message content.
    """
    code = str(error.response.get("error") or "")
    return code if re.fullmatch(r"\w+", code) else "unexpected response"


class SlackWorkspace:
    """A Web API client authenticated as the bot, and the identity of its workspace.

    The constructor calls `auth.test`, and raises `SettingsError` if the client cannot be configured
    or authenticated.
    """

    def __init__(self, token: str, settings: Settings) -> None:
        api_url = os.environ.get(API_URL_VARIABLE, "").strip() or WebClient.BASE_URL
        if not re.match(r"https?://[^/]", api_url):
            raise SettingsError(f"{API_URL_VARIABLE} must be a URL such as {WebClient.BASE_URL}")
        self.client = SlackWebClient(
            token,
            base_url=f"{api_url.rstrip('/')}/",
            ssl=create_ssl_context(settings),
        )
        self.identity = verify_credential(BOT_TOKEN_VARIABLE, self.client.auth_test)
        self.client.retry_handlers = create_retry_handlers()
        self._channel_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._channel_locks_mutex = threading.Lock()
        self.missing_scopes = self._list_missing_scopes()
        if self.missing_scopes:
            log.warning(
                "%s lacks %s. Update the app's manifest and reinstall the app.",
                BOT_TOKEN_VARIABLE,
                ", ".join(self.missing_scopes),
            )

    def post_message(
        self, channel: str, message: Json, thread_ts: str | None = None
    ) -> SlackResponse:
        """Post `message` to `channel`, in the thread `thread_ts` if given, and return the response.

        Posts are serialized per channel, because Slack's rate limit (HTTP 429) applies per channel.
        """
        with self._channel_locks_mutex:
            channel_lock = self._channel_locks.setdefault(channel, threading.Lock())
        with channel_lock:
            return self.client.chat_postMessage(channel=channel, thread_ts=thread_ts, **message)

    def is_foreign_team(self, team_id: str | None) -> bool:
        """Return whether `team_id` is set and identifies another workspace or organization."""
        internal_ids = (self.identity.get("team_id"), self.identity.get("enterprise_id"))
        return bool(team_id) and team_id not in internal_ids

    def _list_missing_scopes(self) -> list[str]:
        headers = {name.lower(): value for name, value in self.identity.headers.items()}
        granted_scopes = re.findall(r"[^,\s]+", headers.get("x-oauth-scopes", ""))
        return [scope for scope in SCOPES if granted_scopes and scope not in granted_scopes]
