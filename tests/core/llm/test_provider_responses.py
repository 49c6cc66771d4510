"""Tests of non-streaming responses, provider errors, timeouts and proxies in the LLM client."""

import json
from dataclasses import replace

import pytest

from s4lens.errors import ModelError
from s4lens.models.llm import MAX_BATCH_ATTEMPTS, LanguageModel, Prompt
from s4lens.models.llm_errors import InvalidResponseError
from s4lens.settings import Settings
from tests.core.llm.mock_server import (
    HttpErrorResponse,
    RawResponse,
    create_chunk,
    create_completion,
    start_chat_server,
)

PROMPT = Prompt("Greet.", {"name": "Ada"})


def create_model(**flags):
    return LanguageModel(Settings.load(**flags), max_attempts=MAX_BATCH_ATTEMPTS)


@pytest.mark.parametrize(
    "rejection",
    [
        HttpErrorResponse(
            400, "Verify your organization.", "unsupported_value", details={"param": "stream"}
        ),
        HttpErrorResponse(400, "Streaming is not supported."),
        HttpErrorResponse(422, "'stream' must be false"),
    ],
)
def test_rejected_stream_falls_back_to_non_streaming_request(llm, rejection):
    llm.set_responses(
        lambda request: rejection if "stream" in request.body else create_completion("Hi")
    )
    model, drafts = create_model(), []
    responses = [model.complete(PROMPT, drafts.append) for _ in range(2)]
    assert [(response.text, response.prompt_tokens) for response in responses] == [("Hi", 100)] * 2
    assert drafts == ["Hi", "Hi"] and len(llm.requests) == 3
    assert set(llm.requests[-1].body) == {"model", "messages", "temperature"}


def test_unrelated_error_does_not_disable_streaming(llm):
    llm.set_responses(HttpErrorResponse(400, "The upstream server failed."))
    model = create_model()
    with pytest.raises(ModelError, match="400"):
        model.complete(PROMPT)
    assert len(llm.requests) == 1
    llm.set_responses(lambda request: HttpErrorResponse(422, f"Invalid input: {request.body}"))
    with pytest.raises(ModelError, match="422"):
        model.complete(PROMPT)
    llm.set_responses("Hi")
    model.complete(PROMPT)
    assert {"stream", "stream_options", "temperature"} <= set(llm.requests[0].body)


@pytest.mark.parametrize(
    "response",
    [
        create_completion("Hi"),
        create_completion("Hi", finish_reason=None),
        replace(create_completion("Hi"), content_type="text/plain"),
        RawResponse(f"data: {json.dumps(create_chunk('Hi', 'stop'))}\n\n"),
    ],
)
def test_non_event_stream_response_is_parsed_without_retry(llm, response):
    llm.set_responses(response)
    assert create_model().complete(PROMPT).text == "Hi"
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    "response",
    [
        HttpErrorResponse(400, code="invalid_prompt"),
        HttpErrorResponse(400, "The temperature of the stream", "content_filter"),
        HttpErrorResponse(
            400, code="400", details={"innererror": {"code": "ResponsibleAIPolicyViolation"}}
        ),
        HttpErrorResponse(400, "Flagged as potentially violating our usage policy."),
        HttpErrorResponse(400, code="context_length_exceeded"),
        [{"error": {"code": "invalid_prompt"}}],
        RawResponse('{"error": {"code": "content_filter"}}'),
        create_completion(None, "content_filter"),
        create_completion("Hi", "length"),
    ],
)
def test_prompt_specific_failure_raises_invalid_response_error(llm, response):
    llm.set_responses(response)
    with pytest.raises(InvalidResponseError):
        create_model().complete(PROMPT)
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    ("response", "expected_message"),
    [
        (HttpErrorResponse(429, code="insufficient_quota"), "billing"),
        (
            HttpErrorResponse(
                429, code="credit_balance_exhausted", details={"type": "insufficient_quota"}
            ),
            "billing",
        ),
        (HttpErrorResponse(400, code="OperationNotSupported"), "llm_model supports this API"),
        (HttpErrorResponse(400, "The maximum context length is 2048."), "llm_context_tokens"),
        (HttpErrorResponse(403), "S4LENS_LLM_KEY has access to llm_model"),
        (HttpErrorResponse(404, code="DeploymentNotFound"), "deployment name in llm_url"),
        (HttpErrorResponse(404, code="404"), "api-version"),
        (HttpErrorResponse(407), "HTTPS_PROXY"),
        (RawResponse("<html>Sign in</html>", "text/html"), "HTML page. Check llm_url"),
    ],
)
def test_permanent_failure_includes_hint_and_is_not_retried(llm, response, expected_message):
    llm.set_responses(response)
    with pytest.raises(ModelError, match=expected_message) as exc_info:
        create_model().complete(PROMPT)
    assert type(exc_info.value) is ModelError and len(llm.requests) == 1


def test_unknown_judge_model_error_names_judge_model_setting(llm):
    llm.set_responses(HttpErrorResponse(404, code="model_not_found"))
    with pytest.raises(ModelError, match="Check judge_model"):
        LanguageModel(Settings.load(), "judge").complete(PROMPT)


def test_default_timeouts_allow_for_reasoning_models(llm):
    settings = replace(Settings.load(), llm_timeout=None)
    assert LanguageModel(settings).timeout_seconds == 120
    assert LanguageModel(settings, max_attempts=MAX_BATCH_ATTEMPTS).timeout_seconds == 300
    assert create_model(llm_timeout="30").timeout_seconds == 30


@pytest.mark.parametrize("timeout", ["1e12", "inf"])
def test_very_large_timeout_does_not_overflow(llm, timeout):
    llm.set_responses("Hi")
    assert create_model(llm_timeout=timeout).complete(PROMPT).text == "Hi"


def test_loopback_endpoint_bypasses_proxy(llm, monkeypatch):
    llm.set_responses("Hi")
    with start_chat_server() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        assert create_model().complete(PROMPT).text == "Hi"
        assert not proxy.requests
