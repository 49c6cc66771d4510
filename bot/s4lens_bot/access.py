"""Access control: whether a request may use ingested documents, and who sees the reply."""

import logging
from dataclasses import replace
from functools import lru_cache
from http.client import HTTPException

from slack_sdk.errors import SlackClientError

from s4lens.assistant import Assistant
from s4lens_bot.manifest import CHANNEL_SCOPES, USER_SCOPE
from s4lens_bot.requests import SlackRequest
from s4lens_bot.user_directory import UserDirectory, UserRole
from s4lens_bot.workspace import SlackWorkspace

_RESTRICTION_NOTICES = {
    UserRole.GUEST: "Guests have no access to the team's documents, so I did not use them.",
    UserRole.UNKNOWN: "I could not verify your membership, so I did not use the team's documents. "
    "The bot's log has the cause.",
}
_EPHEMERAL_NOTICE = (
    "Only you can see this reply, because guests may be able to read this channel. "
    "Send me a direct message for a reply that persists."
)
_LOOKUP_ERRORS = (SlackClientError, OSError, HTTPException)

log = logging.getLogger(__name__)


class AccessPolicy:
    """Authorizes requests by user role. If a Slack lookup fails, the policy fails closed."""

    def __init__(self, assistant: Assistant, workspace: SlackWorkspace) -> None:
        settings = assistant.settings
        self._assistant, self._user_directory = assistant, UserDirectory(workspace)
        self._allow_guests = settings.slack_allow_guests
        self._allow_external = settings.slack_allow_external
        self._reader_roles = (
            {UserRole.MEMBER, UserRole.EXTERNAL} if self._allow_external else {UserRole.MEMBER}
        )
        self._count_documents = lru_cache(1)(lambda _revision: assistant.get_graph_size().documents)
        if not self._allow_guests:
            _warn_about_disabled_lookups(workspace.missing_scopes)

    def authorize_request(self, request: SlackRequest) -> SlackRequest | None:
        """Return `request` with `can_read_documents`, `reply_target` and `access_notice` set.

        By default, guests get no document access, and a reply that may use documents is ephemeral
        unless all users in the channel have access. Return None to reject a sender who is, or may
        be, external.
        """
        must_verify = request.has_foreign_team and not self._allow_external
        if must_verify and self._get_role(request.user_id) not in (UserRole.MEMBER, UserRole.GUEST):
            return None
        if self._allow_guests:
            return replace(request, can_read_documents=True)
        if not self._count_documents(self._assistant.get_revision()):
            return request  # no document access, in case an ingest commits before the reply
        role = self._get_role(request.user_id)
        if role in _RESTRICTION_NOTICES:
            return replace(request, access_notice=_RESTRICTION_NOTICES[role])
        if role not in self._reader_roles:
            return None
        request = replace(request, can_read_documents=True)
        if request.reply_channel and not self._has_only_readers(request.reply_channel):
            return replace(
                request, reply_target=request.private_target, access_notice=_EPHEMERAL_NOTICE
            )
        return request

    def _get_role(self, user_id: str) -> UserRole:
        try:
            return self._user_directory.get_role(user_id)
        except _LOOKUP_ERRORS as error:
            log.warning("Cannot look up user %s (needs %s)", user_id, USER_SCOPE, exc_info=error)
            return UserRole.UNKNOWN

    def _has_only_readers(self, channel_id: str) -> bool:
        try:
            return self._user_directory.get_channel_roles(channel_id) <= self._reader_roles
        except _LOOKUP_ERRORS as error:
            log.warning("Cannot look up the members of channel %s", channel_id, exc_info=error)
            return False


def _warn_about_disabled_lookups(missing_scopes: list[str]) -> None:
    """Log a warning if `missing_scopes` prevents the detection of guests."""
    if USER_SCOPE in missing_scopes:
        consequence = "replies use no ingested document"
    elif set(CHANNEL_SCOPES) & set(missing_scopes):
        consequence = "replies in the affected channels are ephemeral"
    else:
        return
    log.warning(
        "Guests cannot be identified, so %s. Update the app's manifest from `s4lens-bot "
        "--manifest` and reinstall the app, or set slack_allow_guests.",
        consequence,
    )
