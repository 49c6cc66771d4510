"""The SSL context, proxy selection and their settings."""

import socket
import ssl
from pathlib import Path

import pytest

from s4lens.errors import SettingsError
from s4lens.indexing.doctor import run_diagnostics
from s4lens.network import (
    create_ssl_context,
    describe_certificate_failure,
    get_proxy_url,
    redact_credentials,
)
from s4lens.settings import Settings
from tests.network.servers import OriginServer, TlsTerminator, create_server_context


@pytest.fixture
def handshake(authority, start_server):
    context = create_server_context(authority, "server.test")
    server = start_server(TlsTerminator(context, start_server(OriginServer([])).port))

    def run_handshake(client_context, host_name="server.test"):
        with (
            socket.create_connection(("127.0.0.1", server.port)) as connection,
            client_context.wrap_socket(connection, server_hostname=host_name) as tls_connection,
        ):
            return tls_connection.getpeercert()["subjectAltName"][0][1]

    return run_handshake


@pytest.mark.parametrize("variable", ["S4LENS_CA_BUNDLE", "SSL_CERT_FILE"])
def test_root_that_strict_verification_rejects_is_trusted(
    handshake, ca_bundle, variable, monkeypatch
):
    with pytest.raises(ssl.SSLCertVerificationError, match="not marked critical"):
        handshake(ssl.create_default_context(cafile=ca_bundle))
    monkeypatch.setenv(variable, str(ca_bundle))
    assert handshake(create_ssl_context(Settings.load())) == "server.test"


def test_der_certificate_is_trusted(handshake, ca_bundle):
    Path("root.cer").write_bytes(ssl.PEM_cert_to_DER_cert(ca_bundle.read_text()))
    assert handshake(create_ssl_context(Settings.load(ca_bundle="root.cer"))) == "server.test"


def test_unknown_root_is_rejected(handshake):
    with pytest.raises(ssl.SSLCertVerificationError) as exc_info:
        handshake(create_ssl_context(Settings.load()))
    assert "set S4LENS_CA_BUNDLE" in describe_certificate_failure(exc_info.value)


def test_wrong_host_name_is_rejected(handshake, ca_bundle):
    with pytest.raises(ssl.SSLCertVerificationError) as exc_info:
        handshake(create_ssl_context(Settings.load(ca_bundle=ca_bundle)), "other.test")
    assert "other.test" in describe_certificate_failure(exc_info.value)


def test_cyclic_cause_chain_without_certificate_error_has_no_description():
    os_error, ssl_error = OSError("refused"), ssl.SSLEOFError()
    os_error.__cause__, ssl_error.__cause__ = ssl_error, os_error
    assert describe_certificate_failure(os_error) is None


@pytest.mark.parametrize("content", [None, b"", b"<html>Sign in</html>"])
def test_invalid_bundle_is_reported(content):
    if content is not None:
        Path("root.pem").write_bytes(content)
    with pytest.raises(SettingsError, match=r"S4LENS_CA_BUNDLE=.*root\.pem"):
        create_ssl_context(Settings.load(ca_bundle="root.pem"))


@pytest.mark.parametrize(
    ("name", "value"),
    [("ca_bundle", "root.pem"), ("conda_channel", "http://127.0.0.1:8080/conda-forge")],
)
def test_repository_file_cannot_set_trust_or_mirror(name, value):
    Path("s4lens.toml").write_text(f'{name} = "{value}"')
    settings = Settings.load()
    assert getattr(settings, name) == getattr(Settings(), name)
    assert f"Set S4LENS_{name.upper()}" in settings.warnings[0]


@pytest.mark.parametrize(
    ("url", "expected_proxy_url"),
    [
        ("https://external.test/a", "http://proxy.test:3128"),
        ("wss://external.test/a", "http://proxy.test:3128"),
        ("wss://host.corp.test:8443/a", None),
        ("ws://external.test/a", None),
    ],
)
def test_proxy_url_depends_on_scheme_and_no_proxy(url, expected_proxy_url, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", "localhost, .corp.test")
    assert get_proxy_url(url) == expected_proxy_url


def test_credentials_are_redacted():
    text = "404 for 'https://alice:p@ss@mirror.test/t/secret/conda-forge/a@b'"
    assert redact_credentials(text) == "404 for 'https://mirror.test/t/***/conda-forge/a@b'"


def test_doctor_reports_bundle_and_proxy_without_credentials(proxy):
    report = str(run_diagnostics(Settings.load(models_dir="models")))
    assert "root.pem are trusted" in report
    assert f"reached through {proxy.anonymous_url}." in report
    assert proxy.tunneled_hosts == []
