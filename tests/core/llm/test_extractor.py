import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s4lens import Assistant
from s4lens.errors import ModelError, SettingsError
from s4lens.extraction.llm_prompt import parse_claims
from tests.core.llm.mock_server import HttpErrorResponse, iter_chunks

SENTENCES = [
    "The night job feeds the report ZSTOCK_LIST.",
    "It does not read table ZBIN.",
    "Table ZBIN is obsolete.",
]
LLM_RESPONSE = """\
1 | Night Job | supplies data to | report ZSTOCK_LIST
2 | ZSTOCK_LIST | not consult | ZBIN
2 | ZSTOCK_LIST | consult | ZINVENTED
3 | night job | purge | ZBIN
9 | ZBIN | be | obsolete
Those are all."""


def ingest_document(name="stock.md", text=None, **flags):
    Path(name).write_text(text or " ".join(SENTENCES))
    flags = {"db": "graph.db", "extractor": "llm", "workers": 1, "builtin": False} | flags
    return Assistant(**flags).ingest(name)


def read_edges():
    with closing(sqlite3.connect("graph.db")) as connection:
        return set(
            connection.execute(
                "SELECT h.name, r.relation, t.name, r.negated,"
                " substr(c.text, r.start + 1, r.end - r.start) FROM relations r"
                " JOIN entities h ON h.id = r.head_id JOIN entities t ON t.id = r.tail_id"
                " JOIN chunks c ON c.id = r.chunk_id"
            )
        )


def test_only_triples_with_source_span_are_stored(llm):
    llm.set_responses(LLM_RESPONSE)
    assert ingest_document().added == 1
    assert read_edges() == {
        ("night job", "supplies data to", "ZSTOCK_LIST", 0, SENTENCES[0]),
        ("ZSTOCK_LIST", "consult", "ZBIN", 1, SENTENCES[1]),
    }
    assert Assistant(db="graph.db").explain("ZBIN").verdict.status.is_affected
    assert [message["role"] for message in llm.requests[0].body["messages"]].count("assistant") >= 2


def test_both_extractors_add_parser_triples_and_reuse_llm_cache(llm):
    llm.set_responses(LLM_RESPONSE)
    ingest_document()
    llm_edges = read_edges()
    assert ingest_document(extractor="both").updated == 1
    assert read_edges() > llm_edges and len(llm.requests) == 1
    cache_text = "".join(file.read_text() for file in Path("graph.db.llm-cache").iterdir())
    assert "consult" in cache_text and "ZBIN" not in cache_text
    ingest_document(llm_model="another")
    assert len(llm.requests) == 2


def test_interrupted_ingest_resumes_from_cache(llm):
    text = "\n\n".join(f"Bin {number} holds the spare parts of the pump." for number in range(60))
    llm.set_responses(
        lambda request: "NONE" if "Bin 0" in request.data["1"] else HttpErrorResponse(429)
    )
    with pytest.raises(ModelError, match="429"):
        ingest_document(text=text)
    llm.set_responses("NONE")
    assert ingest_document(text=text).added == 1
    assert ["Bin 0" in request.data["1"] for request in llm.requests] == [False]


@pytest.mark.parametrize(
    "response",
    [
        "I cannot help.",
        list(iter_chunks(LLM_RESPONSE, "length")),
        HttpErrorResponse(400, code="content_filter"),
    ],
)
def test_invalid_response_fails_document_and_is_not_cached(llm, response):
    llm.set_responses(response)
    assert "LLM" in ingest_document().failed[0].reason
    llm.set_responses(LLM_RESPONSE)
    assert ingest_document().added == 1 and read_edges()


@pytest.mark.parametrize("code", ["invalid_prompt", "content_filter", "context_length_exceeded"])
def test_rejected_prompt_fails_only_its_document(llm, code):
    Path("notes").mkdir()
    for name in ("pump", "poison", "valve"):
        Path("notes", f"{name}.md").write_text(f"The night job orders the {name} for the plant.")
    llm.set_responses(
        lambda request: (
            HttpErrorResponse(400, code=code) if "poison" in request.data["1"] else "NONE"
        )
    )
    report = Assistant(db="graph.db", extractor="llm", workers=1, builtin=False).ingest("notes")
    (failure,) = report.failed
    assert report.added == 2
    assert "poison.md" in repr(failure) and "llm_context_tokens" not in failure.reason


def test_schema_filters_llm_triples(llm):
    llm.set_responses(LLM_RESPONSE)
    Path("schema.toml").write_text('relations = ["consult"]')
    ingest_document(schema="schema.toml")
    assert [edge[1] for edge in read_edges()] == ["consult"]


def test_only_llm_extractor_requires_endpoint(llm, monkeypatch):
    assert ingest_document(extractor="parser").added == 1 and not llm.requests
    monkeypatch.delenv("S4LENS_LLM_URL")
    with pytest.raises(SettingsError, match="S4LENS_LLM_URL"):
        ingest_document()


PHRASES = st.sampled_from(["ZBIN", "job", "the", "obsolete.", "ZBI", "("]) | st.text(
    "ab .*", min_size=1
)


@given(st.integers(0, 4), PHRASES, PHRASES)
def test_claim_spans_match_head_and_tail(sentence_number, head, tail):
    for claim in parse_claims(f"{sentence_number} | {head} | use | {tail}", SENTENCES):
        assert SENTENCES[claim.head_sentence_index][slice(*claim.head_span)].lower() in head.lower()
        assert SENTENCES[sentence_number - 1][slice(*claim.tail_span)].lower() in tail.lower()
