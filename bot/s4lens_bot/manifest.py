"""The Slack app manifest."""

from s4lens_bot.views.blocks import Json

SLASH_COMMAND = "/s4lens"
REVIEW_SHORTCUT_ID = "review_abap"
EVENTS_PATH = "/slack/events"
USER_SCOPE = "users:read"
CHANNEL_SCOPES = ("channels:read", "groups:read", "mpim:read")
SCOPES = (
    "app_mentions:read",
    "chat:write",
    "commands",
    "files:read",
    "im:history",
    USER_SCOPE,
    *CHANNEL_SCOPES,
)


def build_manifest(public_url: str | None = None) -> Json:
    """Build the manifest: for HTTP mode at `public_url`, or for Socket Mode if it is None."""
    events_url = public_url and public_url.rstrip("/").removesuffix(EVENTS_PATH) + EVENTS_PATH
    request_url_field = {"request_url": events_url} if events_url else {}
    return {
        "display_information": {
            "name": "s4lens",
            "description": "What breaks in S/4HANA, what to use instead, and where that is written",
        },
        "features": _build_features(events_url),
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": {
                "bot_events": ["app_home_opened", "app_mention", "message.im"],
                **request_url_field,
            },
            "interactivity": {"is_enabled": True, **request_url_field},
            "org_deploy_enabled": False,
            "socket_mode_enabled": not events_url,
            "token_rotation_enabled": False,
        },
    }


def _build_features(events_url: str | None) -> Json:
    shortcut = {
        "name": "Review ABAP",
        "type": "message",
        "callback_id": REVIEW_SHORTCUT_ID,
        "description": "Checks this message's code for S/4HANA",
    }
    command = {
        "command": SLASH_COMMAND,
        "description": "Ask about the move to S/4HANA, or review ABAP",
        "usage_hint": "what replaces KONV?",
        "should_escape": True,
    }
    return {
        "app_home": {
            "home_tab_enabled": True,
            "messages_tab_enabled": True,
            "messages_tab_read_only_enabled": False,
        },
        "bot_user": {"display_name": "s4lens", "always_online": True},
        "shortcuts": [shortcut],
        "slash_commands": [command | ({"url": events_url} if events_url else {})],
    }
