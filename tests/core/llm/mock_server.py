"""A mock OpenAI-compatible chat server on localhost with a configurable response queue."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class HttpErrorResponse:
    status: int
    message: str = "No."
    code: str | None = None
    headers: dict = field(default_factory=lambda: {"Retry-After": "0"})
    details: dict = field(default_factory=dict)


@dataclass
class RawResponse:
    body: str
    content_type: str = "application/json"


def create_completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return RawResponse(json.dumps({"choices": [choice], "usage": usage}))


@dataclass
class RecordedChatRequest:
    path: str
    headers: dict
    body: dict

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def data(self):
        return json.loads(self.body["messages"][-1]["content"])


def create_chunk(text=None, finish_reason=None):
    return {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": finish_reason}]}


def iter_chunks(text, finish_reason="stop"):
    yield {"choices": []}
    yield from map(create_chunk, re.findall(r"\s*\S{1,6}", text))
    if finish_reason:
        yield create_chunk(finish_reason=finish_reason)
        yield {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


class _ChatHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = RecordedChatRequest(
            self.path, {name.lower(): value for name, value in self.headers.items()}, body
        )
        self.server.requests.append(request)
        responses = self.server.responses
        next_response = responses.pop(0) if len(responses) > 1 else responses[0]
        response = next_response(request) if callable(next_response) else next_response
        with suppress(ConnectionError):
            if isinstance(response, HttpErrorResponse):
                self._send_headers(
                    response.status, {"Content-Type": "application/json", **response.headers}
                )
                error = {
                    "error": {
                        "message": response.message,
                        "code": response.code,
                        **response.details,
                    }
                }
                self.wfile.write(json.dumps(error).encode())
            elif isinstance(response, RawResponse):
                self._send_headers(200, {"Content-Type": response.content_type})
                self.wfile.write(response.body.encode())
            else:
                self._send_events(iter_chunks(response) if isinstance(response, str) else response)

    def _send_events(self, events):
        self._send_headers(200, {"Content-Type": "text/event-stream"})
        for event in events:
            is_raw = isinstance(event, bytes)
            self.wfile.write(event if is_raw else f"data: {json.dumps(event)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def _send_headers(self, status, headers):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


class _MockChatServer(ThreadingHTTPServer):
    def set_responses(self, *responses):
        """Replace the response queue with `responses`, and clear the recorded requests.

        Each is a string, an iterable of events, a response object, or a function of the request.
        The last response repeats.
        """
        self.responses, self.requests = list(responses), []


@contextmanager
def start_chat_server():
    with _MockChatServer(("127.0.0.1", 0), _ChatHandler) as server:
        server.set_responses(HttpErrorResponse(500))
        server.url, server.shutdown_event = (
            f"http://127.0.0.1:{server.server_port}/v1",
            threading.Event(),
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown_event.set()
            server.shutdown()
