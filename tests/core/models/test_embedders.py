import os
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from s4lens.errors import ModelError, SettingsError
from s4lens.models.downloads import MINILM
from s4lens.models.embedder_factory import DEFAULT_EMBEDDER, load_embedder
from s4lens.models.windows import split_into_windows
from s4lens.settings import Settings
from tests.core.models.mock_server import start_embeddings_server

PADDING_TEXT = "The planner checks the calendar of the plant each morning. " * 30


@pytest.fixture(scope="module")
def minilm():
    return load_embedder(DEFAULT_EMBEDDER, Settings.load())


@pytest.fixture
def endpoint():
    with start_embeddings_server() as server:
        yield server


def load_endpoint_embedder(endpoint, **overrides):
    return load_embedder("openai:words", Settings.load(embedding_url=endpoint.url, **overrides))


@pytest.mark.parametrize("method", ["embed", "embed_phrases"])
def test_embeddings_reflect_similarity_and_are_batch_independent(minilm, method):
    embed = getattr(minilm, method)
    vectors = embed(["supplier invoices", "vendor bill", "warehouse shelf", "", PADDING_TEXT * 9])
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.1
    assert np.array_equal(vectors[1], embed(["vendor bill"])[0])
    assert np.isfinite(vectors).all() and embed([]).shape == (0, 384)


def test_long_chunk_is_embedded_without_truncation(minilm):
    suffix = "Customs declarations for exports move to the global trade product. " * 3
    question_vector = minilm.embed(["where do export customs papers go?"])[0]
    suffixed_vectors, baseline_vectors = minilm.embed_chunks(
        [("Notes", PADDING_TEXT + suffix), ("Notes", PADDING_TEXT)]
    )
    assert (suffixed_vectors @ question_vector).max() > (
        baseline_vectors @ question_vector
    ).max() + 0.2


def test_onnx_runtime_telemetry_is_disabled(minilm):
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_corrupt_model_error_names_file():
    shutil.copytree(MINILM.fetch(Settings.load()), directory := f"models/{MINILM.name}")
    os.truncate(f"{directory}/tokenizer.json", 100)
    with pytest.raises(ModelError, match=r"tokenizer\.json does not match"):
        load_embedder(DEFAULT_EMBEDDER, Settings.load(models_dir="models"))


@given(
    st.lists(
        st.sampled_from(["Word", " ", ". ", "\n", "ZTAB_1", "表", "|", "x" * 50]), max_size=900
    )
)
def test_windows_partition_text(parts):
    segments = [
        window.removeprefix("Title") for window in split_into_windows("Title", "".join(parts))
    ]
    assert "".join("".join(segments).split()) == "".join("".join(parts).split())


def test_endpoint_requests_are_batched_and_use_only_configured_key(endpoint, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "another-tools")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Token: another-tools\nauthorization: another-tools"
    )
    embedder, texts = (
        load_endpoint_embedder(endpoint, embedding_key="ours"),
        [f"w{i}" for i in range(300)],
    )
    assert np.array_equal(embedder.embed(texts)[299], embedder.embed(texts[299:])[0])
    assert [len(body["input"]) for _, body in endpoint.requests] == [256, 44, 1]
    headers = str(endpoint.requests[0][0])
    assert "Bearer ours" in headers and "another-tools" not in headers


@pytest.mark.parametrize("payload", [[], {}, {"data": [{"index": 0}]}, {"data": ["text"]}])
def test_response_without_vectors_raises_model_error(endpoint, payload):
    endpoint.response_override = (200, payload)
    with pytest.raises(ModelError, match=endpoint.url):
        load_endpoint_embedder(endpoint).embed(["one", "two"])


def test_azure_target_uri_keeps_deployment_and_api_version(endpoint):
    path = "/openai/deployments/vectors/embeddings?api-version=2023-05-15"
    url = endpoint.url.removesuffix("/v1") + path
    settings = Settings.load(embedding_url=url, embedding_key="secret")
    assert load_embedder("openai:words", settings).embed(["one"]).shape == (1, 101)
    headers = {name.lower(): value for name, value in endpoint.requests[0][0].items()}
    assert endpoint.paths == [path]
    assert headers["api-key"] == "secret" and "authorization" not in headers


@pytest.mark.parametrize(
    ("status", "code", "request_count", "expected_message"),
    [
        (429, "insufficient_quota", 1, "billing"),
        (429, "rate_limit_exceeded", 5, "rate limit"),
        (503, None, 5, "HTTP 503"),
        (401, "invalid_api_key", 1, "S4LENS_EMBEDDING_KEY"),
        (404, None, 1, "openai:words and embedding_url"),
    ],
)
def test_endpoint_retries_only_transient_errors_and_hides_secrets(
    endpoint, status, code, request_count, expected_message
):
    endpoint.response_override = (status, {"error": {"message": "Key sk-123", "code": code}})
    settings = Settings.load(embedding_url=f"{endpoint.url}?token=sk-123", embedding_key="sk-123")
    with pytest.raises(ModelError, match=expected_message) as exc_info:
        load_embedder("openai:words", settings).embed(["one"])
    assert len(endpoint.requests) == request_count and "sk-123" not in str(exc_info.value)


@pytest.mark.parametrize("name", ["minilm", "openai:", "openai:needs-an-address"])
def test_unknown_or_unconfigured_embedder_raises_settings_error(name):
    with pytest.raises(SettingsError):
        load_embedder(name, Settings.load())


@pytest.mark.sentence_transformers
def test_sentence_transformers_vectors_match_default_embedder(minilm):
    name = "sentence-transformers:sentence-transformers/all-MiniLM-L6-v2"
    embedder, chunks = load_embedder(name, Settings.load()), [("Notes", PADDING_TEXT)]
    cosines = (embedder.embed_chunks(chunks)[0] * minilm.embed_chunks(chunks)[0]).sum(axis=1)
    assert cosines.min() > 0.97 and embedder.embed([]).shape == (0, 384)
