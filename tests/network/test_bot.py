"""Tests of the bot's startup and replies through an intercepting proxy."""

import re

import pytest

from s4lens.errors import SettingsError
from s4lens.settings import Settings
from s4lens_bot.workspace import SlackWorkspace
from tests.bot.bot_process import BOT_COMMAND, BotProcess
from tests.bot.payloads import build_mention
from tests.bot.slack_server import BOT_TOKEN, FakeSlackServer

API_URL = "https://slack.test/api"


class ProxiedSlackServer(FakeSlackServer):
    def __init__(self, proxy):
        super().__init__()
        proxy.routes["slack.test"] = self._http_server.server_port
        proxy.routes["socket.test"] = self._websocket_server.socket.getsockname()[1]

    def handle_api_call(self, method, fields, token):
        if method == "apps.connections.open":
            return {"url": "wss://socket.test/link"}
        return super().handle_api_call(method, fields, token)


def test_bot_answers_through_proxy(proxy, tmp_path):
    with ProxiedSlackServer(proxy) as slack:
        bot = BotProcess(slack, tmp_path / "graph.db", BOT_COMMAND, {"SLACK_API_URL": API_URL})
        try:
            bot.wait_until_ready()
            assert (
                "PRCD_ELEMENTS"
                in bot.request_reply(build_mention("What replaces KONV?")).visible_text
            )
        finally:
            bot.stop()
    assert set(proxy.tunneled_hosts) == {"slack.test", "socket.test"}


def test_startup_failure_names_its_cause(add_origin, expected_failure, monkeypatch):
    api_server = add_origin("slack.test", (500, {}, b""))
    monkeypatch.setenv("SLACK_API_URL", API_URL)
    with pytest.raises(SettingsError) as exc_info:
        SlackWorkspace(BOT_TOKEN, Settings.load())
    assert re.search(expected_failure, str(exc_info.value))
    assert api_server.requests == []
