import pytest

from s4lens.domain.verdicts import Attribute
from tests.core.extraction.cases import extract_facts, get_affected_objects, get_fact_values


def build_table(header, *rows):
    separator = " | ".join("-" * (header.count("|") + 1))
    return "".join(f"| {line} |\n" for line in (header, separator, *rows))


@pytest.mark.parametrize(
    "header",
    [
        "Objekt | Status | Nachfolger",
        "Objektname | Zustand | Ersetzt durch",
        "Altes Objekt | S/4HANA-Status | Ersatz",
        "Object | S/4HANA status | Successor",
    ],
)
def test_catalog_headers_are_recognized(extractor, header):
    table = build_table(header, "Z_FAX | veraltet | Z_MAIL", "zsd_bonus | gelöscht | ACDOCA")
    assert get_affected_objects(extract_facts(extractor, table)) == {
        "Z_FAX": ("deprecated", {"Z_MAIL"}),
        "ZSD_BONUS": ("removed", {"ACDOCA"}),
    }


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("entfällt", {"removed"}),
        ("Gelöscht", {"removed"}),
        ("nicht mehr verfügbar", {"removed"}),
        ("wird gelöscht", {"deprecated"}),
        ("to be removed", {"deprecated"}),
        ("geändert", {"changed"}),
        ("bleibt", {"unaffected"}),
        ("entfällt nicht", {"unaffected"}),
        ("keep", {"unaffected"}),
        ("bleibt nicht", set()),
        ("bleibt offen", set()),
        ("entfällt?", set()),
        ("noch nicht ersetzt", set()),
        ("nicht verwendet", set()),
        ("erledigt", set()),
        ("in use", set()),
        ("live", set()),
        ("to be checked", set()),
        ("not kept", set()),
        ("not unchanged", set()),
        ("not reinstated", set()),
    ],
)
def test_status_cell_yields_expected_status(extractor, cell, expected):
    facts = extract_facts(extractor, build_table("Objekt | Status", f"Z_FAX | {cell}"))
    assert get_fact_values(facts, "Z_FAX", Attribute.STATUS) == expected


def test_german_field_column_does_not_retire_its_table(extractor):
    table = build_table("Tabelle | Feld | Status", "ZCUST | TELEX | entfällt")
    assert get_affected_objects(extract_facts(extractor, table)) == {
        "ZCUST-TELEX": ("removed", set())
    }


@pytest.mark.parametrize("header", ["Object | Status | Successor", "Objekt | Status | Nachfolger"])
@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("acdoca", {"ACDOCA"}),
        ("`matdoc`", {"MATDOC"}),
        *((word, set()) for word in ("none", "open", "offen", "keiner", "unklar", "mueller")),
    ],
)
def test_lowercase_successor_must_be_standard_name(extractor, header, cell, expected):
    facts = extract_facts(extractor, build_table(header, f"zsd_bonus | removed | {cell}"))
    assert get_affected_objects(facts) == {"ZSD_BONUS": ("removed", expected)}


def test_lowercase_standard_name_is_recognized_in_object_column(extractor):
    table = build_table("Objekt | Status", "konv | entfällt", "sonstige | entfällt")
    assert get_affected_objects(extract_facts(extractor, table)) == {"KONV": ("removed", set())}


def test_negated_unaffected_header_assigns_no_status(extractor):
    facts = extract_facts(extractor, build_table("Not unchanged | Owner", "Z_FAX | Sales"))
    assert get_fact_values(facts, "Z_FAX", Attribute.STATUS) == set()
