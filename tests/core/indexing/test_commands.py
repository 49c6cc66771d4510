import csv
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.core.indexing.helpers import PRICING_MARKDOWN, STOCK_MARKDOWN, query_database, write_file

DATABASE_PATH = ".s4lens/graph.db"
SPECIAL_CHARACTER_TEXT = 'Use <b> & "quotes" in C:\\users\\u0022 with care.'


def test_ingest_reports_invalid_files_and_continues(run_cli):
    write_file("docs/pricing.md", PRICING_MARKDOWN)
    write_file("docs/broken.docx", "not a Word file")
    result = run_cli("ingest", "docs", "missing.md", "--format", "json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["added"], report["updated"], report["unchanged"]) == (
        2,
        1,
        0,
        0,
    )
    assert {failure["path"] for failure in report["failed"]} == {"docs/broken.docx", "missing.md"}
    assert "docs/broken.docx: " in run_cli("ingest", "docs").stderr
    assert Path(".s4lens/.gitignore").read_text().endswith("*\n")


def test_sources_command_reflects_ingest_and_remove(run_cli):
    assert "Nothing has been ingested" in run_cli("sources").stdout
    assert run_cli("remove", "pricing.md").exit_code == 2 and not os.listdir()
    run_cli("ingest", str(write_file("pricing.md", PRICING_MARKDOWN)))
    assert "pricing.md  (Pricing)" in run_cli("sources").stdout
    assert run_cli("remove", "pricing.md").stdout == "Removed pricing.md\n"
    assert json.loads(run_cli("sources", "--format", "json").stdout)["sources"] == []


@pytest.mark.parametrize("command", ["ingest a.md", "remove a.md", "reindex", "sources", "doctor"])
def test_foreign_database_is_rejected_without_modification(run_cli, command):
    write_file("a.md", PRICING_MARKDOWN)
    with closing(sqlite3.connect("theirs.db")) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE documents (id)")
    original_bytes = Path("theirs.db").read_bytes()
    result = run_cli(*command.split(), "--db", "theirs.db")
    assert result.exit_code == 2 and "not an s4lens database" in result.output
    assert sorted(os.listdir()) == ["a.md", "theirs.db"]
    assert Path("theirs.db").read_bytes() == original_bytes


@pytest.fixture
def ingested_documents(run_cli):
    write_file("docs/pricing.md", f"{PRICING_MARKDOWN}\n{SPECIAL_CHARACTER_TEXT}\n")
    write_file("docs/sum.txt", "=SUM(A1) is text.")
    write_file("docs/stock.md", STOCK_MARKDOWN)
    run_cli("ingest", "docs")


def test_graphml_export_contains_all_nodes_and_edges(run_cli, ingested_documents):
    assert run_cli("export", "out/graph.graphml").exit_code == 0
    graph = ElementTree.parse("out/graph.graphml").find("{*}graph")
    nodes, edges = (
        [
            {**element.attrib, **{data.get("key"): data.text for data in element}}
            for element in elements
        ]
        for elements in (graph.findall("{*}node"), graph.findall("{*}edge"))
    )
    names = {node["id"]: node["name"] for node in nodes}
    facts = {(names[edge["source"]], edge.get("relation"), names[edge["target"]]) for edge in edges}
    assert ("ZOLD_PRICE", "successor", "ZNEW_PRICE") in facts
    assert any(SPECIAL_CHARACTER_TEXT in node.get("text", "") for node in nodes)
    [(relation_count,)] = query_database(DATABASE_PATH, "SELECT count(*) FROM relations")
    assert sum(edge["label"] == "RELATION" for edge in edges) == relation_count > 0


def test_csv_export_escapes_formulas(run_cli, ingested_documents):
    assert run_cli("export", "graph.csv").stdout == "Wrote graph.nodes.csv\nWrote graph.edges.csv\n"
    run_cli("export", "tables", "--format", "csv")
    with open("tables/nodes.csv", encoding="utf-8-sig", newline="") as file:
        assert "'=SUM(A1) is text." in [row["text"] for row in csv.DictReader(file)]


def test_cypher_export_escapes_string_literals(run_cli, ingested_documents):
    run_cli("export", "graph.cypher")
    script = Path("graph.cypher").read_text(encoding="utf-8")
    assert all(line.endswith(";") for line in script.splitlines())
    assert r'\"quotes\" in C:\\" + "users\\" + "u0022' in script
    assert "CREATE (a)-[r:FACT]->(b)" in script


def test_export_rejects_database_path_and_unknown_format(run_cli, ingested_documents):
    assert "database itself" in run_cli("export", DATABASE_PATH, "--format", "graphml").stderr
    assert "Specify the format" in run_cli("export", "graph.txt").stderr


def test_doctor_without_models_creates_no_files(run_cli, monkeypatch):
    monkeypatch.setenv("S4LENS_MODELS_DIR", "models")
    monkeypatch.setenv("S4LENS_DATABASE", "typo.db")
    result = run_cli("doctor")
    assert result.exit_code == 0 and not os.listdir()
    assert (
        "doctor --download" in result.stdout and "S4LENS_DATABASE is not a setting" in result.stdout
    )


def test_doctor_reports_missing_files_and_integrity_errors(run_cli, ingested_documents):
    os.remove("docs/stock.md")
    result = run_cli("doctor")
    assert result.exit_code == 0 and "no longer exist: docs/stock.md" in result.stdout
    with closing(sqlite3.connect(DATABASE_PATH)) as connection, connection:
        connection.execute("DELETE FROM chunk_vectors")
    result = run_cli("doctor", "--format", "json")
    [problem] = [
        check for check in json.loads(result.stdout)["checks"] if check["health"] == "problem"
    ]
    assert result.exit_code == 2 and "has no vectors" in problem["message"]
