"""A graph, conversation store and baseline written by commit 30b70d3 load without data loss.

The files in `format_1/` are never regenerated. `state/` was that project's `.s4lens/` directory.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from s4lens import Assistant
from s4lens.domain.ingestion import GraphSize

FIXTURE_DIRECTORY = Path(__file__).parent / "format_1"
STORED_SOURCES = [
    "documents/cutover-plan.md",
    "documents/pricing-concept.md",
    "documents/retired-objects.csv",
]
# Longer than the age of the fixture will ever be, so that no stored question has expired.
RETENTION_DAYS = 36_500


@pytest.fixture
def assistant(tmp_path):
    shutil.copytree(FIXTURE_DIRECTORY, tmp_path, dirs_exist_ok=True)
    (tmp_path / "state").rename(tmp_path / ".s4lens")
    return Assistant(slack_retention_days=RETENTION_DAYS)


def list_custom_verdicts(assistant):
    return {
        verdict.name: (verdict.status, verdict.successors)
        for verdict in assistant.list_affected_verdicts()
        if verdict.origin != "builtin"
    }


def test_graph_has_all_stored_rows(assistant):
    assert [source.source for source in assistant.list_sources()] == STORED_SOURCES
    assert assistant.get_graph_size() == GraphSize(
        documents=3, chunks=4, entities=30, relations=16, mentions=34, facts=9
    )


def test_graph_returns_stored_verdicts_and_evidence(assistant):
    assert list_custom_verdicts(assistant) == {
        "ZMM_STOCK_LIST_V1": ("deprecated", ()),
        "ZSD_OPEN_ORDERS_OLD": ("deprecated", ()),
        "ZSD_STATUS": ("removed", ("VBAK",)),
        "ZVA05": ("deprecated", ("VA05",)),
        "Z_OLD_PRICE": ("removed", ("ZCL_PRICING",)),
    }
    (evidence,) = assistant.explain("Z_OLD_PRICE").verdict.evidence
    assert "Z_OLD_PRICE is obsolete, call ZCL_PRICING instead" in evidence.quote


@pytest.mark.parametrize("mode", ["graph", "paper", "dense", "keyword", "ppr"])
def test_stored_indexes_are_searchable(assistant, mode):
    result = assistant.search("When do transports into production stop?", mode=mode)
    assert any("ten days before go-live" in passage.text for passage in result.passages)


def test_ingest_keeps_stored_documents(assistant, tmp_path):
    verdicts_before = list_custom_verdicts(assistant)
    (tmp_path / "more.csv").write_text("object,status\nZ_MORE,removed\n")
    report = assistant.ingest("more.csv")
    assert (report.added, report.removed, report.failed) == (1, 0, ())
    assert list_custom_verdicts(assistant) == {**verdicts_before, "Z_MORE": ("removed", ())}
    with closing(sqlite3.connect(assistant.settings.db)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_ingest_recognizes_stored_documents_in_moved_project(assistant):
    report = assistant.ingest("documents")
    assert (report.added, report.removed, report.failed) == (0, 0, ())
    assert [source.source for source in assistant.list_sources()] == STORED_SOURCES


def test_baseline_accepts_stored_findings(assistant):
    unfiltered_review = assistant.check("src", baseline=False)
    assert [finding.object for finding in unfiltered_review.findings] == [
        "VBUP",
        "KONV",
        "Z_OLD_PRICE",
    ]
    review = assistant.check("src")
    assert (len(review.findings), review.accepted) == (0, 3)


def test_conversation_store_has_stored_threads_and_votes(assistant):
    conversations = assistant.conversations
    assert {
        (gap.question, gap.follows, gap.declined, gap.not_helpful, gap.helpful)
        for gap in conversations.list_gaps()
    } == {
        ("Wer pflegt die Preisfindung für Österreich?", None, 1, 0, 0),
        ("And for writing?", "What replaces KONV?", 0, 1, 1),
    }
    exchange = conversations.record_question("C1:1.0", "And in CDS?")
    assert exchange.history[-2:] == ("What replaces KONV?", "And for writing?")
    assert not conversations.claim_event("Ev0001")
