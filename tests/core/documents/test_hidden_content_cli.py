import json

import openpyxl
from openpyxl.styles import Font

from tests.core.reports.helpers import run_cli, write_file

DATABASE_OPTIONS = ("--db", "graph.db")


def save_workbook(path, rows, hidden_rows=(), hidden_columns=(), struck_cells=()):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for row in rows:
        sheet.append(row)
    for row_number in hidden_rows:
        sheet.row_dimensions[row_number].hidden = True
    for letter in hidden_columns:
        sheet.column_dimensions[letter].hidden = True
    for reference in struck_cells:
        sheet[reference].font = Font(strike=True)
    workbook.save(path)


def ingest_file(path):
    return run_cli("ingest", path, "--workers", 1, *DATABASE_OPTIONS)


def list_successors_by_name():
    result = run_cli("facts", "--no-builtin", "--format", "json", *DATABASE_OPTIONS)
    return {
        verdict["name"]: verdict["successors"] for verdict in json.loads(result.stdout)["verdicts"]
    }


def test_catalog_takes_no_verdict_from_hidden_or_struck_rows(tmp_path):
    rows = [["Object", "Status", "Successor", "Rate"]]
    rows += [[f"Z_OLD_{index}", "removed", f"Z_NEW_{index}", "SECRET"] for index in range(2, 7)]
    save_workbook("list.xlsx", rows, [2], "D", ["A3", "B4", "C5"])

    result = ingest_file("list.xlsx")

    assert result.exit_code == 0
    assert result.stderr.count("omitted 1 hidden or filtered row and 1 hidden column (D)") == 1
    assert list_successors_by_name() == {"Z_OLD_5": [], "Z_OLD_6": ["Z_NEW_6"]}
    assert b"SECRET" not in (tmp_path / "graph.db").read_bytes()


def test_row_error_has_the_row_number_of_the_sheet():
    rows = [["Object", "Status"], *([f"Z_OLD_{index}", "removed"] for index in range(4))]
    save_workbook("list.xlsx", [*rows, ["Z_LAST", "purple"]], hidden_rows=[2, 3])

    assert "row 6" in ingest_file("list.xlsx").stderr


def test_atc_report_warns_of_filtered_rows_and_skips_struck_rows():
    rows = [["Object Name", "Referenced Object"], ["ZA", "KONV"], ["ZB", "VBUK"], ["ZC", "BSIK"]]
    save_workbook("atc.xlsx", rows, hidden_rows=[2], struck_cells=["B3"])

    result = run_cli("report", "--atc", "atc.xlsx", *DATABASE_OPTIONS)

    assert "omitted 1 hidden or filtered row" in result.stderr
    assert "1 of 1 ATC row" in result.stdout


def test_striking_a_whole_document_removes_its_verdict():
    ingest_file(write_file("notes.md", "Function module Z_OLD is obsolete."))
    assert list_successors_by_name() == {"Z_OLD": []}

    ingest_file(write_file("notes.md", "~~Function module Z_OLD is obsolete.~~"))

    assert list_successors_by_name() == {}


def test_text_beside_a_struck_object_or_status_gives_no_verdict():
    lines = [
        "# Notes\nFunction module Z_OLD is obsolete.\n\n- ~~Z_ONE~~ - replaced by Z_NEW",
        "## Z_LIVE\nIt calculates taxes.\n## ~~Z_TWO~~\nObsolete, use Z_NEW instead.",
        "## Obsolete function modules\n| Object | Status | Successor |\n|---|---|---|",
        "| Z_ROW | removed | ~~Z_NEW~~ |\n| Z_THREE | ~~keep~~ | |",
        "| ~~Z_FOUR~~ | removed | Z_NEW |",
    ]

    ingest_file(write_file("notes.md", "\n".join(lines)))

    assert list_successors_by_name() == {"Z_OLD": [], "Z_ROW": []}
