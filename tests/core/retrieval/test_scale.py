"""Tests of the code paths for large databases, with lowered size limits."""

import shutil
from pathlib import Path

import pytest

from s4lens import Assistant
from s4lens.domain.answers import Mode
from s4lens.retrieval.index import postings, vector_index
from tests.core.retrieval.corpus import ingest_paths, list_file_names, write_documents

QUESTION = "how long can the name of a warehouse wave be?"
INDEX_PATH = Path("graph.db-chunks.npz")


def run_dense_search(question=QUESTION, **options):
    return Assistant(db="graph.db", builtin=False).search(question, mode=Mode.DENSE, **options)


@pytest.fixture
def exact_result(database, monkeypatch):
    shutil.copy(database, "graph.db")
    result = run_dense_search(top=2)
    monkeypatch.setattr(vector_index, "MAX_EXACT_ROWS", 3)
    monkeypatch.setattr(vector_index, "_CANDIDATE_COUNT", 5)
    return result


def test_quantized_index_matches_exact_scan_and_is_saved_once(exact_result):
    assert not INDEX_PATH.exists()
    assert run_dense_search(top=2) == exact_result
    saved_mtime = INDEX_PATH.stat().st_mtime_ns
    assert run_dense_search(top=2) == exact_result
    assert INDEX_PATH.stat().st_mtime_ns == saved_mtime
    assert set(list_file_names(run_dense_search(sources=["labs"]).passages)) == {
        "quality.md",
        "samples.md",
    }


@pytest.mark.parametrize("corrupt_content", [b"", b"PK\x03\x04 cut short", b"text"])
def test_corrupt_index_is_rebuilt(exact_result, corrupt_content):
    INDEX_PATH.write_bytes(corrupt_content)
    assert run_dense_search(top=2) == exact_result
    assert INDEX_PATH.stat().st_size > 500


def test_index_reflects_added_and_removed_documents(exact_result, database):
    run_dense_search()
    write_documents(".", {"cat.md": "# Cat\n\nThe night porter feeds the office cat."})
    ingest_paths("graph.db", "cat.md").remove_documents(exact_result.passages[0].source)
    assert list_file_names(run_dense_search("who feeds the cat?", top=1).passages) == ["cat.md"]
    assert "warehouse.md" not in list_file_names(run_dense_search().passages)


def test_index_from_other_database_is_ignored(exact_result, database):
    run_dense_search()
    shutil.copy(database.with_name("supply.db"), "other.db")
    shutil.copy(INDEX_PATH, "other.db-chunks.npz")
    result = Assistant(db="other.db").search("who approves orders?", mode=Mode.DENSE, top=1)
    assert list_file_names(result.passages) == ["purchasing-policy.md"]


@pytest.mark.parametrize("mode", [Mode.GRAPH, Mode.KEYWORD])
def test_terms_above_occurrence_limit_still_return_results(sample_assistant, monkeypatch, mode):
    monkeypatch.setattr(postings, "MAX_OCCURRENCES", 2)
    assert (
        list_file_names(sample_assistant.search("warehouse waves", mode=mode).passages)[0]
        == "warehouse.md"
    )
    assert not sample_assistant.ask("warehouse waves").abstained
