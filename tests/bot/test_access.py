"""Access to ingested documents for members, guests and external users."""

import pytest

from s4lens import Assistant
from s4lens.settings import Settings
from s4lens_bot.user_directory import MAX_USER_LOOKUPS, ROLE_TTL_SECONDS, UserDirectory, UserRole
from s4lens_bot.workspace import SlackWorkspace
from tests.bot.bot_process import build_environment, run_bot
from tests.bot.payloads import (
    ADMIN_ID,
    MEMBER_ID,
    build_button_click,
    build_direct_message,
    build_home_opened_event,
    build_mention,
    build_shortcut,
    build_slash_command,
)
from tests.bot.slack_server import BOT_TOKEN, FakeSlackServer

DOCUMENT = """# Secret plan

Function module Z_OLD_PRICE is obsolete, so call ZCL_SECRET instead.

Pricing data changes on the secret cutover weekend.
"""
QUESTION, CODE = "What replaces Z_OLD_PRICE?", "```CALL FUNCTION 'Z_OLD_PRICE'.```"
REFUSAL_MESSAGE = "I do not answer people from other organisations"
ENTERPRISE_ID = "E0HOME"
GUEST_IDS = ["U0MULTICHANNEL", "U0SINGLECHANNEL"]
USERS = {
    "U0MULTICHANNEL": {"is_restricted": True},
    "U0SINGLECHANNEL": {"is_restricted": True, "is_ultra_restricted": True},
    "U0COLLEAGUE": {"team_id": "T0SIBLING", "enterprise_user": {"enterprise_id": ENTERPRISE_ID}},
    "U0NOTEAM": {"team_id": None, "enterprise_user": {"enterprise_id": ENTERPRISE_ID}},
    "U0OTHERTEAM": {"team_id": "T0AWAY"},
    "U0OTHERGRID": {"team_id": "T0AWAY", "enterprise_user": {"enterprise_id": "E0AWAY"}},
    "U0STRANGER": {"is_stranger": True},
}


def create_enterprise_grid():
    slack = FakeSlackServer()
    slack.enterprise_id, slack.users = ENTERPRISE_ID, dict(USERS)
    slack.channel_members["C0GUESTS"] = [MEMBER_ID, *GUEST_IDS]
    return slack


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    directory = tmp_path_factory.mktemp("access")
    (directory / "secret.md").write_text(DOCUMENT)
    Assistant(db=directory / "graph.db").ingest(directory / "secret.md")
    return directory / "graph.db"


@pytest.fixture(scope="module")
def grid_bot(database):
    with run_bot(database, slack=create_enterprise_grid()) as bot:
        yield bot


def contains_document_content(message):
    return "secret" in str(message.fields).lower()


def send_interactions(bot, **user_fields):
    """Send `bot` a slash command, a shortcut and a button click, and return the three replies.

    `user_fields` identifies their sender. A direct message first provides the button.
    """
    answer = bot.request_reply(build_direct_message("How does pricing data change in KONV?"))
    create_url = bot.slack.create_response_url
    return [
        bot.request_reply(build_slash_command(QUESTION, create_url(), **user_fields)),
        bot.request_reply(build_shortcut(CODE, create_url(), **user_fields)),
        bot.request_reply(build_button_click(answer, "more_evidence", create_url(), **user_fields)),
    ]


def send_events(bot, user):
    texts = (QUESTION, CODE, "documents")
    payloads = [
        build(text, user=user) for build in (build_mention, build_direct_message) for text in texts
    ]
    return [bot.request_reply(payload) for payload in (*payloads, build_home_opened_event(user))]


def test_member_gets_document_content(grid_bot):
    replies = send_events(grid_bot, MEMBER_ID)
    assert all(map(contains_document_content, replies))
    assert not any(reply.is_ephemeral for reply in replies)


@pytest.mark.parametrize("guest", GUEST_IDS)
def test_guest_gets_only_builtin_knowledge(grid_bot, guest):
    replies = send_events(grid_bot, guest) + send_interactions(grid_bot, user=guest)
    assert not any(map(contains_document_content, replies))
    assert all("Guests have no access" in reply.visible_text for reply in replies)
    assert (
        "PRCD_ELEMENTS"
        in grid_bot.request_reply(build_mention("What replaces KONV?", user=guest)).visible_text
    )
    assert QUESTION not in [
        gap.question for gap in Assistant(db=grid_bot.database).conversations.list_gaps()
    ]


@pytest.mark.parametrize("text", [QUESTION, CODE, "documents"])
def test_reply_is_ephemeral_in_channel_with_guests(grid_bot, text):
    reply = grid_bot.request_reply(build_mention(text, channel="C0GUESTS"))
    assert (reply.method, reply.fields["user"]) == ("chat.postEphemeral", MEMBER_ID)
    assert contains_document_content(reply)
    assert "Only you can see this reply" in reply.visible_text


def test_error_is_ephemeral_in_channel_with_guests(grid_bot):
    reply = grid_bot.request_reply(
        build_mention("remove other.md", channel="C0GUESTS", user=ADMIN_ID)
    )
    assert reply.is_ephemeral
    assert "no document named" in reply.visible_text


def test_channel_membership_is_not_cached(grid_bot):
    assert not grid_bot.request_reply(build_mention(QUESTION, channel="C0JOINED")).is_ephemeral
    grid_bot.slack.channel_members["C0JOINED"] = [MEMBER_ID, GUEST_IDS[0]]
    assert grid_bot.request_reply(build_mention(QUESTION, channel="C0JOINED")).is_ephemeral


def test_reply_is_ephemeral_if_member_lookup_fails(grid_bot, monkeypatch):
    monkeypatch.setitem(grid_bot.slack.errors, "conversations.members", "fetch_members_failed")
    assert grid_bot.request_reply(build_mention(QUESTION)).is_ephemeral
    assert not grid_bot.request_reply(build_direct_message(QUESTION)).is_ephemeral


@pytest.mark.parametrize("user", ["U0COLLEAGUE", "U0NOTEAM"])
def test_grid_member_with_different_team_id_is_answered(grid_bot, user):
    *replies, evidence_reply = send_interactions(grid_bot, user=user, team="T0SIBLING")
    assert all(map(contains_document_content, replies))
    assert evidence_reply.visible_text.startswith("More evidence")


@pytest.mark.parametrize("team", ["T0AWAY", "T0HOME"])
@pytest.mark.parametrize("user", ["U0OTHERTEAM", "U0OTHERGRID", "U0STRANGER"])
def test_external_user_is_refused_on_grid(grid_bot, user, team):
    replies = send_interactions(grid_bot, user=user, team=team)
    assert all(reply.visible_text.startswith(REFUSAL_MESSAGE) for reply in replies)


def test_setting_allows_guests_but_not_external_users(database):
    with run_bot(database, slack=create_enterprise_grid(), S4LENS_SLACK_ALLOW_GUESTS="1") as bot:
        reply = bot.request_reply(build_mention(QUESTION, user=GUEST_IDS[0], channel="C0GUESTS"))
        refusals = send_interactions(bot, user="U0OTHERGRID", team="T0AWAY")
    assert contains_document_content(reply) and not reply.is_ephemeral
    assert all(refusal.visible_text.startswith(REFUSAL_MESSAGE) for refusal in refusals)


def test_missing_scopes_withhold_documents_and_are_logged(database):
    slack = create_enterprise_grid()
    slack.scopes = ["app_mentions:read", "chat:write", "commands", "files:read", "im:history"]
    with run_bot(database, slack=slack) as bot:
        startup_log = bot.log
        replies = send_events(bot, MEMBER_ID)
        refusals = send_interactions(bot, user="U0OTHERGRID", team="T0AWAY")
    assert "lacks users:read, channels:read, groups:read, mpim:read" in startup_log
    assert "replies use no ingested document" in startup_log
    assert not any(map(contains_document_content, replies))
    assert all("could not verify your membership" in reply.visible_text for reply in replies)
    assert all(refusal.visible_text.startswith(REFUSAL_MESSAGE) for refusal in refusals)


@pytest.fixture
def slack(monkeypatch):
    with create_enterprise_grid() as slack:
        for name, value in build_environment(slack).items():
            monkeypatch.setenv(name, value)
        yield slack


def count_calls(slack, method):
    return [name for name, _ in slack.calls].count(method)


def test_cached_role_expires(slack):
    now = 0
    directory = UserDirectory(SlackWorkspace(BOT_TOKEN, Settings.load()), clock=lambda: now)
    assert directory.get_role(MEMBER_ID) is UserRole.MEMBER
    slack.users[MEMBER_ID] = {"is_restricted": True}
    assert directory.get_role(MEMBER_ID) is UserRole.MEMBER
    now = ROLE_TTL_SECONDS
    assert directory.get_role(MEMBER_ID) is UserRole.GUEST


def test_large_channel_is_resolved_with_paginated_user_list(slack):
    members = {f"U{index}": {} for index in range(100)}
    slack.users |= members
    slack.channel_members["C0LARGE"] = [*members, GUEST_IDS[0]]
    directory = UserDirectory(SlackWorkspace(BOT_TOKEN, Settings.load()))
    assert directory.get_channel_roles("C0LARGE") == {UserRole.MEMBER, UserRole.GUEST}
    assert count_calls(slack, "users.info") == 0


def test_users_beyond_lookup_limit_have_unknown_role(slack):
    slack.channel_members["C0LARGE"] = [f"U{index}" for index in range(MAX_USER_LOOKUPS + 1)]
    directory = UserDirectory(SlackWorkspace(BOT_TOKEN, Settings.load()))
    assert directory.get_channel_roles("C0LARGE") == {UserRole.MEMBER, UserRole.UNKNOWN}
    assert count_calls(slack, "users.info") == MAX_USER_LOOKUPS
    assert directory.get_channel_roles("C0LARGE") == {UserRole.MEMBER}
