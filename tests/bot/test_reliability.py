"""Tests of duplicate events, rate limits, disconnects, restarts, overload and LLM failures."""

import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from s4lens_bot.dispatch import MAX_PENDING_REQUESTS
from tests.bot.bot_process import run_bot
from tests.bot.payloads import BOT_USER_ID, build_direct_message, build_mention
from tests.bot.slack_server import BOT_TOKEN, TIMEOUT_SECONDS
from tests.core.llm.mock_server import start_chat_server

SET_STATUS_METHOD = "assistant.threads.setStatus"

parametrize_transports = pytest.mark.parametrize("http", [False, True], ids=["socket", "http"])


def suspend_posts(slack):
    """Block `chat.postMessage` calls to `slack` until the returned event is set or a timeout."""
    resume_event = threading.Event()

    def wait_for_resume(method, _):
        if method == "chat.postMessage":
            resume_event.wait(TIMEOUT_SECONDS)

    slack.before_call = wait_for_resume
    return resume_event


def send_payloads(slack, *payloads):
    deliveries = [slack.send(payload) for payload in payloads]
    slack.wait_until(lambda: all(delivery.acknowledged_at for delivery in deliveries))


@parametrize_transports
def test_user_message_is_deduplicated_across_restart(tmp_path, http):
    payload = build_direct_message("What happened to VBUK?")
    duplicate_mention = build_mention(
        "What happened to VBUK?", channel="D0DIRECT", ts=payload["event"]["ts"]
    )
    ignored_payloads = [
        build_mention("help", bot_id="B0OTHER"),
        build_mention("help", user=BOT_USER_ID),
        build_mention("help", channel="D0DIRECT", ts=payload["event"]["ts"], edited={"ts": "1"}),
        build_direct_message("help", subtype="message_changed"),
        build_direct_message("help", channel_type="channel"),
    ]
    with run_bot(tmp_path / "graph.db", http=http) as bot:
        send_payloads(bot.slack, payload, payload, duplicate_mention, *ignored_payloads)
    assert len(bot.slack.messages) == 1
    with run_bot(tmp_path / "graph.db", http=http) as bot:
        follow_up = build_direct_message("Which note covers it?", thread_ts=payload["event"]["ts"])
        send_payloads(bot.slack, payload, follow_up)
    (reply,) = bot.slack.messages
    assert "2198647" in reply.visible_text


@parametrize_transports
def test_sigterm_drains_pending_requests_and_full_queue_is_reported(tmp_path, http):
    with run_bot(tmp_path / "graph.db", http=http) as bot:
        resume_event = suspend_posts(bot.slack)
        send_payloads(
            bot.slack, *(build_mention("thanks") for _ in range(MAX_PENDING_REQUESTS + 3))
        )
        bot.process.terminate()
        resume_event.set()
        assert bot.process.wait(TIMEOUT_SECONDS) == 0
    reply_counts = Counter(message.visible_text.split(".")[0] for message in bot.slack.messages)
    assert reply_counts == {
        "You're welcome": MAX_PENDING_REQUESTS,
        "I have too many pending requests": 3,
    }


def test_rate_limited_post_is_retried_without_blocking_other_channels(bot):
    def get_retry_after(_, fields):
        if fields.get("channel") != "C0BUSY":
            return None
        rate_limited_calls.append(fields)
        return (
            0 if len(rate_limited_calls) == 1 or len(bot.slack.messages) == initial_count else None
        )

    rate_limited_calls, initial_count = [], len(bot.slack.messages)
    bot.slack.before_call = get_retry_after
    send_payloads(bot.slack, build_mention("thanks", channel="C0BUSY"), build_mention("thanks"))
    bot.slack.wait_until(lambda: len(bot.slack.messages) == initial_count + 2)
    assert [message.channel for message in bot.slack.messages[initial_count:]] == [
        "C0TEAM",
        "C0BUSY",
    ]


def test_bot_reconnects_after_disconnect(tmp_path):
    with run_bot(tmp_path / "graph.db") as bot:
        for disconnect in (bot.slack.drop_socket, bot.slack.request_reconnect):
            initial_count = bot.slack.connection_count
            disconnect()
            send_payloads(bot.slack, build_mention("thanks"))
            bot.slack.wait_until(
                lambda initial_count=initial_count: bot.slack.connection_count > initial_count
            )
    assert len(bot.slack.messages) == 2


def test_failure_reply_omits_path_and_log_omits_question(tmp_path):
    with run_bot(tmp_path / "graph.db") as bot:
        bot.database.write_bytes(b"This is no database. " * 100)
        reply = bot.request_reply(build_mention("What replaces ZSECRET?"))
    assert reply.visible_text.startswith("An internal error occurred")
    assert str(bot.database) in bot.log
    assert "ZSECRET" not in bot.log and BOT_TOKEN not in bot.log


def test_thread_status_is_set_while_llm_request_is_pending(tmp_path):
    resume_event = threading.Event()

    class BlockingLlmHandler(BaseHTTPRequestHandler):
        def do_POST(self):
            resume_event.wait(TIMEOUT_SECONDS)
            self.send_error(400)

    with ThreadingHTTPServer(("127.0.0.1", 0), BlockingLlmHandler) as llm:
        threading.Thread(target=llm.serve_forever, args=[0.02], daemon=True).start()
        url = f"http://127.0.0.1:{llm.server_port}/v1"
        with run_bot(tmp_path / "graph.db", S4LENS_LLM_URL=url, S4LENS_LLM_MODEL="m") as bot:
            payload = build_mention("How does pricing data change in KONV?")
            thread_ts = payload["event"]["ts"]
            bot.slack.send(payload)
            status_fields = bot.slack.wait_until(
                lambda: dict(bot.slack.calls).get(SET_STATUS_METHOD)
            )
            assert bot.slack.messages == []
            resume_event.set()
        llm.shutdown()
    (answer,) = bot.slack.messages
    assert (status_fields["channel_id"], status_fields["thread_ts"]) == ("C0TEAM", thread_ts)
    assert status_fields["status"] == "is reading the sources…"
    assert (answer.method, answer.thread) == ("chat.postMessage", thread_ts)
    assert "PRCD_ELEMENTS" in answer.visible_text
    assert "127.0.0.1" not in answer.visible_text


def test_only_validated_llm_response_is_posted(tmp_path):
    question = "How does pricing data change in KONV?"
    with (
        start_chat_server() as llm,
        run_bot(tmp_path / "graph.db", S4LENS_LLM_URL=llm.url, S4LENS_LLM_MODEL="m") as bot,
    ):
        bot.slack.errors[SET_STATUS_METHOD] = "unknown_method"  # must not prevent the reply
        llm.set_responses("KONV has had its day [1]. <!here>", "Read ZINVENTED [1].")
        grounded_reply, fallback_reply = (
            bot.request_reply(build_mention(question)),
            bot.request_reply(build_mention(question)),
        )
    assert grounded_reply.visible_text.startswith("KONV has had its day [1].")
    assert "<!here>" not in str(grounded_reply.fields)
    assert (
        "PRCD_ELEMENTS" in fallback_reply.visible_text
        and "from the sources alone" in fallback_reply.visible_text
    )
    assert "ZINVENTED" not in str([message.fields for message in bot.slack.messages]) + bot.log


def test_setting_allows_external_users(tmp_path):
    with run_bot(tmp_path / "graph.db", S4LENS_SLACK_ALLOW_EXTERNAL="1") as bot:
        payload = build_mention("What replaces KONV?", user_team="T0AWAY")
        reply = bot.request_reply(payload | {"is_ext_shared_channel": True})
    assert not reply.is_ephemeral
    assert "PRCD_ELEMENTS" in reply.visible_text
