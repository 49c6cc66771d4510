"""Model downloads from mirrors, through an intercepting proxy."""

import hashlib
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from s4lens.errors import ModelError
from s4lens.models import conda
from s4lens.models.downloads import MINILM, SPACY, SPACY_ARCHIVE
from s4lens.settings import Settings
from tests.network.servers import OriginServer, TlsTerminator, create_server_context

CHANNEL_URL = "https://alice:secret@mirror.test/conda-forge"
FETCH_MINILM_SCRIPT = """
from s4lens.models.downloads import MINILM
from s4lens.settings import Settings
MINILM.fetch(Settings.load(models_dir="models"))
"""


class HubMirror(OriginServer):
    def __init__(self, model_directory):
        super().__init__([])
        self.model_directory = model_directory

    def get_response(self, path):
        if not (match := re.fullmatch(r"/Xenova/[^/]+/resolve/(\w+)/(.+)", path)):
            return 404, {}, b""
        content = (self.model_directory / match[2]).read_bytes()
        return 200, {"X-Repo-Commit": match[1], "ETag": hashlib.sha1(content).hexdigest()}, content


@pytest.fixture(scope="module")
def minilm_directory():
    return MINILM.fetch(Settings.load())


@pytest.fixture
def hub_mirror(minilm_directory, proxy, start_server):
    server = start_server(HubMirror(minilm_directory))
    proxy.routes["hub.test"] = server.port
    return server


def run_python(source, **variables):
    """Run `source` in a subprocess with the test hub and the extra environment `variables`.

    Return the completed process. huggingface_hub reads its variables on import, so this cannot run
    in the test process.
    """
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": "https://hub.test", "HF_HOME": str(Path("hub").absolute())}
    return subprocess.run(
        [sys.executable, "-c", source], env=environment | variables, capture_output=True, text=True
    )


def test_minilm_is_downloaded_through_proxy(hub_mirror, proxy):
    result = run_python(FETCH_MINILM_SCRIPT)
    assert MINILM.is_downloaded(Settings.load(models_dir="models")), result.stderr
    assert set(proxy.tunneled_hosts) == {"hub.test"}


def test_minilm_is_downloaded_directly_with_huge_timeouts(
    hub_mirror, proxy, authority, start_server
):
    context = create_server_context(authority, "localhost")
    server = start_server(TlsTerminator(context, hub_mirror.port))
    result = run_python(
        FETCH_MINILM_SCRIPT,
        HF_ENDPOINT=f"https://localhost:{server.port}",
        NO_PROXY="localhost",
        HF_HUB_ETAG_TIMEOUT="1500000000",
        HF_HUB_DOWNLOAD_TIMEOUT="1500000000000",
    )
    assert MINILM.is_downloaded(Settings.load(models_dir="models")), result.stderr
    assert proxy.tunneled_hosts == []


def test_minilm_failure_names_its_cause(hub_mirror, expected_failure):
    assert re.search(f"ModelError: .*({expected_failure})", run_python(FETCH_MINILM_SCRIPT).stderr)
    assert hub_mirror.requests == []


def test_offline_mode_sends_no_request(hub_mirror, proxy):
    assert "ModelError" in run_python(FETCH_MINILM_SCRIPT, HF_HUB_OFFLINE="1").stderr
    assert proxy.tunneled_hosts == []


@pytest.mark.sentence_transformers
def test_sentence_transformers_uses_proxy_and_bounded_timeouts(hub_mirror):
    source = (
        "from s4lens.models.transformer import load_cross_encoder\n"
        "from s4lens.settings import Settings\n"
        "load_cross_encoder('a/absent', Settings.load())"
    )
    result = run_python(source, HF_HUB_ETAG_TIMEOUT="1500000000000")
    assert "ModelError: Cannot load the model a/absent" in result.stderr
    assert any("a/absent" in path for path, _ in hub_mirror.requests)


def test_conda_package_is_downloaded_through_proxy_after_gateway_errors(
    add_origin, tmp_path, monkeypatch
):
    monkeypatch.setattr(conda, "_RETRY_DELAYS_SECONDS", (0, 0))
    Path("meta.json").write_text("{}")
    with tarfile.open("source.tar.bz2", "w:bz2") as archive:
        archive.add("meta.json", "site-packages/meta.json")
    content = Path("source.tar.bz2").read_bytes()
    mirror = add_origin("mirror.test", (502, {}, b""), (504, {}, b""), (200, {}, content))
    settings = Settings.load(conda_channel=CHANNEL_URL)

    checksum = hashlib.sha256(content).hexdigest()
    package_directory = conda.download_package("a-1-0.tar.bz2", checksum, tmp_path, settings)

    assert (package_directory / "site-packages" / "meta.json").read_text() == "{}"
    assert [path for path, _ in mirror.requests] == ["/conda-forge/noarch/a-1-0.tar.bz2"] * 3
    assert mirror.requests[0][1]["Authorization"] == "Basic YWxpY2U6c2VjcmV0"


@pytest.mark.parametrize(
    ("status", "expected_message"), [(200, "checksum"), (404, "404 Not Found")]
)
def test_bad_mirror_response_is_reported_without_credentials(add_origin, status, expected_message):
    mirror = add_origin("mirror.test", (status, {}, b"<html>Sign in</html>"))
    settings = Settings.load(conda_channel=CHANNEL_URL, models_dir="models")
    with pytest.raises(ModelError, match=expected_message) as exc_info:
        SPACY.fetch(settings)
    assert "secret" not in str(exc_info.value)
    assert [path for path, _ in mirror.requests] == [f"/conda-forge/noarch/{SPACY_ARCHIVE}"]
    assert not SPACY.get_directory(settings).exists()


def test_conda_failure_names_its_cause(add_origin, expected_failure):
    mirror = add_origin("mirror.test", (404, {}, b""))
    with pytest.raises(ModelError, match=expected_failure):
        SPACY.fetch(Settings.load(conda_channel=CHANNEL_URL, models_dir="models"))
    assert mirror.requests == []


def test_mirror_in_system_proxy_exceptions_is_reached_directly(
    proxy, authority, start_server, monkeypatch
):
    # On Windows and macOS, proxy_bypass reads the system's settings.
    monkeypatch.setattr("urllib.request.proxy_bypass", lambda host: host.startswith("localhost"))
    mirror = start_server(OriginServer([(404, {}, b"")]))
    server = start_server(TlsTerminator(create_server_context(authority, "localhost"), mirror.port))
    channel_url = f"https://localhost:{server.port}/conda-forge"
    with pytest.raises(ModelError, match="404"):
        SPACY.fetch(Settings.load(conda_channel=channel_url, models_dir="models"))
    assert (len(mirror.requests), proxy.tunneled_hosts) == (1, [])
