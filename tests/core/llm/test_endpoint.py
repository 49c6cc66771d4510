import pytest

from s4lens.errors import ModelError, SettingsError
from s4lens.models.llm import LanguageModel, Prompt
from s4lens.settings import Settings
from tests.core.llm.mock_server import (
    HttpErrorResponse,
    create_chunk,
    iter_chunks,
    start_chat_server,
)

PROMPT = Prompt("Greet.", {"name": "Ada"})


def create_model(max_attempts=1, **flags):
    return LanguageModel(Settings.load(**flags), max_attempts=max_attempts)


def test_response_is_streamed_with_token_usage(llm):
    llm.set_responses("Hello there, Ada.")
    deltas = []
    response = create_model().complete(PROMPT, deltas.append)
    assert (response.text, response.prompt_tokens, response.completion_tokens) == (
        "Hello there, Ada.",
        100,
        10,
    )
    assert len(deltas) > 1 and "".join(deltas) == response.text
    assert llm.requests[0].data == {"name": "Ada"}


def test_missing_usage_is_estimated_and_think_block_is_removed(llm):
    llm.set_responses([create_chunk("<think>Hm.\nSo.</think>\n"), create_chunk("Hello.", "stop")])
    response = create_model().complete(PROMPT)
    assert response.text == "Hello." and response.prompt_tokens == PROMPT.token_count


@pytest.mark.parametrize("api_version", [None, "2024-10-21"])
def test_openai_environment_variables_are_ignored(llm, monkeypatch, api_version):
    llm.set_responses("Hello.")
    with start_chat_server() as other_server:
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "API_VERSION"):
            monkeypatch.setenv(f"OPENAI_{name}", "foreign")
        monkeypatch.setenv("AZURE_OPENAI_API_KEY", "foreign")
        monkeypatch.setenv("OPENAI_BASE_URL", other_server.url)
        headers = "X-Team: foreign\nauthorization: Bearer foreign\nApi-Key: foreign"
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", headers)
        create_model(llm_api_version=api_version, llm_key="ours").complete(PROMPT)
        monkeypatch.delenv("S4LENS_LLM_URL")
        with pytest.raises(SettingsError, match="S4LENS_LLM_URL"):
            create_model()
        assert not other_server.requests
    assert "foreign" not in repr(llm.requests) and "ours" in repr(llm.requests)


@pytest.mark.parametrize(
    "url_suffix", ["", "/openai/", "/openai/deployments/x/chat/completions?api-version=1"]
)
def test_azure_request_includes_deployment_version_and_key(llm, url_suffix):
    llm.set_responses("Hello.")
    url = llm.url.removesuffix("/v1") + url_suffix
    create_model(llm_url=url, llm_key="secret", llm_api_version="2024-10-21").complete(PROMPT)
    (request,) = llm.requests
    assert request.path == "/openai/deployments/writer/chat/completions?api-version=2024-10-21"
    assert request.headers["api-key"] == "secret" and "authorization" not in request.headers


def test_rejected_parameter_is_omitted_from_later_requests(llm):
    llm.set_responses(
        HttpErrorResponse(400, "'temperature' does not support 0"),
        HttpErrorResponse(422, "stream_options"),
        "Hi",
    )
    reasoning_model = create_model()
    assert [reasoning_model.complete(PROMPT).text for _ in range(2)] == ["Hi", "Hi"]
    assert len(llm.requests) == 4
    assert set(llm.requests[-1].body) == {"model", "messages", "stream"}


def test_transient_errors_are_retried(llm):
    llm.set_responses(HttpErrorResponse(429), HttpErrorResponse(503), "Hello.")
    assert create_model(max_attempts=3).complete(PROMPT).text == "Hello."
    llm.set_responses(HttpErrorResponse(429))
    with pytest.raises(ModelError, match="429"):
        create_model(max_attempts=3).complete(PROMPT)
    assert len(llm.requests) == 3


def test_invalid_key_is_not_retried_or_leaked(llm):
    llm.set_responses(HttpErrorResponse(401, "Incorrect key sk-123", "invalid_api_key"))
    with pytest.raises(ModelError, match=r"401 \(invalid_api_key\).*S4LENS_LLM_KEY") as exc_info:
        create_model(max_attempts=3, llm_key="sk-123").complete(PROMPT)
    assert len(llm.requests) == 1 and "sk-123" not in str(exc_info.value)


def test_redirect_is_not_followed(llm):
    with start_chat_server() as other_server:
        llm.set_responses(
            HttpErrorResponse(307, headers={"Location": f"{other_server.url}/chat/completions"})
        )
        with pytest.raises(ModelError, match="307"):
            create_model().complete(PROMPT)
        assert not other_server.requests


@pytest.mark.parametrize("event", [create_chunk("and "), b": waiting\n\n", b""])
def test_timeout_applies_to_entire_response(llm, event):
    def repeat_event(_):
        while not llm.shutdown_event.wait(0.02):
            yield event

    llm.set_responses(repeat_event)
    with pytest.raises(ModelError, match=r"within 0\.3 seconds"):
        create_model(llm_timeout="0.3").complete(PROMPT)


@pytest.mark.parametrize(
    ("events", "expected_message"),
    [
        (iter_chunks("Hello", finish_reason=None), "incomplete"),
        (iter_chunks("Hello", finish_reason="length"), "truncated"),
        (iter_chunks("Hello", finish_reason="content_filter"), "truncated"),
        ([create_chunk("Hello"), b'data: {"choi\n\n'], "incomplete"),
        ([create_chunk("Hello"), {"error": {"message": "overloaded"}}], "incomplete"),
        ([b"<html>Please sign in</html>\n\n"], "incomplete"),
        ([{"choices": 7}, create_chunk(finish_reason="stop")], "incomplete"),
        ([create_chunk({"a": 1}, "stop")], "incomplete"),
        ([create_chunk("and " * 3000)] * 5, "exceeded 40,000 characters"),
    ],
)
def test_malformed_response_raises_model_error(llm, events, expected_message):
    llm.set_responses(events)
    with pytest.raises(ModelError, match=expected_message):
        create_model().complete(PROMPT)


def test_closed_port_and_missing_model_raise_descriptive_errors(llm, monkeypatch):
    with start_chat_server() as stopped_server:
        pass
    with pytest.raises(ModelError, match="connection"):
        create_model(llm_url=stopped_server.url).complete(PROMPT)
    monkeypatch.delenv("S4LENS_LLM_MODEL")
    with pytest.raises(SettingsError, match="S4LENS_LLM_MODEL"):
        create_model()
