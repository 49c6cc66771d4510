"""Tests of the LLM and embedding clients with an intercepting proxy."""

import json

import pytest

from s4lens.errors import ModelError
from s4lens.models.embedder_factory import load_embedder
from s4lens.models.llm import LanguageModel, Prompt
from s4lens.settings import Settings
from tests.network.servers import OriginServer, TlsTerminator, create_server_context

COMPLETION_CHUNK = {
    "choices": [{"index": 0, "delta": {"content": "ACDOCA"}, "finish_reason": "stop"}]
}
CHAT_RESPONSE = (
    200,
    {"Content-Type": "text/event-stream"},
    f"data: {json.dumps(COMPLETION_CHUNK)}\n\ndata: [DONE]\n\n".encode(),
)
EMBEDDING_RESPONSE = (
    200,
    {"Content-Type": "application/json"},
    json.dumps({"data": [{"index": 0, "embedding": [0.0, 2.0]}]}).encode(),
)


def request_completion(url="https://llm.test/v1"):
    settings = Settings.load(llm_url=url, llm_model="model", llm_key="key")
    return LanguageModel(settings).complete(Prompt("Answer.", "Which table?")).text


def request_embedding(model):
    """Return the embedding matrix of a fixed text as nested lists.

    `model` must be unique per test, because embedders are cached by name and settings.
    """
    settings = Settings.load(embedding_url="https://llm.test/v1")
    return load_embedder(f"openai:{model}", settings).embed(["Text."]).tolist()


def test_llm_is_reached_through_proxy(add_origin):
    endpoint = add_origin("llm.test", CHAT_RESPONSE)
    assert request_completion() == "ACDOCA"
    [(_, headers)] = endpoint.requests
    assert "Proxy-Authorization" not in headers


def test_llm_in_no_proxy_is_reached_directly(proxy, authority, start_server, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "localhost")
    context = create_server_context(authority, "localhost")
    server = start_server(TlsTerminator(context, start_server(OriginServer([CHAT_RESPONSE])).port))
    assert request_completion(f"https://localhost:{server.port}/v1") == "ACDOCA"
    assert proxy.tunneled_hosts == []


def test_llm_failure_names_its_cause(add_origin, expected_failure):
    endpoint = add_origin("llm.test", CHAT_RESPONSE)
    with pytest.raises(ModelError, match=expected_failure):
        request_completion()
    assert endpoint.requests == []


def test_embedding_endpoint_is_reached_through_proxy(add_origin, request):
    add_origin("llm.test", EMBEDDING_RESPONSE)
    assert request_embedding(request.node.name) == [[0, 1]]


def test_embedding_failure_names_its_cause(add_origin, expected_failure, request):
    endpoint = add_origin("llm.test", EMBEDDING_RESPONSE)
    with pytest.raises(ModelError, match=expected_failure):
        request_embedding(request.node.name)
    assert endpoint.requests == []
