"""Builders of Slack request payloads, in their documented formats."""

import itertools
import uuid

TEAM_ID, BOT_USER_ID, ADMIN_ID, MEMBER_ID = "T0HOME", "U0BOT", "U0ADMIN", "U0MEMBER"
_timestamp_counter = itertools.count(1)


def generate_timestamp():
    return f"1800000000.{next(_timestamp_counter):06}"


def escape_text(text):
    """Escape `&`, `<` and `>` in `text`, as Slack does."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def build_event(fields, **envelope):
    return {
        "type": "event_callback",
        "team_id": TEAM_ID,
        "event_id": f"Ev{uuid.uuid4().hex}",
        "is_ext_shared_channel": False,
        "authorizations": [{"team_id": TEAM_ID, "user_id": BOT_USER_ID, "is_bot": True}],
        "event": fields,
    } | envelope


def build_mention(text, **fields):
    message = {
        "type": "app_mention",
        "channel": "C0TEAM",
        "text": f"<@{BOT_USER_ID}> {escape_text(text)}",
    }
    return build_event(
        message | {"user": MEMBER_ID, "team": TEAM_ID, "ts": generate_timestamp()} | fields
    )


def build_direct_message(text, **fields):
    direct_message_fields = {"type": "message", "channel": "D0DIRECT", "channel_type": "im"}
    payload = build_mention(
        text,
        **(
            direct_message_fields
            | ({"subtype": "file_share"} if "files" in fields else {})
            | fields
        ),
    )
    payload["event"]["text"] = escape_text(text)
    return payload


def build_forward_attachments(text, **fields):
    """Return the `attachments` that forward a message with `text` and extra `fields`."""
    return [{"is_share": True, "is_msg_unfurl": True, "text": escape_text(text), **fields}]


def build_home_opened_event(user=MEMBER_ID):
    return build_event(
        {"type": "app_home_opened", "tab": "home", "user": user, "channel": "D0DIRECT"}
    )


def build_slash_command(text, response_url, user=MEMBER_ID, team=TEAM_ID):
    return {
        "command": "/s4lens",
        "text": escape_text(text),
        "team_id": team,
        "user_id": user,
        "channel_id": "C0TEAM",
        "trigger_id": uuid.uuid4().hex,
        "response_url": response_url,
    }


def build_shortcut(text, response_url, user=MEMBER_ID, team=TEAM_ID, **message):
    return _build_interaction("message_action", response_url, user, team) | {
        "callback_id": "review_abap",
        "message": {
            "type": "message",
            "text": escape_text(text),
            "ts": generate_timestamp(),
            **message,
        },
    }


def build_button_click(message, action_id, response_url, user=MEMBER_ID, team=TEAM_ID):
    """Build the payload for a click on the button `action_id` of `message`.

    "helpful" and "not_helpful" select the feedback buttons. `user` and `team` identify the sender,
    and `response_url` receives the reply. As in Slack, the payload omits an ephemeral message.
    """
    button_key = {"helpful": "positive_button", "not_helpful": "negative_button"}.get(action_id)
    action_id = "feedback" if button_key else action_id
    (button,) = [button for button in message.buttons if button["action_id"] == action_id]
    if button_key:
        button = {"type": button["type"], "action_id": action_id} | button[button_key]
    message_field = {"message": {"ts": message.ts, "thread_ts": message.thread}}
    return _build_interaction("block_actions", response_url, user, team) | {
        "actions": [button | {"block_id": "b", "action_ts": generate_timestamp()}],
        "container": {"type": "message", "is_ephemeral": message.is_ephemeral},
        **({} if message.is_ephemeral else message_field),
    }


def _build_interaction(interaction_type, response_url, user, team):
    return {
        "type": interaction_type,
        "team": {"id": TEAM_ID},
        "user": {"id": user, "team_id": team},
        "channel": {"id": "C0TEAM"},
        "trigger_id": uuid.uuid4().hex,
        "response_url": response_url,
    }
