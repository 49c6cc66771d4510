import pytest

from s4lens.extraction.status_cells import parse_status_cell
from s4lens.indexing.catalogs.successors import parse_successor_cell

CELLS_BY_STATUS = {
    None: "in use|not used|no longer used|OK|open|Active|done|not yet replaced|not changed yet|"
    "not replaced|hasn't been replaced|replacement in progress|removed from code|50%|✔|n/a|"
    "can be deleted|check if obsolete|replaced in 3 of 5 programs|change requested|obsolete?|"
    "In Arbeit|noch nicht ersetzt|wird nicht mehr genutzt|i.O.|erledigt|offen|bleibt offen",
    "removed": "gelöscht|geloescht|abgelöst|entfällt|nicht mehr verfügbar|NOT_AVAILABLE|"
    "obsolete, still in use|in use, obsolete|obsolete in new GL",
    "deprecated": "veraltet|abgekündigt|wird abgelöst|should not be used|active (deprecated)",
    "changed": "geändert|vereinfacht|modified",
    "unaffected": "bleibt|entfällt nicht|nicht betroffen|still available|will not be removed",
}


@pytest.mark.parametrize(
    ("cell", "expected_status"),
    [(cell, status) for status, cells in CELLS_BY_STATUS.items() for cell in cells.split("|")],
)
def test_status_cell_is_parsed(cell, expected_status):
    assert parse_status_cell(cell).status == expected_status


@pytest.mark.parametrize(
    "cell",
    [
        *("Open", "OPEN", "not MIGO, ask PMO", "TBD", "n/a", "PMO", "Miller", "folgt", "offen"),
        *("KEIN NACHFOLGER", "TO BE DEFINED", "NOT_YET", "see note 2220005", "2220005", "MIGO?"),
        *("JIRA-123", "INC0012345", "Q3/2027", "2025-03-01", "maybe MIGO", "same as KONV"),
        *("MIGO nicht möglich", "ask Miller, BASIS", "S/4HANA", "SAP standard", "SD team"),
    ],
)
def test_cell_without_object_gives_no_successor(cell):
    assert parse_successor_cell(cell) == ()


@pytest.mark.parametrize(
    ("cell", "expected_names"),
    [
        ("migo", "MIGO"),
        ("VBAK/VBAP", "VBAK VBAP"),
        ("Tabelle VBAK und VBAP", "VBAK VBAP"),
        ("not MB01, use MIGO", "MIGO"),
        ("MIGO (not MB01)", "MIGO"),
        ("MIGO for SD and KONV", "MIGO"),
        ("Business Partner (BP)", "BP"),
        ("ZCL_PRICING=>GET_PRICE", "ZCL_PRICING"),
        ("Z_OPEN; /NS/READ, I_Product", "Z_OPEN /NS/READ I_PRODUCT"),
        ("F-02 or VBAK-GBSTK", "F-02 VBAK-GBSTK"),
    ],
)
def test_successor_cell_gives_named_objects(cell, expected_names):
    assert parse_successor_cell(cell) == tuple(expected_names.split())
