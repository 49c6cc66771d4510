"""Reply targets: a thread, an ephemeral message or a response URL."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from http.client import HTTPException
from typing import override

from slack_sdk.errors import SlackClientError, SlackRequestError

from s4lens_bot.http_clients import SlackWebhookClient, create_retry_handlers
from s4lens_bot.views import blocks
from s4lens_bot.views.blocks import Json
from s4lens_bot.workspace import SlackWorkspace

_MAX_RESPONSE_URL_USES = 5

log = logging.getLogger(__name__)


class ReplyTarget(ABC):
    """The destination of a reply."""

    def send_blocks(self, content: Sequence[Json]) -> None:
        """Send `content`, split into as many messages as Slack's limits require."""
        for message in blocks.paginate_blocks(content):
            self._post_message(message)

    def send_text(self, text: str) -> None:
        """Send `text` as plain paragraphs, without interpreting markup."""
        self.send_blocks(blocks.build_paragraphs(text))

    def show_progress(self, text: str) -> None:
        """Show `text` as a progress indicator for a slow reply."""
        self.send_text(f"⏳ {text}")

    @abstractmethod
    def _post_message(self, message: Json) -> None: ...


class ThreadTarget(ReplyTarget):
    """Posts in a channel or thread, visible to all of its readers."""

    def __init__(self, workspace: SlackWorkspace, channel: str, thread_ts: str | None) -> None:
        self._workspace, self._channel, self._thread_ts = workspace, channel, thread_ts

    @override
    def show_progress(self, text: str) -> None:
        """Show `text` as the thread status, if the target is a thread. Log an API failure.

        Slack clears the status when the bot replies, or after two minutes.
        """
        if self._thread_ts is None:
            return
        try:
            self._workspace.client.assistant_threads_setStatus(
                channel_id=self._channel, thread_ts=self._thread_ts, status=f"is {text.lower()}"
            )
        except (SlackClientError, OSError, HTTPException) as error:
            log.warning("Cannot set the thread's status", exc_info=error)

    def _post_message(self, message: Json) -> None:
        self._workspace.post_message(self._channel, message, self._thread_ts)


class EphemeralTarget(ReplyTarget):
    """Posts messages that only `user_id` sees, in a channel that the bot has joined."""

    def __init__(
        self, workspace: SlackWorkspace, channel: str, thread_ts: str | None, user_id: str
    ) -> None:
        self._client = workspace.client
        self._channel, self._thread_ts, self._user_id = channel, thread_ts, user_id

    def _post_message(self, message: Json) -> None:
        self._client.chat_postEphemeral(
            channel=self._channel, thread_ts=self._thread_ts, user=self._user_id, **message
        )


class ResponseUrlTarget(ReplyTarget):
    """Posts ephemeral messages to a response URL, which works in any channel.

    Slack accepts five posts per URL. The fifth is a notice that the rest follows as direct
    messages.
    """

    def __init__(self, workspace: SlackWorkspace, url: str, user_id: str) -> None:
        self._workspace, self._user_id = workspace, user_id
        self._webhook_client = SlackWebhookClient(
            url, ssl=workspace.client.ssl, retry_handlers=create_retry_handlers()
        )
        self._remaining_use_count = _MAX_RESPONSE_URL_USES

    def _post_message(self, message: Json) -> None:
        if self._remaining_use_count == 1:
            (continuation_notice,) = blocks.paginate_blocks(
                blocks.build_paragraphs("The rest is in your direct messages.")
            )
            self._post_to_response_url(continuation_notice)
        if self._remaining_use_count:
            self._post_to_response_url(message)
        else:
            self._workspace.post_message(self._user_id, message)

    def _post_to_response_url(self, message: Json) -> None:
        self._remaining_use_count -= 1
        ephemeral_options = {"response_type": "ephemeral", "replace_original": False}
        if (
            status_code := self._webhook_client.send_dict(message | ephemeral_options).status_code
        ) != 200:
            self._remaining_use_count = 0
            raise SlackRequestError(f"the response URL returned HTTP {status_code}")
