"""A test certificate authority and loopback servers: TLS terminator, proxy and origin."""

import base64
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import quote

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

PROXY_USER, PROXY_PASSWORD = "CORP\\alice", "p@ss:w/rd"
TLS_HANDSHAKE_RECORD = b"\x16"


def create_lax_authority():
    """Return a certificate authority whose Basic Constraints extension is not marked critical."""
    authority = trustme.CA()
    key_pem = authority.private_key_pem.bytes()
    key = serialization.load_pem_private_key(key_pem, None)
    original_certificate = x509.load_pem_x509_certificate(authority.cert_pem.bytes())
    builder = x509.CertificateBuilder(
        original_certificate.issuer,
        original_certificate.subject,
        key.public_key(),
        original_certificate.serial_number,
        original_certificate.not_valid_before_utc,
        original_certificate.not_valid_after_utc,
    )
    for extension in original_certificate.extensions:
        builder = builder.add_extension(extension.value, critical=False)
    certificate = builder.sign(key, hashes.SHA256())
    return trustme.CA.from_pem(certificate.public_bytes(serialization.Encoding.PEM), key_pem)


def create_server_context(authority, host_name):
    """Create a TLS server context with a certificate from `authority` for `host_name`."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(host_name).configure_cert(context)
    return context


@contextmanager
def run_server(server):
    server.daemon_threads, server.port = True, server.server_address[1]
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def forward_decrypted_traffic(connection, context, upstream_port):
    """Terminate TLS on `connection` with `context`; relay the plaintext to `upstream_port`."""
    with (
        suppress(OSError),
        context.wrap_socket(connection, server_side=True) as client,
        socket.create_connection(("127.0.0.1", upstream_port)) as upstream,
    ):
        while True:
            readable_sockets = (
                [client] if client.pending() else select.select([client, upstream], [], [])[0]
            )
            for source in readable_sockets:
                if not (data := source.recv(65536)):
                    return
                (upstream if source is client else client).sendall(data)


class TlsTerminator(ThreadingTCPServer):
    def __init__(self, context, upstream_port):
        class TlsForwardingHandler(BaseRequestHandler):
            def handle(self):
                forward_decrypted_traffic(self.request, context, upstream_port)

        super().__init__(("127.0.0.1", 0), TlsForwardingHandler)


class InterceptingProxy(ThreadingHTTPServer):
    """A TLS-intercepting CONNECT proxy that requires credentials and serves only `routes`."""

    def __init__(self, authority):
        super().__init__(("127.0.0.1", 0), _ProxyHandler)
        self.authority = authority
        self.routes = {}  # host name -> loopback port of a plaintext server
        self.certificate_name = None  # replaces the requested host name in certificates
        self.tunneled_hosts, self.plaintext_hosts = [], []
        self.anonymous_url = f"http://127.0.0.1:{self.server_port}"
        credentials = f"{quote(PROXY_USER, safe='')}:{quote(PROXY_PASSWORD, safe='')}"
        self.url = self.anonymous_url.replace("://", f"://{credentials}@")


class _SilentHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass


class _ProxyHandler(_SilentHandler):
    def do_CONNECT(self):
        proxy, host = self.server, self.path.rpartition(":")[0]
        credentials = base64.b64encode(f"{PROXY_USER}:{PROXY_PASSWORD}".encode()).decode()
        if self.headers["Proxy-Authorization"] != f"Basic {credentials}":
            return self.send_error(407)
        proxy.tunneled_hosts.append(host)
        if host not in proxy.routes:
            return self.send_error(403)
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        if self.connection.recv(1, socket.MSG_PEEK) != TLS_HANDSHAKE_RECORD:
            return proxy.plaintext_hosts.append(host)
        context = create_server_context(proxy.authority, proxy.certificate_name or host)
        return forward_decrypted_traffic(self.connection, context, proxy.routes[host])


class OriginServer(ThreadingHTTPServer):
    """An HTTP server that sends `responses` (status, headers, body) in order; the last repeats."""

    def __init__(self, responses):
        super().__init__(("127.0.0.1", 0), _OriginHandler)
        self.responses, self.requests = list(responses), []

    def get_response(self, path):
        return self.responses.pop(0) if len(self.responses) > 1 else self.responses[0]


class _OriginHandler(_SilentHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, self.headers))
        status, headers, body = self.server.get_response(self.path)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_POST = do_GET  # noqa: N815 (http.server dispatches on these names)
