"""The Socket Mode and HTTP transports."""

import logging
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from slack_bolt import App
from slack_bolt.adapter.wsgi import SlackRequestHandler
from waitress import wasyncore
from waitress.server import create_server

from s4lens.errors import SettingsError
from s4lens_bot.manifest import EVENTS_PATH
from s4lens_bot.socket_mode import SocketModeClient
from s4lens_bot.workspace import APP_TOKEN_VARIABLE, verify_credential

if TYPE_CHECKING:
    from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

HEALTH_PATH = "/health"
_MAX_BODY_BYTES = 2_000_000
_POLL_TIMEOUT_SECONDS = 0.2

log = logging.getLogger(__name__)


def serve_socket_mode(app: App, app_token: str) -> None:
    """Verify `app_token`, then serve `app` in Socket Mode until interrupted.

    Raise `SettingsError` if Slack rejects the token or is unreachable during the verification.
    """
    response = verify_credential(
        APP_TOKEN_VARIABLE, lambda: app.client.apps_connections_open(app_token=app_token)
    )
    SocketModeClient(app, app_token).serve(response["url"])


def serve_http(app: App, host: str, port: int, stop_event: threading.Event) -> None:
    """Serve `app` and a health check over HTTP on `host` and `port` until `stop_event` is set.

    Raise `SettingsError` if the address cannot be bound.
    """
    socket_map: dict[int, Any] = {}
    try:
        server = create_server(
            _create_wsgi_app(app),
            map=socket_map,
            host=host,
            port=port,
            threads=8,
            max_request_body_size=_MAX_BODY_BYTES,
        )
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot listen on {host}, port {port}: {error}") from None
    log.info(
        "Listening on http://%s:%s%s", host, getattr(server, "effective_port", port), EVENTS_PATH
    )
    try:
        # `server.run` stops only on KeyboardInterrupt, which waitress's bare `except` clauses lose.
        while not stop_event.is_set():
            wasyncore.loop(_POLL_TIMEOUT_SECONDS, map=socket_map, count=1)
    finally:
        server.task_dispatcher.shutdown()
        server.close()


def _create_wsgi_app(app: App) -> WSGIApplication:
    event_handler = SlackRequestHandler(app, EVENTS_PATH)

    def route_request(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        status = "200 OK" if environ["PATH_INFO"] == HEALTH_PATH else "404 Not Found"
        if environ["PATH_INFO"] == EVENTS_PATH:
            try:
                return event_handler(environ, start_response)
            except ValueError, AttributeError:  # Bolt parses the body before the signature check
                status = "400 Bad Request"
        start_response(status, [("Content-Type", "text/plain")])
        return [status.encode()]

    return route_request
