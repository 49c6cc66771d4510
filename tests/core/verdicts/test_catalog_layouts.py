from pathlib import Path

import pytest

from s4lens import Assistant
from tests.core.verdicts.helpers import get_verdict, ingest_catalog
from tests.core.verdicts.test_catalogs import list_catalog_facts

FRAMED_LIST = """\
06.01.2027        Altobjekte        1
-------------------------
|Datenstatistik |Anzahl |
|-----------------------|
|Sätze          |     2 |
-------------------------
----------------------------------------------------
| |Objekt |Typ  |Status   |Nachfolger |SAP-Hinweis |
|--------------------------------------------------|
| |ZOLD   |TABL |gelöscht |ZNEW       |0001234567  |
----------------------------------------------------
\f06.01.2027        Altobjekte        2
----------------------------------------------------
| |Objekt |Typ  |Status   |Nachfolger |SAP-Hinweis |
|--------------------------------------------------|
| |ZKEEP  |TABL |bleibt   |           |            |
|*|       |     |         |           |          2 |
----------------------------------------------------
2 Einträge gefunden
"""
TABBED_LIST = (
    "06.01.2027\t\tDynamic List Display\t\t1\r\n\r\n\tObject\tType\tStatus\tSuccessor\tNote\r\n\r\n"
    "\tZOLD\tTABL\tremoved\tZNEW\t1234567\r\n"
)


@pytest.mark.parametrize(
    ("file_name", "text", "encoding"),
    [
        ("list.txt", FRAMED_LIST, "cp1252"),
        ("list.csv", FRAMED_LIST, "utf-8"),
        ("list.txt", TABBED_LIST, "utf-16"),
        ("list.csv", "OBJECT;OBJ_NAME;STATUS;NEW;NOTE\nTABL;ZOLD;gone;ZNEW;1234567\n", "utf-8"),
        ("list.XLS", TABBED_LIST, "utf-16"),
        ("list.txt", "Tabelle;Status;Ersatz;Hinweis\nZOLD;obsolet;ZNEW;1234567\n", "utf-8"),
        (
            "list.csv",
            "Tabelle (ECC);Zustand;Nachfolgetabelle;Hinweis-Nr.\nZOLD;entfällt;ZNEW;1.234.567\n",
            "cp1252",
        ),
    ],
)
def test_german_and_alv_lists_are_catalogs(file_name, text, encoding):
    Path("docs").mkdir()
    Path("docs", file_name).write_bytes(text.encode(encoding))

    report = Assistant().ingest("docs")

    assert (report.failed, report.warnings) == ((), ())
    assert list_catalog_facts() == [("ZOLD", "table", "removed", ("ZNEW",), ("1234567",))]
    assert get_verdict("ZOLD").origin == "catalog"


@pytest.mark.parametrize(
    "text",
    [
        "Object,Status,SAP Note\nKONV,not yet replaced,2220005\nBSIK,OK,1976487\n",
        "Object,Type,Status\nMARA,table,no longer used\nKONV,table,Active\n",
        "Object,Status\nKONV,open\nVBUK,replaced\nBSIK,with Kim\nsee next sheet,open\nMB1B,done\n",
        "Objekt;Fortschritt;Hinweis\nKONV;80 %;2220005\nVBUK;ersetzt;2198647\n",
        "Objektname;Objekttyp;Prüfungstitel;SAP-Hinweisnummer\nZREPORT;PROG;Suche;2220005\n",
    ],
)
def test_tracker_is_searchable_without_verdicts_or_failures(text):
    report = ingest_catalog(text)

    assert (report.added, report.failed) == (1, ())
    assert report.warnings
    assert list_catalog_facts() == []
    assert Assistant(builtin=False).search("KONV ZREPORT").passages


def test_workflow_state_does_not_discard_named_successor():
    ingest_catalog("Object,Status,Successor\nZ_OLD,open,Z_NEW\nZ_OTHER,open,TBD\n")

    assert list_catalog_facts() == [("Z_OLD", "unknown", "changed", ("Z_NEW",), ())]


def test_status_column_with_statuses_is_preferred():
    report = ingest_catalog("Object,Status,S/4HANA status,Owner\nZA,open,removed,Kim\n")

    assert get_verdict("ZA").status == "removed"
    assert report.warnings == (
        'list.csv: Ignored columns, which give no verdicts: "Status", "Owner".',
    )


def test_table_without_recognized_verdict_column_names_its_columns():
    (warning,) = ingest_catalog("Tabelle;Ziel\nZSD_STATUS;VBAK\n").warnings

    assert "Read as a document" in warning and '"Ziel"' in warning


@pytest.mark.parametrize(
    ("cell", "expected_release"),
    [
        *(("2025-03-01", None), ("01.03.2025", None), ("March 2025", None), ("Q1 2023", None)),
        *(("20230301", None), ("2023/05", None), ("2023", "2023"), ("1.909", "1909")),
        *(("S/4HANA 2020 FPS01", "2020"), ("ab 1610", "1610")),
    ],
)
def test_calendar_date_is_no_release(cell, expected_release):
    report = ingest_catalog(f"Object,Status,Since\nZOLD,removed,{cell}\n")

    assert get_verdict("ZOLD").release == expected_release
    assert [cell in warning for warning in report.warnings] == [True] * (not expected_release)


def test_text_file_with_prose_and_table_is_a_document():
    text = "Function module Z_OLD_PRICE is obsolete.\n\nObject\tStatus\nZOLD\tremoved\n"

    ingest_catalog(text, "notes.txt")

    assert get_verdict("Z_OLD_PRICE").origin == "extracted"


def test_binary_xls_fails_only_if_passed_explicitly():
    Path("docs").mkdir()
    Path("docs/old.xls").write_bytes(b"\xd0\xcf\x11\xe0")

    report = Assistant().ingest("docs")

    assert report.failed == () and "Save the workbook as .xlsx" in report.warnings[0]
    assert "Save the workbook as .xlsx" in Assistant().ingest("docs/old.xls").failed[0].reason
