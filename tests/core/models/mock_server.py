"""A mock OpenAI-compatible embeddings server on localhost that returns hashed word counts."""

import json
import re
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class _EmbeddingsHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((dict(self.headers), body))
        self.server.paths.append(self.path)
        rows = [
            {"index": i, "embedding": self._embed_text(text)}
            for i, text in enumerate(body["input"])
        ]
        status, payload = self.server.response_override or (200, {"data": rows[::-1]})
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(json.dumps(payload).encode())

    def _embed_text(self, text):
        vector = [0.01] * self.server.dimensions
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(word.encode()) % len(vector)] += 1
        return vector

    def log_message(self, *_):
        pass


@contextmanager
def start_embeddings_server():
    with HTTPServer(("127.0.0.1", 0), _EmbeddingsHandler) as server:
        server.requests, server.response_override, server.dimensions = [], None, 101
        server.paths = []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
