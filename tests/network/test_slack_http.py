"""Slack's Web API, response URLs and file downloads, through an intercepting proxy."""

import re
from urllib.error import URLError

import pytest
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_interval_calculators import FixedValueRetryIntervalCalculator

from s4lens.errors import InputError
from s4lens.network import create_ssl_context
from s4lens.settings import Settings
from s4lens_bot import files
from s4lens_bot.http_clients import SlackWebClient, SlackWebhookClient, create_retry_handlers

TOKEN = "xoxb-loopback"
OK_RESPONSE = (200, {"Content-Type": "application/json"}, b'{"ok": true}')
FILE_RESPONSE = (200, {}, b"REPORT z.")


def create_client_options():
    retry_handlers = create_retry_handlers()
    for handler in retry_handlers:
        handler.interval_calculator = FixedValueRetryIntervalCalculator(0)
    return {"ssl": create_ssl_context(Settings.load()), "retry_handlers": retry_handlers}


def create_client():
    return SlackWebClient(TOKEN, "https://slack.test/api/", **create_client_options())


def create_redirect(location):
    return 302, {"Location": location}, b""


def download_file():
    file = {"name": "z.abap", "url_private_download": "https://files.slack.com/z.abap"}
    return files.download_file(create_client(), file, 1000)


def list_authorization_headers(origin):
    return [headers["Authorization"] for _, headers in origin.requests]


@pytest.mark.parametrize("status", [500, 502, 503, 504])
def test_server_error_is_retried_over_tls(add_origin, proxy, status):
    error_response = (status, {}, b"<html>Error</html>")
    api_server = add_origin("slack.test", error_response, error_response, OK_RESPONSE)
    assert create_client().auth_test()["ok"]
    assert [path for path, _ in api_server.requests] == ["/api/auth.test"] * 3
    assert proxy.plaintext_hosts == []


def test_response_url_is_retried_over_tls(add_origin, proxy):
    add_origin("hooks.test", (502, {}, b""), (504, {}, b""), OK_RESPONSE)
    client = SlackWebhookClient("https://hooks.test/respond", **create_client_options())
    assert client.send(text="Done.").status_code == 200
    assert proxy.plaintext_hosts == []


@pytest.mark.parametrize(("status", "expected_attempts"), [(502, 3), (403, 1)])
def test_attempts_are_bounded(add_origin, status, expected_attempts):
    api_server = add_origin("slack.test", (status, {}, b"<html>Error</html>"))
    with pytest.raises(SlackApiError):
        create_client().auth_test()
    assert len(api_server.requests) == expected_attempts


def test_certificate_failure_is_not_retried(add_origin, proxy):
    add_origin("slack.test", OK_RESPONSE)
    proxy.certificate_name = "other.test"
    with pytest.raises(URLError, match="CERTIFICATE_VERIFY_FAILED"):
        create_client().auth_test()
    assert proxy.tunneled_hosts == ["slack.test"]


def test_redirect_between_file_hosts_keeps_token(add_origin):
    add_origin("files.slack.com", create_redirect("https://files-origin.slack.com/z.abap"))
    origin = add_origin("files-origin.slack.com", create_redirect("/v2/z.abap"), FILE_RESPONSE)
    assert download_file() == b"REPORT z."
    assert list_authorization_headers(origin) == [f"Bearer {TOKEN}"] * 2


def test_redirect_to_cdn_omits_token(add_origin):
    add_origin("files.slack.com", create_redirect("https://a.slack-edge.com/z?signature=1"))
    cdn = add_origin("a.slack-edge.com", FILE_RESPONSE)
    assert download_file() == b"REPORT z."
    assert list_authorization_headers(cdn) == [None]


@pytest.mark.parametrize(
    "location",
    [
        "https://other.test/z",
        "//other.test/z",
        "https://files.slack.com.other.test/z",
        "https://files.slack.com@other.test/z",
        "https://a.slack-edge.com.other.test/z",
        "https://files-origin.slack.com:8443/z",
        "http://files-origin.slack.com/z",
    ],
)
def test_redirect_to_other_origin_is_refused(add_origin, proxy, location, caplog):
    add_origin("files.slack.com", create_redirect(location))
    with pytest.raises(InputError, match="could not download"):
        download_file()
    assert proxy.tunneled_hosts == ["files.slack.com"]
    assert "Refused a file download's redirect" in caplog.text


def test_redirect_loop_raises_input_error(add_origin):
    add_origin("files.slack.com", create_redirect("/z.abap"))
    with pytest.raises(InputError, match="could not download"):
        download_file()


def test_file_download_is_retried(add_origin, monkeypatch):
    monkeypatch.setattr(files, "sleep", lambda seconds: None)
    add_origin("files.slack.com", (502, {}, b""), (504, {}, b""), FILE_RESPONSE)
    assert download_file() == b"REPORT z."


def test_file_download_failure_is_logged_with_its_cause(add_origin, expected_failure, caplog):
    origin = add_origin("files.slack.com", FILE_RESPONSE)
    with pytest.raises(InputError, match="could not download"):
        download_file()
    assert re.search(expected_failure, caplog.text)
    assert origin.requests == []
