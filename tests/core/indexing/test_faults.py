import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from s4lens import Assistant
from s4lens.extraction.extractor import Extractor
from tests.core.indexing import fault_scenarios
from tests.core.indexing.fault_scenarios import ingest_documents, write_documents
from tests.core.indexing.helpers import (
    PRICING_MARKDOWN,
    STOCK_MARKDOWN,
    assert_database_integrity,
    dump_database,
    format_jsonl_records,
    generate_text,
    get_report_counts,
    query_database,
    write_file,
)

REPOSITORY_ROOT = Path(__file__).parents[3]
SINGLE_THREAD_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and RLIMIT_FSIZE")


def run_scenario(name):
    environment = {**os.environ, **SINGLE_THREAD_ENVIRONMENT, "PYTHONPATH": str(REPOSITORY_ROOT)}
    command = [sys.executable, "-m", fault_scenarios.__name__, name]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@linux_only
def test_killed_ingests_leave_only_complete_documents():
    # A model download starts threads, so the scenario must find the models in the cache.
    write_documents(8)
    ingest_documents("expected.db")
    run_scenario("kill_ingests")
    write_documents(8)
    ingest_documents("graph.db")
    assert dump_database("graph.db") == dump_database("expected.db")


@linux_only
def test_full_disk_preserves_stored_documents():
    write_documents(2)
    ingest_documents("graph.db")
    write_documents(20)
    run_scenario("exceed_file_size_limit")
    assert_database_integrity("graph.db")
    report = ingest_documents("graph.db")
    assert report.unchanged > 2 and report.added + report.unchanged == 20


def test_ingest_resumes_within_file_after_keyboard_interrupt(assistant):
    def raise_interrupt(step, processed_bytes, total_bytes):
        if processed_bytes > total_bytes / 2:
            raise KeyboardInterrupt

    write_file(
        "notes.jsonl",
        format_jsonl_records(**{f"r{index}": generate_text(index) for index in range(6)}),
    )
    with pytest.raises(KeyboardInterrupt):
        assistant.ingest("notes.jsonl", progress=raise_interrupt)
    assert_database_integrity("graph.db")
    report = assistant.ingest("notes.jsonl")
    assert report.unchanged > 0 < report.added == 6 - report.unchanged


def test_concurrent_ingests_are_serialized():
    write_documents(6)
    with ThreadPoolExecutor(2) as executor:
        reports = list(executor.map(ingest_documents, ["graph.db"] * 2))
    assert sorted(map(get_report_counts, reports)) == [(0, 0, 6, 0), (6, 0, 0, 0)]
    assert_database_integrity("graph.db")


def test_reader_sees_previous_version_until_commit(assistant):
    assistant.ingest(write_file("pricing.md", PRICING_MARKDOWN))
    reader, observed_successors = Assistant(db="graph.db", builtin=False), []

    def record_successors(*_):
        observed_successors.append(reader.explain("ZOLD_PRICE").verdict.successors)

    assistant.ingest(
        write_file("pricing.md", PRICING_MARKDOWN.replace("ZNEW", "ZNEXT")),
        progress=record_successors,
    )
    assert observed_successors[:2] == [("ZNEW_PRICE",)] * 2 and observed_successors[-1] == (
        "ZNEXT_PRICE",
    )


def test_section_error_fails_only_its_document(assistant, monkeypatch):
    def extract_or_fail(self, sections, original_extract=Extractor.extract_triples):
        if any("poison" in segmented.section.text for segmented in sections):
            raise IndexError("simulated bug")
        return original_extract(self, sections)

    monkeypatch.setattr(Extractor, "extract_triples", extract_or_fail)
    assistant.ingest(write_file("docs/b.md", PRICING_MARKDOWN))
    write_file("docs/a.md", STOCK_MARKDOWN)
    write_file("docs/b.md", "# 1.1 One\n\nFine.\n\n# 1.2 Two\n\npoison\n\n# 1.3 Three\n\nFine.\n")
    write_file("docs/c.md", STOCK_MARKDOWN)
    report = assistant.ingest("docs")
    assert report.added == 2
    assert [failure.path for failure in report.failed if "1.2 Two" in failure.reason] == [
        "docs/b.md"
    ]
    texts = [text for (text,) in query_database("graph.db", "SELECT text FROM chunks ORDER BY id")]
    assert "ZOLD_PRICE" in texts[0] and texts[1] == texts[2]


@pytest.mark.skipif(sys.platform != "linux", reason="needs pipes and any bytes in names")
def test_ingest_handles_special_files_and_undecodable_names(assistant):
    write_file(os.fsdecode(b"docs/caf\xe9.md"), STOCK_MARKDOWN)
    write_file("docs/~$lock.docx", "x")
    write_file("docs/package.json", '{"name": "not a catalogue"}')
    write_file("docs/old.doc", "x")
    os.mkfifo("docs/pipe.md")
    os.symlink("nowhere", "docs/broken.md")
    os.symlink(".", "docs/loop")
    report = assistant.ingest("docs")
    assert report.added == 1 and ".doc" in report.warnings[0]
    assert [failure.path for failure in report.failed] == ["docs/broken.md", "docs/pipe.md"]
    assert get_report_counts(assistant.ingest("docs", prune=True)) == (0, 0, 1, 0)
    assert "not a catalog" in assistant.ingest("docs/package.json").failed[0].reason
