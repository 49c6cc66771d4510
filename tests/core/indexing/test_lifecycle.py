import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from s4lens import Assistant
from s4lens.domain.verdicts import Status
from s4lens.errors import InputError
from tests.core.indexing.helpers import (
    CATALOG_CSV,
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


def list_source_names(assistant):
    return [document.source for document in assistant.list_sources()]


def generate_manual(*seeds):
    return "# Manual\n\n" + "".join(
        f"## {seed}.1 Part {seed}\n\n{generate_text(seed)}\n\n" for seed in seeds
    )


def test_ingest_updates_only_changed_files(assistant):
    write_file("docs/pricing.md", PRICING_MARKDOWN)
    write_file("docs/deep/stock.md", STOCK_MARKDOWN)
    assert get_report_counts(assistant.ingest("docs")) == (2, 0, 0, 0)
    revision = assistant.get_revision()
    assert get_report_counts(assistant.ingest("docs")) == (0, 0, 2, 0)
    assert assistant.get_revision() == revision

    write_file("docs/pricing.md", PRICING_MARKDOWN.replace("ZNEW_PRICE", "ZNEXT_PRICE"))
    assert get_report_counts(assistant.ingest("docs")) == (0, 1, 1, 0)
    assert assistant.explain("ZOLD_PRICE").verdict.successors == ("ZNEXT_PRICE",)
    assert list_source_names(assistant) == ["docs/deep/stock.md", "docs/pricing.md"]


def test_no_op_ingest_skips_slow_imports(assistant):
    assistant.ingest(write_file("pricing.md", PRICING_MARKDOWN))
    script = (
        "import sys, s4lens\n"
        "print(s4lens.Assistant(db='graph.db').ingest('pricing.md').unchanged)\n"
        "print({'numpy', 'spacy', 'sqlite_utils', 'docling', 'loky'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\nset()\n"


def test_unchanged_sections_of_changed_file_are_reused(assistant):
    assistant.ingest(write_file("manual.md", generate_manual(1, 2, 3)))
    sql = "SELECT id FROM chunks WHERE text LIKE '%ZTAB_3_0%'"
    original_chunk_ids = query_database("graph.db", sql)
    assistant.ingest(write_file("manual.md", generate_manual(4, 3, 1)))
    assert query_database("graph.db", sql) == original_chunk_ids != []
    assert query_database("graph.db", "SELECT 1 FROM entities WHERE name = 'ZTAB_2_0'") == []


_CONTENTS_BY_FILE_NAME = {
    "a.md": [PRICING_MARKDOWN, STOCK_MARKDOWN, generate_manual(1, 2), generate_manual(2, 2, 1)],
    "b/b.md": [PRICING_MARKDOWN, generate_manual(2)],
    "c.jsonl": [
        format_jsonl_records(x=generate_text(1), y=generate_text(2)),
        format_jsonl_records(y=generate_text(3)),
        format_jsonl_records(z="ZOLD_PRICE"),
    ],
    "d.csv": [CATALOG_CSV, "team,task\nSales,The planner reads ZTAB_1_0.\n"],
}
_STEP_STRATEGY = st.sampled_from(sorted(_CONTENTS_BY_FILE_NAME)).flatmap(
    lambda name: st.tuples(
        st.just(name), st.sampled_from([*_CONTENTS_BY_FILE_NAME[name], "prune", "remove"])
    )
)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(_STEP_STRATEGY, min_size=4, max_size=9))
def test_incremental_ingests_equal_full_rebuild(steps):
    root_directory = Path(tempfile.mkdtemp(dir="."))
    directory, assistant = (
        root_directory / "docs",
        Assistant(db=root_directory / "steps.db", workers=1),
    )
    assistant.ingest(write_file(directory / "always.md", STOCK_MARKDOWN))
    for name, action in steps:
        if action not in ("prune", "remove"):
            assert not assistant.ingest(write_file(directory / name, action)).failed
        elif (directory / name).exists():
            (directory / name).unlink()
            if action == "prune":
                assistant.ingest(directory, prune=True)
            else:
                assistant.remove_documents(str(directory / name))
    Assistant(db=root_directory / "fresh.db", workers=1).ingest(directory)
    assert dump_database(root_directory / "steps.db") == dump_database(root_directory / "fresh.db")
    assert_database_integrity(root_directory / "steps.db")


def test_removal_deletes_vector_of_catalog_only_entity(assistant):
    assistant.ingest(write_file("list.csv", CATALOG_CSV))
    catalog_only_dump = dump_database("graph.db")
    assistant.ingest(write_file("pricing.md", PRICING_MARKDOWN))
    assistant.remove_documents("pricing.md")
    assert dump_database("graph.db") == catalog_only_dump


def test_removal_deletes_verdict_and_all_rows(assistant):
    assistant.ingest(write_file("docs/pricing.md", PRICING_MARKDOWN))
    assert assistant.remove_documents("docs") == ["docs/pricing.md"]
    assert assistant.explain("ZOLD_PRICE").verdict.status is Status.UNKNOWN
    assert not any(dump_database("graph.db").values())


def test_removal_with_unknown_name_deletes_nothing(assistant, monkeypatch):
    assistant.ingest(write_file("pricing.md", PRICING_MARKDOWN))
    monkeypatch.chdir(write_file("elsewhere/other.md", STOCK_MARKDOWN).parent)
    for unknown_name in ("pricing", "", "pri%", "."):
        with pytest.raises(InputError):
            assistant.remove_documents("pricing.md", unknown_name)
    assert list_source_names(assistant) == ["pricing.md"]


def test_reingest_restores_removed_record(assistant):
    assistant.ingest(
        write_file("notes.jsonl", format_jsonl_records(x=generate_text(1), y=generate_text(2)))
    )
    assert assistant.remove_documents("x") == ["x"]
    assert get_report_counts(assistant.ingest("notes.jsonl")) == (1, 0, 1, 0)


def test_failed_update_keeps_previous_version(assistant):
    assistant.ingest(
        write_file("docs/pricing.md", PRICING_MARKDOWN),
        write_file("docs/n.jsonl", format_jsonl_records(x=generate_text(1))),
    )
    original_sources = assistant.list_sources()
    write_file("docs/pricing.md", "")
    write_file("docs/n.jsonl", '{"id": "x", "text": "cut off')
    for _ in range(2):
        report = assistant.ingest("docs", prune=True)
        assert {failure.path for failure in report.failed} == {"docs/pricing.md", "docs/n.jsonl"}
    assert assistant.list_sources() == original_sources


def test_prune_is_limited_to_existing_input_directories(assistant):
    for name in ("docs/a.md", "docs/.hidden/b.md", "docs2/c.md", "share/d.md"):
        assistant.ingest(write_file(name, STOCK_MARKDOWN))
    for name in ("docs/a.md", "docs2/c.md"):
        os.remove(name)
    shutil.rmtree("share")
    assert "--prune" in assistant.ingest("docs").warnings[-1]

    report = assistant.ingest("docs", "share", prune=True)
    assert (report.removed, [failure.path for failure in report.failed]) == (1, ["share"])
    assert list_source_names(assistant) == ["docs/.hidden/b.md", "docs2/c.md", "share/d.md"]


def test_equivalent_paths_resolve_to_one_file(assistant, monkeypatch):
    assistant.ingest(path := write_file("docs/pricing.md", PRICING_MARKDOWN))
    assert get_report_counts(assistant.ingest(path.absolute(), "docs", "docs/../docs")) == (
        0,
        0,
        1,
        0,
    )
    monkeypatch.chdir("docs")
    assert get_report_counts(assistant.ingest(write_file("pricing.md", STOCK_MARKDOWN))) == (
        0,
        1,
        0,
        0,
    )
    assert list_source_names(assistant) == ["docs/pricing.md"]
    assert assistant.remove_documents("pricing.md") == ["docs/pricing.md"]


def test_distinct_files_with_same_relative_path_are_both_stored(assistant, tmp_path, monkeypatch):
    for team, text in (("sales", PRICING_MARKDOWN), ("stores", STOCK_MARKDOWN)):
        monkeypatch.chdir(write_file(tmp_path / team / "notes.md", text).parent)
        assert assistant.ingest("notes.md").added == 1
    assert set(list_source_names(assistant)) == {"notes.md", Path("notes.md").resolve().as_posix()}


def test_records_in_different_files_can_share_id(assistant):
    assistant.ingest(
        write_file("a.jsonl", format_jsonl_records(x=generate_text(1))),
        write_file("b.jsonl", format_jsonl_records(x=generate_text(2))),
    )
    assert list_source_names(assistant) == ["x", "x"]
    with pytest.raises(InputError, match=r"a\.jsonl, .*b\.jsonl"):
        assistant.remove_documents("x")
    assert assistant.remove_documents("a.jsonl") == ["x"]


@pytest.mark.parametrize("transfer", [shutil.move, shutil.copytree])
def test_ingest_is_incremental_after_project_relocation(transfer, tmp_path, monkeypatch):
    for name in ("same", "changed", "gone"):
        write_file(f"old/docs/{name}.md", STOCK_MARKDOWN)
    monkeypatch.chdir("old")
    Assistant().ingest("docs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(transfer("old", "new"))
    write_file("docs/changed.md", PRICING_MARKDOWN)
    os.remove("docs/gone.md")
    assert get_report_counts(Assistant().ingest("docs", prune=True)) == (0, 1, 1, 1)
    assert list_source_names(Assistant()) == ["docs/changed.md", "docs/same.md"]


def test_database_copy_provides_citations_without_source_files(assistant):
    assistant.ingest(write_file("docs/stock.md", STOCK_MARKDOWN))
    assistant.get_revision()  # keeps a read connection open, like the language server
    assistant.ingest(
        write_file("docs/pricing.md", PRICING_MARKDOWN),
        write_file("docs/same.md", PRICING_MARKDOWN),
    )
    os.mkdir("elsewhere")
    copy_assistant = Assistant(db=shutil.copy("graph.db", "elsewhere"), builtin=False)
    shutil.rmtree("docs")
    cited_sources = [
        citation.source for citation in copy_assistant.ask("What replaces ZOLD_PRICE?").citations
    ]
    assert cited_sources[0] == "docs/pricing.md" and "docs/same.md" not in cited_sources


def test_vocabulary_change_triggers_reanalysis(assistant):
    assistant.ingest(write_file("pricing.md", PRICING_MARKDOWN))
    domainless_assistant = Assistant(db="graph.db", builtin=False, domain="none")
    assert get_report_counts(domainless_assistant.ingest("pricing.md")) == (0, 1, 0, 0)
    assert domainless_assistant.list_affected_verdicts() == []


def test_upload_is_replaced_by_name_and_never_pruned(assistant):
    assert assistant.ingest_bytes("pricing.md", STOCK_MARKDOWN.encode()).added == 1
    assert assistant.ingest_bytes("pricing.md", PRICING_MARKDOWN.encode()).updated == 1
    assert assistant.ingest_bytes("pricing.md", PRICING_MARKDOWN.encode()).unchanged == 1
    assert assistant.ingest_bytes("scan.tiff", b"II*").failed[0].path == "scan.tiff"
    assert assistant.ingest(".", prune=True).removed == 0
    assert assistant.remove_documents("pricing.md") == ["pricing.md"]


def test_upload_and_file_with_same_name_are_distinct(assistant):
    assistant.ingest(write_file("notes.md", STOCK_MARKDOWN))
    assistant.ingest_bytes("notes.md", PRICING_MARKDOWN.encode())
    with pytest.raises(InputError, match=r"upload:notes\.md"):
        assistant.remove_documents("notes.md")
    assistant.remove_documents("upload:notes.md")
    assert [document.title for document in assistant.list_sources()] == ["Stock"]


def test_catalog_ingest_loads_no_model():
    assistant = Assistant(db="graph.db", models_dir="models")
    assert assistant.ingest(write_file("list.csv", CATALOG_CSV)).added == 1
    assert assistant.explain("ZOLD_PRICE").verdict.successors == ("ZCAT_PRICE",)
    assert not os.path.exists("models")
