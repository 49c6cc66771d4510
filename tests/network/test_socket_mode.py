"""The Socket Mode connection: proxy, TLS, keep-alive and reconnect back-off."""

import json
import re
import threading
from contextlib import ExitStack, suppress

import pytest
from slack_bolt import App
from slack_bolt.authorization import AuthorizeResult
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from s4lens.network import create_ssl_context
from s4lens.settings import Settings
from s4lens_bot import socket_mode
from s4lens_bot.http_clients import SlackWebClient
from tests.network.servers import OriginServer, TlsTerminator, create_server_context

SOCKET_URL = "wss://socket.test/link?ticket=secret"
ENVELOPE = {
    "envelope_id": "E1",
    "type": "slash_commands",
    "payload": {"command": "/ping", "team_id": "T1", "user_id": "U1"},
}


@pytest.fixture
def start_websocket_server(proxy):
    with ExitStack() as stack:

        def start_websocket_server(handler):
            server = stack.enter_context(serve(handler, "127.0.0.1", 0))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            proxy.routes["socket.test"] = server.socket.getsockname()[1]

        yield start_websocket_server


@pytest.fixture
def run_client(start_server, monkeypatch):
    """Return a function that makes `attempt_count` connection attempts and returns the delays."""

    def run_client(attempt_count, url=SOCKET_URL, api_response=None):
        delays = []

        def record_delay(delay_seconds):
            delays.append(delay_seconds)
            if len(delays) == attempt_count:
                raise KeyboardInterrupt

        monkeypatch.setattr(socket_mode, "sleep", record_delay)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
        body = json.dumps(api_response or {"ok": True, "url": url}).encode()
        api_server = start_server(OriginServer([(200, {"Content-Type": "application/json"}, body)]))
        ssl_context = create_ssl_context(Settings.load())
        client = SlackWebClient(base_url=f"http://127.0.0.1:{api_server.port}/", ssl=ssl_context)
        identity = AuthorizeResult(enterprise_id=None, team_id="T1", bot_token="xoxb-loopback")
        app = App(client=client, authorize=lambda: identity, process_before_response=True)
        app.command("/ping")(lambda ack: ack("pong"))
        with pytest.raises(KeyboardInterrupt):
            socket_mode.SocketModeClient(app, "xapp-loopback").serve()
        assert len(api_server.requests) == attempt_count
        return delays

    return run_client


@pytest.mark.parametrize("use_proxy", [True, False])
def test_envelope_is_acknowledged_over_tls(
    start_websocket_server, run_client, proxy, authority, start_server, use_proxy
):
    def send_envelope(connection):
        connection.send(json.dumps(ENVELOPE))
        acknowledgements.append(json.loads(connection.recv(timeout=60)))

    acknowledgements = []
    start_websocket_server(send_envelope)
    context = create_server_context(authority, "localhost")
    server = start_server(TlsTerminator(context, proxy.routes["socket.test"]))
    run_client(1, SOCKET_URL if use_proxy else f"wss://localhost:{server.port}/link")
    assert acknowledgements == [{"envelope_id": "E1", "payload": {"text": "pong"}}]
    assert proxy.tunneled_hosts == (["socket.test"] if use_proxy else [])


def test_connection_failure_is_logged_with_its_cause(
    add_origin, run_client, expected_failure, caplog
):
    origin = add_origin("socket.test", (403, {}, b""))
    run_client(1)
    assert re.search(expected_failure, caplog.text)
    assert origin.requests == []


def test_refused_upgrade_backs_off_exponentially(add_origin, run_client, caplog):
    add_origin("socket.test", (403, {}, b"Blocked: ticket=secret"))
    for delay, max_delay in zip(run_client(9), [0, 1, 2, 4, 8, 16, 32, 60, 60], strict=True):
        assert 0.75 * max_delay <= delay <= max_delay
    assert "upgrade returned HTTP 403" in caplog.text and "secret" not in caplog.text


def test_api_error_backs_off(run_client, caplog):
    assert run_client(3, api_response={"ok": False, "error": "internal_error"})[-1] >= 1.5
    assert "apps.connections.open failed (internal_error)" in caplog.text


def test_delay_is_bounded_after_long_outage():
    assert 45 <= socket_mode.compute_reconnect_delay(100_000) <= 60


@pytest.mark.parametrize(("stable_seconds", "should_back_off"), [(float("inf"), True), (0, False)])
def test_only_stable_connection_resets_backoff(
    start_websocket_server, run_client, monkeypatch, stable_seconds, should_back_off
):
    monkeypatch.setattr(socket_mode, "STABLE_CONNECTION_SECONDS", stable_seconds)
    start_websocket_server(lambda connection: connection.close())
    assert (run_client(3)[-1] > 0) == should_back_off


def test_previous_connection_is_open_until_its_replacement_connects(
    start_websocket_server, run_client, proxy
):
    def request_refresh(connection):
        connection.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))
        with suppress(ConnectionClosed):
            connection.recv()
        tunnel_counts.append(len(proxy.tunneled_hosts))

    tunnel_counts = []
    start_websocket_server(request_refresh)
    run_client(2)
    assert tunnel_counts[0] == 2


def test_idle_connection_is_replaced(start_websocket_server, run_client, monkeypatch, caplog):
    monkeypatch.setattr(socket_mode, "IDLE_TIMEOUT_SECONDS", 0.01)
    start_websocket_server(list)
    run_client(2)
    assert caplog.text.count("no frame received") == 2
