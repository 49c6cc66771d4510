import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from s4lens import Assistant
from s4lens.cli.main import program
from s4lens.domain.verdicts import Edge
from tests.core.verdicts.helpers import ingest_catalog, store_facts, write_settings


def run_cli(*arguments):
    return CliRunner().invoke(program, arguments)


def test_json_output_has_documented_fields():
    output = json.loads(run_cli("explain", "konv", "--format", "json").stdout)
    assert (output["name"], output["kind"], output["status"]) == ("KONV", "table", "removed")
    assert (output["successors"][0], output["notes"][0]) == ("PRCD_ELEMENTS", "2220005")
    assert output["origin"] == "builtin"
    assert output["evidence"][0].keys() >= {"quote", "source", "title", "page"}
    assert output["evidence"][0]["title"].startswith("Built-in")


def test_unknown_name_reports_unknown_status_and_suggests_similar_name():
    result = run_cli("explain", "vbux")
    assert result.exit_code == 0
    assert "VBUX: unknown" in result.stdout
    assert "VBUK" in result.stdout
    assert "safe" not in result.stdout
    assert "removed" not in result.stdout


@pytest.mark.parametrize("raw_name", ["2220005", "0002220005", "SAP Note 2220005", "note2220005"])
def test_note_number_lists_related_objects(raw_name):
    assert "KONV" in [verdict.name for verdict in Assistant().explain(raw_name).related]


def test_obsolete_successor_traversal_terminates_on_cycle():
    ingest_catalog("object,status,successor\nZA,removed,ZB\nZB,removed,ZC\nZC,deprecated,ZA\n")
    assert [verdict.name for verdict in Assistant().explain("ZA").retired_successors] == [
        "ZB",
        "ZC",
    ]
    assert "ZB: removed; use ZC" in run_cli("explain", "za").stdout


def test_successor_has_incoming_edge():
    assert (
        Edge("KONV", "replaced by", "PRCD_ELEMENTS") in Assistant().explain("PRCD_ELEMENTS").edges
    )


def test_quotes_are_ranked_by_context_statement():
    declaration_sentence, write_sentence = (
        "ZOLD is still fine in a declaration.",
        "A write to ZOLD is simply lost.",
    )
    store_facts(
        "a.md",
        "ZOLD is gone.",
        "ZOLD",
        status="removed",
        extra_paragraphs=[f"{declaration_sentence} {write_sentence}"],
    )

    def get_quotes(statement):
        return [
            evidence.quote for evidence in Assistant().explain("ZOLD", context=statement).quotes
        ]

    assert get_quotes("DATA x TYPE zold")[1:] == [declaration_sentence, write_sentence]
    assert get_quotes("MODIFY zold FROM x")[1:] == [write_sentence, declaration_sentence]


def test_evidence_resolves_to_file_and_line():
    ingest_catalog("object,status\nZA,removed\nZB,removed\n")
    write_settings('# ours\n[overrides.ZC]\nstatus = "removed"\nreason = "We say so."')
    assistant = Assistant()
    locations = [
        assistant.locate_evidence(assistant.explain(name).quotes[0])
        for name in ("ZB", "ZC", "KONV")
    ]
    assert [(location.path.name, location.line) for location in locations[:2]] == [
        ("list.csv", 3),
        ("s4lens.toml", 4),
    ]
    assert locations[2] is None


def test_builtin_knowledge_can_be_disabled(monkeypatch):
    monkeypatch.setenv("S4LENS_BUILTIN", "0")
    assert json.loads(run_cli("facts", "--format", "json").stdout) == {"verdicts": []}


@pytest.mark.parametrize("name", ["", "x" * 500])
def test_name_with_invalid_length_is_rejected(name):
    result = run_cli("explain", name)
    assert (result.exit_code, result.stdout) == (2, "")


def test_escape_sequences_in_document_text_are_sanitized():
    write_settings('[overrides.ZC]\nstatus = "removed"\nreason = "Gone \\u001b[2J for good."')
    assert (
        "\x1b"
        not in CliRunner()
        .invoke(program, ["explain", "zc"], color=True)
        .stdout.split("Gone")[1][:6]
    )


def test_explain_imports_no_large_dependency_and_writes_no_file():
    script = (
        "import sys, s4lens; s4lens.Assistant().explain('KONV');"
        "print(*{'spacy', 'docling', 'onnxruntime', 'numpy', 'sqlite_utils'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
    assert list(Path().iterdir()) == []


def test_missing_explicit_database_prints_warning():
    assert "no database at" in run_cli("explain", "konv", "--db", "tema.db").stderr
    assert "no database at" in run_cli("explain", "konv", "--db", ".s4lens/grph.db").stderr
    assert run_cli("explain", "konv").stderr == ""
