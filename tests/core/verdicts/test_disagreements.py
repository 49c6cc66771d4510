from pathlib import Path

import pytest

from s4lens import Assistant
from s4lens.text.dates import find_date, find_date_line
from tests.core.verdicts.helpers import get_verdict, ingest_catalog, store_facts, write_settings

CALL_SOURCE = "REPORT z.\nCALL FUNCTION 'Z_OLD'.\n"
KONV_SOURCE = "REPORT z.\nSELECT * FROM konv INTO TABLE rows WHERE knumv = '1'.\n"


def check_source(source=CALL_SOURCE, **flags):
    return Assistant(**flags).check_source(source, "z.abap").findings


def store_decision(source, status, **values):
    store_facts(source, f"Z_OLD is {status}, says {source}.", "Z_OLD", status=status, **values)


@pytest.mark.parametrize("trusted", ["[]", '["*"]', '["2025-01.md"]'])
@pytest.mark.parametrize("statuses", [("removed", "unaffected"), ("unaffected", "removed")])
def test_reverted_decision_shows_both_dates_and_gives_no_error(statuses, trusted):
    store_decision("2025-01.md", statuses[0])
    store_decision("2026-06.md", statuses[1])
    write_settings(f"trusted = {trusted}")
    (finding,) = check_source()
    assert finding.severity == "warning"
    for text in (finding.message, Assistant().ask("is z_old obsolete?").answer):
        assert text.startswith("According to ")
        assert "2025-01.md (2025-01)" in text
        assert "2026-06.md (2026-06)" in text


@pytest.mark.parametrize(
    ("statuses", "expected_severities"),
    [(("removed", "unaffected"), []), (("unaffected", "removed"), ["error"])],
)
def test_trusting_the_later_decision_resolves_the_dispute(statuses, expected_severities):
    store_decision("2025-01.md", statuses[0])
    store_decision("2026-06.md", statuses[1])
    write_settings('trusted = ["2026-06.md"]')
    assert [finding.severity for finding in check_source()] == expected_severities


def test_incompatible_successors_are_attributed_to_their_documents():
    store_decision("a.md", "removed", successor="ZCL_A")
    store_decision("b.md", "removed", successor="ZCL_B")
    write_settings('trusted = ["*"]')
    (finding,) = check_source()
    assert finding.severity == "warning"
    assert finding.message.startswith("According to a.md, function module Z_OLD is removed.")
    assert "That source suggests ZCL_A." in finding.message
    assert "Another source, b.md, says it is removed (successor ZCL_B)." in finding.message


def ingest_documents(texts_by_name):
    for name, text in texts_by_name.items():
        Path(name).write_text(text, encoding="utf-8")
    Assistant(workers=1).ingest(*texts_by_name)


@pytest.mark.parametrize(
    "later_texts",
    [
        {"b.md": "---\ndate: 2026-06-10\n---\n# Review\n\nZ_OLD is still supported.\n"},
        {"b.md": "# Review\n\nDate: 10 June 2026\n\nFunction module Z_NEW is replaced by Z_OLD.\n"},
        {"2026-06-10.md": "Z_OLD is obsolete.\n\nCorrection: Z_OLD is not obsolete.\n"},
    ],
)
def test_extracted_reversal_is_shown_with_its_date(later_texts):
    decision = "# Pricing\n\nFunction module Z_OLD is obsolete, call Z_NEW instead.\n"
    ingest_documents({"a.md": decision, **later_texts})
    is_same_file = "b.md" not in later_texts
    prefix = "Another passage of 2026-06-10.md" if is_same_file else "Another source, b.md"
    expected = f"{prefix} (2026-06-10){'' if is_same_file else ','} says it is unaffected."
    assert expected in check_source()[0].message
    for question in ("is Z_OLD obsolete?", "should I call Z_NEW?"):
        assert expected in Assistant().ask(question).answer


def test_usage_terms_and_negated_names_in_a_document_table_are_ignored():
    rows = "ZT_A | no longer used |\nZT_B | OK |\nZT_C | not yet replaced |\n"
    rows += "ZT_D | obsolete | not ZT_E"
    ingest_documents({"a.md": f"Table | Status | Successor\n---|---|---\n{rows}\n"})
    assert [get_verdict(f"ZT_{suffix}").status for suffix in "ABC"] == ["unknown"] * 3
    assert (get_verdict("ZT_D").status, get_verdict("ZT_D").successors) == ("removed", ())


def test_lists_that_disagree_give_a_warning():
    ingest_catalog("object,type,status\nZ_OLD,function,removed\n", "a.csv")
    assert [finding.severity for finding in check_source()] == ["error"]
    ingest_catalog("object,type,status\nZ_OLD,function,unaffected\n", "b.csv")
    (finding,) = check_source()
    assert (finding.severity, "b.csv" in finding.message) == ("warning", True)


def test_untrusted_list_does_not_clear_a_document():
    ingest_catalog("object,type,status\nZ_OLD,function,unaffected\n")
    store_decision("a.md", "removed")
    assert "list.csv, says it is unaffected" in check_source()[0].message


def test_row_without_status_does_not_confirm_a_document():
    ingest_catalog("object,type,note\nZ_OLD,function,1234567\n")
    store_decision("a.md", "removed")
    assert [finding.severity for finding in check_source()] == ["warning"]


def test_disagreement_with_builtin_knowledge_is_shown_until_the_list_is_trusted():
    report = ingest_catalog("object,type,status\nKONV,table,unaffected\nVBUK,table,removed\n")
    description, advice = report.warnings
    assert description.startswith("KONV: list.csv says unaffected, but the built-in knowledge")
    assert "`trusted`" in advice
    (finding,) = check_source(KONV_SOURCE)
    assert finding.severity == "error"
    for text in (finding.message, Assistant().ask("is konv obsolete?").answer):
        assert "Another source, list.csv, says it is unaffected." in text
    assert ingest_catalog("object,status\nZ_OLD,removed\n", "other.csv").warnings == ()
    write_settings('trusted = ["list.csv"]')
    assert check_source(KONV_SOURCE) == ()
    (warning,) = Assistant().ingest(Path("list.csv")).warnings
    assert warning.startswith("KONV: list.csv is trusted and says unaffected")


def test_hundreds_of_disagreements_are_summarized():
    names = [
        verdict.name
        for verdict in Assistant().list_affected_verdicts()
        if verdict.kind == "transaction" and verdict.name.isalnum()
    ][:200]
    rows = "".join(f"{name},transaction,unaffected\n" for name in names)
    warnings = ingest_catalog(f"object,type,status\n{rows}").warnings
    assert len(warnings) == 17
    assert "(185)" in warnings[-2]
    assert [verdict.name for verdict in Assistant().list_conflicting_verdicts()] == names


@pytest.mark.parametrize("origin", ["catalog", "extracted"])
def test_trusted_file_changes_release_and_successors(origin):
    values = {"status": "removed", "release": "2025", "successor": "ZKONV"}
    store_facts("plan.txt", "KONV goes in 2025.", "KONV", origin=origin, **values)
    assert get_verdict("KONV", release="2023").successors == ("PRCD_ELEMENTS", "V_KONV")
    write_settings('trusted = ["plan.txt"]')
    assert check_source(KONV_SOURCE, release="2023") == ()
    verdict = get_verdict("KONV")
    assert (verdict.release, verdict.successors) == ("2025", ("ZKONV",))


def test_trusted_simplification_item_does_not_override_builtin_knowledge():
    store_facts("7.1 S4TWL - Pricing", "KONV stays.", "KONV", status="unaffected")
    write_settings('trusted = ["*"]')
    assert get_verdict("KONV").status == "removed"


def test_untrusted_successor_of_builtin_verdict_is_attributed():
    ingest_catalog("object,type,status,successor\nRAABST01,program,removed,ZRECONCILE\n")
    (finding,) = check_source("REPORT z.\nSUBMIT raabst01.\n")
    assert finding.severity == "error"
    assert "list.csv suggests ZRECONCILE." in finding.message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2025-01.md", "2025-01"),
        ("minutes_20260610.docx", "2026-06-10"),
        ("Protokoll 10.06.2026", "2026-06-10"),
        ("Decision June 2026", "2026-06"),
        ("Board, 3rd March 2025", "2025-03-03"),
        ("March 3, 2025", "2025-03-03"),
        ("2026-06-10T09:00:00Z", "2026-06-10"),
        ("03/04/2025", None),
        ("S/4HANA 2023", None),
        ("Plan 2025-26", None),
        ("2025-02-30.md", None),
        ("SI-10.2.md", None),
    ],
)
def test_find_date(text, expected):
    assert find_date(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Minutes\nDate: 10 June 2026", "2026-06-10"),
        ("Stand: 10.06.2026", "2026-06-10"),
        ("Author: Kim | Last updated: 2026-06-10", "2026-06-10"),
        ("Minutes\nJune 10, 2026", "2026-06-10"),
        ("Go-live date: 2027-01-01", None),
        ("This reverts the decision of January 2025.", None),
    ],
)
def test_find_date_line(text, expected):
    assert find_date_line(text) == expected
