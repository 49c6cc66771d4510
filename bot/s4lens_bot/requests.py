"""Parsing of Slack payloads into `SlackRequest`."""

from dataclasses import dataclass, replace

from s4lens_bot.markup import to_plain_text
from s4lens_bot.replies import EphemeralTarget, ReplyTarget, ResponseUrlTarget, ThreadTarget
from s4lens_bot.views.blocks import Json
from s4lens_bot.workspace import SlackWorkspace


@dataclass(frozen=True, slots=True)
class SlackRequest:
    """The fields of an event, command or interaction that the handlers use."""

    idempotency_key: str  # identical when Slack redelivers the payload
    user_id: str
    is_external: bool  # the sender, or a reader of the reply, is in another organization
    reply_target: ReplyTarget
    private_target: ReplyTarget  # visible only to the sender
    text: str = ""
    files: tuple[Json, ...] = ()
    thread_key: str | None = None
    raw_texts: tuple[str, ...] = ()  # the raw text of the message, then of those that it forwards
    has_foreign_team: bool = False  # on Enterprise Grid, an internal user's team ID can differ
    reply_channel: str | None = None  # set if the members of a channel can read `reply_target`
    can_read_documents: bool = False  # set by AccessPolicy
    access_notice: str = ""  # why AccessPolicy withheld documents or changed `reply_target`

    @property
    def forwarded_text(self) -> str:
        """The plain text of the forwarded messages."""
        return "\n".join(map(to_plain_text, self.raw_texts[1:])).strip()


def is_user_message(event: Json) -> bool:
    """Return whether `event` is a user's message, not a deletion, a join or a bot's post.

    An `app_mention` with `edited` is accepted, because the edit may have added the mention. It has
    the idempotency key of the original message, so no message is handled twice.
    """
    is_message = event.get("subtype") in (None, "file_share", "thread_broadcast")
    return is_message and "user" in event and "bot_id" not in event


def parse_message_event(workspace: SlackWorkspace, body: Json) -> SlackRequest:
    """Parse the `body` of a mention or direct message event in `workspace`."""
    event = body["event"]
    channel, thread_ts = event["channel"], event.get("thread_ts") or event["ts"]
    # An `app_mention` has no `channel_type`.
    is_direct = event.get("channel_type") == "im" or channel.startswith("D")
    return SlackRequest(
        # Not the event ID: one message can arrive both as a mention and as a direct message.
        idempotency_key=f"{channel}:{event['ts']}",
        user_id=event["user"],
        is_external=_is_external_event(workspace, body),
        reply_target=ThreadTarget(workspace, channel, thread_ts),
        # Slack shows an ephemeral message only in a thread that already exists.
        private_target=EphemeralTarget(workspace, channel, event.get("thread_ts"), event["user"]),
        text=to_plain_text(event.get("text") or ""),
        files=_collect_files(event),
        thread_key=f"{channel}:{thread_ts}",
        raw_texts=_collect_raw_texts(event),
        reply_channel=None if is_direct else channel,
    )


def parse_home_event(workspace: SlackWorkspace, body: Json) -> SlackRequest:
    """Parse the `body` of an `app_home_opened` event in `workspace`."""
    user_id = body["event"]["user"]
    target = ThreadTarget(workspace, user_id, None)
    return SlackRequest(
        body["event_id"], user_id, _is_external_event(workspace, body), target, target
    )


def parse_slash_command(workspace: SlackWorkspace, body: Json) -> SlackRequest:
    """Parse the `body` of a slash command in `workspace`."""
    target = ResponseUrlTarget(workspace, body["response_url"], body["user_id"])
    request = _build_interaction_request(workspace, body, target)
    markup = body.get("text") or ""
    return replace(request, text=to_plain_text(markup), raw_texts=(markup,))


def parse_shortcut(workspace: SlackWorkspace, body: Json) -> SlackRequest:
    """Parse the `body` of a message shortcut in `workspace`."""
    target = ResponseUrlTarget(workspace, body["response_url"], body["user"]["id"])
    request, message = _build_interaction_request(workspace, body, target), body["message"]
    return replace(request, files=_collect_files(message), raw_texts=_collect_raw_texts(message))


def parse_button_action(workspace: SlackWorkspace, body: Json) -> SlackRequest:
    """Parse the `body` of a button click in `workspace`, with the button's value as the text."""
    user_id, message = body["user"]["id"], body.get("message") or {}
    target: ReplyTarget
    if thread_ts := message.get("thread_ts"):
        target = EphemeralTarget(workspace, body["channel"]["id"], thread_ts, user_id)
    else:
        target = ResponseUrlTarget(workspace, body["response_url"], user_id)
    request = _build_interaction_request(workspace, body, target)
    return replace(request, text=body["actions"][0]["value"])


def _build_interaction_request(
    workspace: SlackWorkspace, body: Json, target: ReplyTarget
) -> SlackRequest:
    """Build the request for a command, shortcut or button, whose `target` is ephemeral."""
    user = body.get("user") or {"id": body["user_id"], "team_id": body.get("team_id")}
    # `team` and `enterprise` can identify the app's workspace, so a match is inconclusive.
    is_foreign = workspace.is_foreign_team(
        user.get("team_id") or (body.get("team") or {}).get("id")
    )
    is_external = is_foreign and not workspace.identity.get("enterprise_id")
    return SlackRequest(
        body["trigger_id"], user["id"], is_external, target, target, has_foreign_team=is_foreign
    )


def _expand_forwarded_messages(message: Json) -> list[Json]:
    """Return `message`, then the messages that it forwards or links to. Skip web previews."""
    attachments = message.get("attachments") or ()
    return [
        message,
        *(
            attachment
            for attachment in attachments
            if attachment.get("is_share") or attachment.get("is_msg_unfurl")
        ),
    ]


def _collect_raw_texts(message: Json) -> tuple[str, ...]:
    return tuple(part.get("text") or "" for part in _expand_forwarded_messages(message))


def _collect_files(message: Json) -> tuple[Json, ...]:
    parts = _expand_forwarded_messages(message)
    return tuple(file for part in parts for file in part.get("files") or ())


def _is_external_event(workspace: SlackWorkspace, body: Json) -> bool:
    is_shared = body.get("is_ext_shared_channel")
    if is_shared is False and workspace.identity.get("enterprise_id"):
        return False  # a different team ID is a workspace of the same organization
    team_ids = (body["event"].get(field) for field in ("user_team", "source_team", "team"))
    return bool(is_shared) or any(map(workspace.is_foreign_team, (body.get("team_id"), *team_ids)))
