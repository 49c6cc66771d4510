import os
import socket
from contextlib import ExitStack

import pytest

from tests.network.servers import InterceptingProxy, OriginServer, create_lax_authority, run_server


@pytest.fixture(autouse=True)
def _isolate_network(monkeypatch):
    """Remove the developer's proxy variables, and resolve loopback host names only."""
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    original_getaddrinfo = socket.getaddrinfo

    def resolve_loopback(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost"):
            raise socket.gaierror(f"{host} is not a loopback host")
        return original_getaddrinfo("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)


@pytest.fixture(scope="session")
def authority():
    return create_lax_authority()


@pytest.fixture
def ca_bundle(authority, tmp_path):
    authority.cert_pem.write_to_path(path := tmp_path / "root.pem")
    return path


@pytest.fixture
def start_server():
    with ExitStack() as stack:
        yield lambda server: stack.enter_context(run_server(server))


@pytest.fixture
def proxy(authority, ca_bundle, start_server, monkeypatch):
    """Start an intercepting proxy, configured through HTTPS_PROXY and S4LENS_CA_BUNDLE."""
    server = start_server(InterceptingProxy(authority))
    monkeypatch.setenv("HTTPS_PROXY", server.url)
    monkeypatch.setenv("S4LENS_CA_BUNDLE", str(ca_bundle))
    return server


@pytest.fixture
def add_origin(proxy, start_server):
    """Return a function that starts a server of `responses` and routes `host` to it via `proxy`."""

    def add_origin(host, *responses):
        origin = start_server(OriginServer(responses))
        proxy.routes[host] = origin.port
        return origin

    return add_origin


@pytest.fixture(params=["unknown root", "wrong host name", "no proxy credentials"])
def expected_failure(request, proxy, monkeypatch):
    """Misconfigure the network in one way, and return a pattern of the expected message."""
    match request.param:
        case "unknown root":
            monkeypatch.delenv("S4LENS_CA_BUNDLE")
            return "TLS certificate verification failed: .* set S4LENS_CA_BUNDLE"
        case "wrong host name":
            proxy.certificate_name = "other.test"
            return "TLS certificate verification failed: .* Check the host name"
        case _:
            monkeypatch.setenv("HTTPS_PROXY", proxy.anonymous_url)
            return r"proxy requires authentication \(HTTP 407\)"
