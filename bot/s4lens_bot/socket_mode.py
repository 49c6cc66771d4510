"""A Socket Mode client with custom TLS trust, a connection timeout and reconnect back-off.

slack_sdk's client for websocket-client has none of the three. Its built-in client takes a minute
to detect a dropped connection, and busy-waits meanwhile.
"""

import json
import logging
import random
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from time import monotonic, sleep, time
from typing import Any, override
from urllib.parse import unquote, urlsplit

import websocket
from slack_bolt import App
from slack_bolt.adapter.socket_mode.internals import run_bolt_app, send_response
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.socket_mode.client import BaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from s4lens.network import describe_network_failure, get_proxy_url
from s4lens_bot.workspace import get_slack_error_code

CONNECT_TIMEOUT_SECONDS = 30
PING_INTERVAL_SECONDS = 10.0
IDLE_TIMEOUT_SECONDS = 40.0
MAX_RECONNECT_DELAY_SECONDS = 60
# A connection that lasts this long resets the back-off.
STABLE_CONNECTION_SECONDS = 30.0
_POLL_INTERVAL_SECONDS = 0.5
_WORKER_COUNT = 10
_CONNECTION_ERRORS = (OSError, ValueError, HTTPException, websocket.WebSocketException)

log = logging.getLogger(__name__)


class SocketModeClient(BaseSocketModeClient):
    """Dispatches the envelopes of one WebSocket connection at a time to a Bolt app."""

    def __init__(self, app: App, app_token: str) -> None:
        self.logger, self.web_client, self.app_token = app.logger, app.client, app_token
        self.message_workers = ThreadPoolExecutor(_WORKER_COUNT)
        self._app = app
        self._connection: _WebSocketConnection | None = None

    def serve(self, url: str | None = None) -> None:
        """Handle envelopes until interrupted, and reconnect with back-off after each disconnect.

        The first connection uses `url`, if given. Every other connection requests a new URL.
        """
        failure_count = 0
        try:
            while True:
                uptime = self._run_connection(url)
                url = None  # each URL is valid for one connection
                failure_count = 0 if uptime >= STABLE_CONNECTION_SECONDS else failure_count + 1
                sleep(compute_reconnect_delay(failure_count))
        finally:
            if self._connection:
                self._connection.stop_receiving()
            self.message_workers.shutdown()  # sends the pending acknowledgments
            if self._connection:
                self._connection.close()

    @override
    def send_message(self, message: str) -> None:
        if self._connection:
            self._connection.socket.send(message)

    def _run_connection(self, url: str | None) -> float:
        """Connect to `url` or a new URL, and block until the connection must be replaced.

        Return its uptime in seconds, or 0 if the connection attempt failed.
        """
        try:
            url = url or self.web_client.apps_connections_open(app_token=self.app_token)["url"]
            socket = websocket.create_connection(
                url,
                timeout=CONNECT_TIMEOUT_SECONDS,
                sslopt={"context": self.web_client.ssl},
                **_get_proxy_options(url),
            )
        except (*_CONNECTION_ERRORS, SlackClientError) as error:
            log.warning("Cannot connect to Slack: %s", _describe_error(error))
            return 0
        start_time = monotonic()
        # The previous connection stays open until the new one receives, so no envelope is lost.
        previous_connection, self._connection = (
            self._connection,
            _WebSocketConnection(socket, self._submit_request),
        )
        self._connection.start_receiving()
        log.info("Connected to Slack in Socket Mode")
        if previous_connection:
            previous_connection.close()
        # On Windows, Ctrl+C does not interrupt a wait that has no timeout.
        while not self._connection.expired_event.wait(_POLL_INTERVAL_SECONDS):
            pass
        return monotonic() - start_time

    def _submit_request(self, request: SocketModeRequest) -> None:
        self.message_workers.submit(self._handle_request, request)

    def _handle_request(self, request: SocketModeRequest) -> None:
        start_time = time()
        try:
            send_response(self, request, run_bolt_app(self._app, request), start_time)
        except Exception:
            log.exception("Cannot acknowledge a request from Slack")


class _WebSocketConnection:
    """A WebSocket and its receiving thread. `expired_event` is set when it must be replaced."""

    def __init__(
        self, socket: websocket.WebSocket, on_request: Callable[[SocketModeRequest], None]
    ) -> None:
        self.socket, self.expired_event = socket, threading.Event()
        self._on_request, self._stop_event = on_request, threading.Event()
        self._thread = threading.Thread(target=self._run_receive_loop, daemon=True)

    def start_receiving(self) -> None:
        self._thread.start()

    def stop_receiving(self) -> None:
        self._stop_event.set()
        if self._thread.is_alive():
            self._thread.join()

    def close(self) -> None:
        self.stop_receiving()
        self.socket.close()
        # close() leaks the file descriptor if Slack closed the connection first.
        self.socket.shutdown()  # type: ignore[no-untyped-call]

    def _run_receive_loop(self) -> None:
        try:
            self._receive_frames()
        except _CONNECTION_ERRORS as error:
            log.warning("The connection to Slack ended: %s", _describe_error(error))
        finally:
            self.expired_event.set()

    def _receive_frames(self) -> None:
        self.socket.settimeout(_POLL_INTERVAL_SECONDS)
        last_frame_time = last_ping_time = monotonic()
        while not self._stop_event.is_set():
            if monotonic() - last_frame_time > IDLE_TIMEOUT_SECONDS:
                raise TimeoutError(f"no frame received for {IDLE_TIMEOUT_SECONDS:g} seconds")
            if monotonic() - last_ping_time > PING_INTERVAL_SECONDS:
                self.socket.ping()
                last_ping_time = monotonic()
            try:
                opcode, data = self.socket.recv_data(control_frame=True)
            except websocket.WebSocketTimeoutException:
                continue
            last_frame_time = monotonic()
            if opcode == websocket.ABNF.OPCODE_CLOSE:
                return
            if opcode == websocket.ABNF.OPCODE_TEXT and data.startswith(b"{"):
                self._handle_message(json.loads(data))

    def _handle_message(self, message: dict[str, Any]) -> None:
        if message.get("type") == "disconnect":
            self.expired_event.set()
        elif request := SocketModeRequest.from_dict(message):
            self._on_request(request)


def compute_reconnect_delay(failure_count: int) -> float:
    """Return the exponential back-off in seconds after `failure_count` consecutive failures.

    The delay is 0 for a count of 0 or 1, then 1, 2, 4 and so on up to
    `MAX_RECONNECT_DELAY_SECONDS`, minus up to 25% jitter.
    """
    if failure_count <= 1:
        return 0
    delay = min(2.0 ** min(failure_count - 2, 16), MAX_RECONNECT_DELAY_SECONDS)
    return delay * random.uniform(0.75, 1)


def _get_proxy_options(url: str) -> dict[str, Any]:
    """Return the proxy options for `url`. websocket-client ignores the system proxy settings."""
    if not (proxy_url := get_proxy_url(url)):
        return {}
    proxy = urlsplit(proxy_url)
    return {
        "proxy_type": "http",
        "http_proxy_host": proxy.hostname,
        "http_proxy_port": proxy.port or 80,
        "http_proxy_auth": (unquote(proxy.username or ""), unquote(proxy.password or "")),
    }


def _describe_error(error: Exception) -> str:
    """Return the reason for `error` without the response's headers and body."""
    if isinstance(error, websocket.WebSocketBadStatusException):
        return f"the WebSocket upgrade returned HTTP {error.status_code}."
    if isinstance(error, SlackApiError):
        return f"apps.connections.open failed ({get_slack_error_code(error)})."
    return describe_network_failure(error)
