"""Tests of the manifest, credential validation and the HTTP server."""

import json
import urllib.request
from urllib.error import HTTPError

import pytest
from click.testing import CliRunner

from s4lens.settings import Settings
from s4lens_bot.main import main
from s4lens_bot.workspace import SlackWorkspace
from tests.bot.bot_process import build_environment
from tests.bot.payloads import build_mention
from tests.bot.slack_server import APP_TOKEN, BOT_TOKEN, FakeSlackServer, post_signed_payload

parametrize_http_only = pytest.mark.parametrize("bot", ["http"], indirect=True)


@pytest.fixture
def slack(monkeypatch):
    monkeypatch.setattr("s4lens_bot.main.configure_logging", lambda: None)  # pytest handles logs
    with FakeSlackServer() as slack:
        for name, value in build_environment(slack).items():
            monkeypatch.setenv(name, value)
        yield slack


def test_manifest_requests_expected_scopes_and_socket_mode():
    manifest = json.loads(CliRunner().invoke(main, ["--manifest"]).output)
    scopes = ["app_mentions:read", "chat:write", "commands", "files:read", "im:history"]
    scopes += ["users:read", "channels:read", "groups:read", "mpim:read"]
    assert manifest["oauth_config"] == {"scopes": {"bot": scopes}}
    assert manifest["settings"]["socket_mode_enabled"]


def test_http_manifest_contains_request_url_three_times():
    assert "needs --url" in CliRunner().invoke(main, ["--manifest", "--http"]).output
    output = (
        CliRunner().invoke(main, ["--manifest", "--http", "--url", "https://a.example/"]).output
    )
    assert output.count('"https://a.example/slack/events"') == 3
    assert not json.loads(output)["settings"]["socket_mode_enabled"]


@pytest.mark.parametrize(
    ("arguments", "variable", "value", "message"),
    [
        ([], "SLACK_BOT_TOKEN", None, "SLACK_BOT_TOKEN is not set"),
        ([], "SLACK_APP_TOKEN", None, "SLACK_APP_TOKEN is not set"),
        (["--http"], "SLACK_SIGNING_SECRET", " ", "SLACK_SIGNING_SECRET is not set"),
        ([], "SLACK_BOT_TOKEN", APP_TOKEN, "SLACK_BOT_TOKEN has an invalid format"),
        ([], "SLACK_APP_TOKEN", BOT_TOKEN, "SLACK_APP_TOKEN has an invalid format"),
        ([], "SLACK_BOT_TOKEN", f'"{BOT_TOKEN}"', "SLACK_BOT_TOKEN has an invalid format"),
        ([], "SLACK_BOT_TOKEN", "xoxb-revoked", "rejected SLACK_BOT_TOKEN (invalid_auth)"),
        ([], "SLACK_APP_TOKEN", "xapp-revoked", "rejected SLACK_APP_TOKEN (invalid_auth)"),
        ([], "SLACK_API_URL", "127.0.0.1/api", "SLACK_API_URL must be a URL"),
    ],
)
def test_missing_or_invalid_credential_is_reported(slack, arguments, variable, value, message):
    result = CliRunner().invoke(main, arguments, env={variable: value})
    assert result.exit_code == 2
    assert message in result.output
    assert "revoked" not in result.output and "loopback" not in result.output


def test_port_in_use_is_reported(slack):
    result = CliRunner().invoke(main, ["--http", "--port", slack.base_url.rpartition(":")[2]])
    assert result.exit_code == 2
    assert "Cannot listen on 127.0.0.1" in result.output


def test_missing_scope_is_logged(slack, caplog):
    slack.scopes = ["app_mentions:read", "chat:write", "commands", "im:history"]
    SlackWorkspace(BOT_TOKEN, Settings.load())
    assert "SLACK_BOT_TOKEN lacks files:read" in caplog.text


@parametrize_http_only
def test_http_server_binds_loopback_and_serves_health_check(bot):
    url = bot.slack.request_url
    assert url.startswith("http://127.0.0.1:")
    with urllib.request.urlopen(url.replace("/slack/events", "/health")) as response:
        assert response.status == 200
    assert "hello" in post_signed_payload(url, {"type": "url_verification", "challenge": "hello"})


@parametrize_http_only
def test_invalid_signature_or_malformed_body_is_rejected(bot):
    with pytest.raises(HTTPError, match="401"):
        post_signed_payload(
            bot.slack.request_url, build_mention("What replaces KONV?"), secret="another"
        )
    with pytest.raises(HTTPError, match="400"):
        urllib.request.urlopen(bot.slack.request_url, b"{not JSON")
