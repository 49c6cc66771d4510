import csv
from pathlib import Path

import openpyxl
import pytest

from s4lens import Assistant
from tests.core.reports.helpers import READ_KONV, run_cli, write_file


@pytest.fixture
def worklist():
    write_file("src/zprice.abap", READ_KONV)
    Path("docs").mkdir()
    assert run_cli("report", "src", "--xlsx", "work.xlsx").exit_code == 0
    return openpyxl.load_workbook("work.xlsx")


def assert_nothing_is_ingested():
    report = Assistant().ingest("docs")
    assert (report.added, report.failed) == (0, ())
    assert report.warnings and all("own output" in warning for warning in report.warnings)


def save_csv(rows):
    with Path("docs/tasks.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter=";").writerows(rows)


def test_edited_and_renamed_worklist_is_skipped(worklist):
    sheet = worklist["Worklist"]
    sheet["A2"], sheet.title = "obsolete", "Aufgaben"
    sheet.insert_rows(1, 2)
    sheet["A1"] = "Wave 1"
    worklist.save("docs/tasks.xlsx")

    assert_nothing_is_ingested()


@pytest.mark.parametrize("column_indexes", [range(19), range(17), (0, 8, 10), (2, 8, 9, 11)])
def test_worklist_columns_saved_as_csv_are_skipped(worklist, column_indexes):
    save_csv([row[index] for index in column_indexes] for row in worklist["Worklist"].values)

    assert_nothing_is_ingested()


def test_worklist_with_translated_headers_is_skipped(worklist):
    _, row = worklist["Worklist"].values
    save_csv([["Status", *"BCDEFGH", "Objekt", "Befund", "Nachfolger"], row])

    assert_nothing_is_ingested()


def test_catalog_sheet_added_to_worklist_is_read(worklist):
    sheet = worklist.create_sheet("Ours")
    sheet.append(["Object", "Status"])
    sheet.append(["ZOLD", "removed"])
    worklist.save("docs/tasks.xlsx")

    Assistant().ingest("docs")

    verdicts = Assistant(builtin=False).list_affected_verdicts()
    assert [verdict.name for verdict in verdicts] == ["ZOLD"]


def test_overwriting_catalog_with_worklist_removes_its_verdicts(worklist):
    save_csv([["SAP object", "Status", "Use instead"], ["ZOLD", "removed", "ZNEW"]])
    assert Assistant().ingest("docs").added == 1
    save_csv(worklist["Worklist"].values)

    assert Assistant().ingest("docs/tasks.csv").removed == 1
    assert not Assistant(builtin=False).list_affected_verdicts()


def test_worklist_table_is_removed_from_document(worklist):
    header, row = (" | ".join(map(str, row[:13])) for row in worklist["Worklist"].values)
    table = f"| {header} |\n{'|---' * 13}|\n| {row} |\n"
    write_file("docs/plan.md", f"Function module Z_OLD_PRICE is obsolete.\n\n{table}")

    Assistant().ingest("docs")

    verdicts = Assistant(builtin=False).list_affected_verdicts()
    assert [verdict.name for verdict in verdicts] == ["Z_OLD_PRICE"]


@pytest.mark.usefixtures("worklist")
@pytest.mark.parametrize(
    ("file_name", "arguments"),
    [
        ("review.md", ("check", "src", "--format", "markdown")),
        ("review.txt", ("check", "src")),
        ("review.txt", ("check", "src", "--format", "github")),
        ("review.txt", ("check", "src", "--format", "json")),
        ("facts.txt", ("facts",)),
        ("konv.txt", ("explain", "konv")),
    ],
)
def test_saved_command_output_is_skipped(file_name, arguments):
    write_file(f"docs/{file_name}", run_cli(*arguments).stdout)

    assert_nothing_is_ingested()


@pytest.mark.usefixtures("worklist")
def test_report_graph_export_and_json_are_skipped():
    write_file("list.csv", "Object,Status\nZOLD,removed\n")
    run_cli("ingest", "list.csv")
    run_cli("export", "docs/graph.csv")
    run_cli("report", "src", "-o", "docs/impact.html")
    write_file("docs/findings.json", run_cli("check", "src", "--format", "json").stdout)

    assert len(list(Path("docs").iterdir())) == 4
    assert_nothing_is_ingested()
