"""Integration tests against a real LLM that is too small for answer quality assertions."""

from dataclasses import replace

import pytest

from s4lens import Assistant
from s4lens.models.llm import LanguageModel, Prompt, estimate_tokens
from s4lens.settings import Settings
from tests.core.llm.small_model import SmallModel


@pytest.fixture(scope="module")
def small_model():
    return SmallModel()


@pytest.fixture(autouse=True)
def _small_model_server(llm, small_model, monkeypatch):
    monkeypatch.setenv("S4LENS_LLM_TIMEOUT", "600")
    llm.set_responses(small_model.generate_events)


def test_real_model_streams_response():
    deltas = []
    examples = (({"country": "Italy"}, "It is Rome."), ({"country": "Spain"}, "It is Madrid."))
    prompt = Prompt("Name the capital.", {"country": "France"}, examples)
    response = LanguageModel(Settings.load()).complete(prompt, deltas.append)
    assert "Paris" in response.text and "".join(deltas).strip() == response.text
    assert response.completion_tokens == len(deltas)


def test_real_model_answer_passes_validation_or_falls_back(llm, small_model):
    drafts = []
    settings, question = Settings.load(llm_context_tokens=400), "What replaces KONV?"
    answer = Assistant(settings).ask(question, on_draft=drafts.append)
    fallback_answer = Assistant(replace(settings, llm_url=None)).ask(question)
    assert drafts and answer.citations and "PRCD_ELEMENTS" in answer.answer
    assert (replace(answer, notice=None) == fallback_answer) == (answer.notice is not None)
    prompt_text = llm.requests[0].body["messages"][-1]["content"]
    assert (
        0.8
        < estimate_tokens(prompt_text) / len(small_model.tokenizer.encode(prompt_text).ids)
        < 1.3
    )
