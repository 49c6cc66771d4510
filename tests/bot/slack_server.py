"""A fake Slack server on the loopback interface: Web API, file host and Socket Mode."""

import json
import socket
import threading
import time
import urllib.request
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

from slack_sdk.signature import SignatureVerifier
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from s4lens_bot.manifest import SCOPES
from tests.bot import payloads
from tests.bot.slack_limits import get_message_error, get_view_error, iter_json_objects

BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-loopback", "xapp-loopback", "loopback-secret"
TIMEOUT_SECONDS = 60  # only a failing test reaches it
USERS_PER_PAGE = 20
_BUTTON_TYPES = ("button", "feedback_buttons")
_REQUIRED_SCOPES = {
    "users.info": "users:read",
    "users.list": "users:read",
    "conversations.members": "channels:read",
}


@dataclass
class PostedMessage:
    """A message or view that the bot posted. `method` is the API method or "response_url"."""

    method: str
    fields: dict
    channel: str | None
    thread: str | None
    ts: str = field(default_factory=payloads.generate_timestamp)
    posted_at: float = field(default_factory=time.perf_counter)

    @property
    def is_ephemeral(self):
        return (
            self.method == "chat.postEphemeral" or self.fields.get("response_type") == "ephemeral"
        )

    @property
    def visible_text(self):
        lines = (
            [
                element["text"]
                for element in iter_json_objects(block)
                if isinstance(element.get("text"), str)
            ]
            for block in self.blocks
        )
        return "\n".join(map("".join, lines))

    @property
    def blocks(self):
        return self.fields.get("view", self.fields)["blocks"]

    @property
    def buttons(self):
        return [
            element
            for element in iter_json_objects(self.blocks)
            if element.get("type") in _BUTTON_TYPES
        ]


@dataclass
class PayloadDelivery:
    payload: dict
    sent_at: float = field(default_factory=time.perf_counter)
    acknowledged_at: float | None = None


class FakeSlackServer:
    def __init__(self):
        self.messages: list[PostedMessage] = []
        self.rejection_codes: list[str] = []  # Slack's error codes
        self.deliveries: dict[str, PayloadDelivery] = {}
        self.files = {}  # by ID: the metadata, and the download's (status, headers, body)
        self.downloads = []  # the path and Authorization header of each request
        self.scopes = SCOPES
        self.enterprise_id = None  # set for Enterprise Grid
        self.users = {}  # by ID: fields that differ from those of a member of the workspace
        self.channel_members = {}  # by channel ID: user IDs
        self.errors = {}  # by method: the error code that it returns
        self.calls = []  # the method and fields of each authenticated Web API call
        self.request_url = None  # set for a bot that serves HTTP
        self.connection_count = 0
        self.before_call = lambda method, fields: None  # may block or return Retry-After seconds
        self._response_counts = Counter()
        self._socket = None
        self._condition = threading.Condition()
        self._http_server = _SlackHttpServer(("127.0.0.1", 0), _SlackHttpHandler)
        self._http_server.slack = self
        self._websocket_server = serve(self._serve_socket, "127.0.0.1", 0)
        self.base_url = f"http://127.0.0.1:{self._http_server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http_server.serve_forever, args=[0.02], daemon=True).start()
        threading.Thread(target=self._websocket_server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http_server.shutdown()
        self._http_server.server_close()
        self._websocket_server.shutdown()

    def wait_until(self, condition):
        with self._condition:
            result = self._condition.wait_for(condition, TIMEOUT_SECONDS)
        assert result, f"The wait timed out. Rejection codes: {self.rejection_codes}"
        return result

    def send(self, payload):
        """Send `payload` to the bot, and return its `PayloadDelivery`.

        In Socket Mode, an unacknowledged payload is redelivered on reconnect, as in Slack.
        """
        envelope_id, delivery = uuid.uuid4().hex, PayloadDelivery(payload)
        with self._condition:
            self.deliveries[envelope_id] = delivery
        if self.request_url:
            post_signed_payload(self.request_url, payload)
            self._acknowledge(envelope_id)
        else:
            self._send_envelope(envelope_id)
        return delivery

    def create_response_url(self):
        return f"{self.base_url}/respond/{uuid.uuid4().hex}"

    def upload_file(self, name, data, download_response=None, **metadata):
        file_id = f"F{uuid.uuid4().hex}"
        url = f"{self.base_url}/files/{file_id}"
        file = {"id": file_id, "name": name, "size": len(data), "url_private_download": url}
        self.files[file_id] = (file | metadata, download_response or (200, {}, data))
        return file | metadata

    def drop_socket(self):
        """Close the WebSocket connection without a closing handshake."""
        self._socket.socket.shutdown(socket.SHUT_RDWR)

    def request_reconnect(self):
        self._socket.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))

    def _serve_socket(self, connection):
        with suppress(ConnectionClosed):
            connection.send(json.dumps({"type": "hello"}))
            with self._condition:
                self._socket = connection
                self.connection_count += 1
                pending_ids = [
                    delivery_id
                    for delivery_id, delivery in self.deliveries.items()
                    if not delivery.acknowledged_at
                ]
                self._condition.notify_all()
            for envelope_id in pending_ids:
                self._send_envelope(envelope_id)
            for frame in connection:
                self._acknowledge(json.loads(frame)["envelope_id"])

    def _send_envelope(self, envelope_id):
        payload = self.deliveries[envelope_id].payload
        envelope_type = {None: "slash_commands", "event_callback": "events_api"}.get(
            payload.get("type")
        )
        message = {
            "envelope_id": envelope_id,
            "type": envelope_type or "interactive",
            "payload": payload,
        }
        with suppress(ConnectionClosed):
            self._socket.send(json.dumps(message))

    def _acknowledge(self, envelope_id):
        with self._condition:
            delivery = self.deliveries[envelope_id]
            delivery.acknowledged_at = delivery.acknowledged_at or time.perf_counter()
            self._condition.notify_all()

    def handle_api_call(self, method, fields, token):
        if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
            return {"error": "invalid_auth"}
        self.calls.append((method, fields))
        if method in _REQUIRED_SCOPES and _REQUIRED_SCOPES[method] not in self.scopes:
            return {"error": "missing_scope"}
        if method in self.errors:
            return {"error": self.errors[method]}
        match method:
            case "auth.test":
                identity = {
                    "team_id": payloads.TEAM_ID,
                    "user_id": payloads.BOT_USER_ID,
                    "bot_id": "B0BOT",
                }
                return identity | (
                    {"enterprise_id": self.enterprise_id} if self.enterprise_id else {}
                )
            case "users.info":
                return {"user": self._build_user(fields["user"])}
            case "users.list":
                return _paginate_members([*map(self._build_user, self.users)], fields)
            case "conversations.members":
                default_members = [payloads.BOT_USER_ID, payloads.MEMBER_ID]
                members = self.channel_members.get(fields["channel"], default_members)
                return _paginate_members(members, fields)
            case "assistant.threads.setStatus":
                with self._condition:
                    self._condition.notify_all()
                return {}
            case "apps.connections.open":
                return {
                    "url": f"ws://127.0.0.1:{self._websocket_server.socket.getsockname()[1]}/link"
                }
            case "files.info":
                return {"file": self.files[fields["file"]][0]}
            case "views.publish":
                return self._record_message(
                    method, fields, fields["user_id"], get_view_error(fields["view"])
                )
            case "chat.postMessage" | "chat.postEphemeral":
                return self._record_message(
                    method, fields, fields["channel"], get_message_error(fields)
                )
        return {"error": "unknown_method"}

    def _build_user(self, user_id):
        return {"id": user_id, "team_id": payloads.TEAM_ID} | self.users.get(user_id, {})

    def handle_response_url(self, url, fields):
        self._response_counts[url] += 1
        error = "used_url" if self._response_counts[url] > 5 else get_message_error(fields)
        return self._record_message("response_url", fields, url, error)

    def _record_message(self, method, fields, channel, error):
        message = PostedMessage(method, fields, channel, fields.get("thread_ts"))
        with self._condition:
            self.rejection_codes.append(error) if error else self.messages.append(message)
            self._condition.notify_all()
        return {"error": error} if error else {"ts": message.ts, "channel": channel}


def _paginate_members(members, fields):
    start = int(fields.get("cursor") or 0)
    end = start + USERS_PER_PAGE
    next_cursor = str(end) if end < len(members) else ""
    return {"members": members[start:end], "response_metadata": {"next_cursor": next_cursor}}


def post_signed_payload(url, payload, secret=SIGNING_SECRET):
    if payload.get("type") in ("event_callback", "url_verification"):
        body, content_type = json.dumps(payload), "application/json"
    else:
        form = payload if "command" in payload else {"payload": json.dumps(payload)}
        body, content_type = urlencode(form), "application/x-www-form-urlencoded"
    timestamp = str(int(time.time()))
    signature = SignatureVerifier(secret).generate_signature(timestamp=timestamp, body=body)
    headers = {
        "Content-Type": content_type,
        "X-Slack-Request-Timestamp": timestamp,
        "X-Slack-Signature": signature,
    }
    request = urllib.request.Request(url, body.encode(), headers)
    with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
        return response.read().decode()


class _SlackHttpServer(ThreadingHTTPServer):
    request_queue_size = 256


class _SlackHttpHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        slack, name = self.server.slack, self.path.rpartition("/")[2]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        fields = json.loads(body) if body.startswith("{") else dict(parse_qsl(body))
        if (retry_after_seconds := slack.before_call(name, fields)) is not None:
            self._send_json(429, {"Retry-After": retry_after_seconds}, {"error": "ratelimited"})
        elif self.path.startswith("/respond/"):
            result = slack.handle_response_url(slack.base_url + self.path, fields)
            self._send_json(400 if "error" in result else 200, {}, result)
        else:
            token = self.headers.get("Authorization", "").removeprefix("Bearer ")
            headers = {"x-oauth-scopes": ",".join(slack.scopes)}
            self._send_json(200, headers, slack.handle_api_call(name, fields, token))

    def do_GET(self):
        slack = self.server.slack
        slack.downloads.append((self.path, self.headers.get("Authorization")))
        _, download_response = slack.files.get(self.path.rpartition("/")[2], (None, (404, {}, b"")))
        with suppress(ConnectionError):  # the bot disconnects if the file exceeds its limit
            self._send(*download_response)

    def _send_json(self, status, headers, result):
        body = json.dumps({"ok": "error" not in result} | result).encode()
        self._send(status, headers | {"Content-Type": "application/json"}, body)

    def _send(self, status, headers, body):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
