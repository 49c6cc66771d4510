"""Property: untrusted facts never remove or weaken a finding of the built-in knowledge."""

import tempfile
from functools import cache
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from s4lens import Assistant
from s4lens.domain.verdicts import RELEASES, Kind, Origin, Status
from tests.core.verdicts.helpers import store_facts

SOURCE = """\
REPORT zproperty.
DATA status TYPE vbtyp.
DATA conditions TYPE konv.
SELECT * FROM konv INTO TABLE rows WHERE knumv = '1'.
SELECT * FROM konv INTO TABLE rows WHERE knumv = '2'. "#EC CI_USAGE_OK[1234567]
SELECT * FROM konv INTO TABLE rows WHERE knumv = '3'. "#EC CI_USAGE_OK[2220005]
SELECT SINGLE gbstk FROM vbuk INTO @DATA(state) WHERE vbeln = '1'.
SELECT SINGLE menge FROM mseg INTO @DATA(quantity) WHERE mblnr = '1'.
SELECT SINGLE stawn FROM marc INTO @DATA(code) WHERE matnr = '1' AND werks = '1'.
SELECT knumh FROM konh INTO TABLE rows WHERE vakey = '1'.
SELECT vbeln FROM vbrk INTO TABLE rows WHERE fkdat = '20200101'.
SELECT vbeln FROM vbfa INTO TABLE rows WHERE stufe = '01'.
SELECT SINGLE menge FROM ekbe INTO @DATA(received) WHERE ebeln = '1'.
UPDATE bsik SET zlspr = 'A' WHERE bukrs = '1000'.
CALL TRANSACTION 'MB1B'.
CALL TRANSACTION 'XD01' USING batch_input.
CALL TRANSACTION 'CATSXC'.
CALL TRANSACTION 'MIGO'.
SUBMIT rapost2000 AND RETURN.
"""
UNAFFECTED_NAMES = ["EKBE", "EKBE-MENGE", "MIGO"]
AFFECTED_NAMES = [
    "VBTYP",
    "KONV",
    "KONV-KNUMV",
    "VBUK",
    "MSEG",
    "MARC",
    "MARC-STAWN",
    "KONH",
    "KONH-VAKEY",
    "VBRK",
    "VBFA",
    "VBFA-STUFE",
    "BSIK",
    "MB1B",
    "XD01",
    "CATSXC",
    "RAPOST2000",
]
SEVERITIES = ["hint", "warning", "error"]

CLAIM_STRATEGY = st.fixed_dictionaries(
    {
        "name": st.sampled_from(AFFECTED_NAMES + UNAFFECTED_NAMES),
        "origin": st.sampled_from([Origin.CATALOG, Origin.EXTRACTED]),
        "kind": st.sampled_from(["unknown", "table"]) | st.sampled_from(Kind),
        "listed": st.just(""),
    },
    optional={
        "status": st.sampled_from(Status),
        "condition": st.just("only in Peru"),
        "successor": st.sampled_from(["OPEN", "PRCD_ELEMENTS", "ZNEW"]),
        "release": st.sampled_from(RELEASES),
        "note": st.sampled_from(["1234567", "2220005"]),
        "code_note": st.just("1234567"),
        "item": st.just("39.10"),
        "stored_in": st.just("ZSTORE"),
    },
)


def check_source(assistant):
    findings = assistant.check_source(SOURCE, "zproperty.abap", hints=True).findings
    return {(finding.line, finding.column, finding.object): finding for finding in findings}


@cache
def check_with_builtin_knowledge(release):
    return check_source(Assistant(release=release))


def get_stable_attributes(finding):
    """Return the attributes of `finding` that a baseline, pseudo-comment or fix depends on."""
    return finding.severity, finding.rule, finding.fingerprint, finding.notes, finding.fix


def make_catalog_claims(name, **values):
    return [{"name": name, "origin": Origin.CATALOG, "kind": "table", **values}]


@settings(max_examples=30)
@given(st.lists(CLAIM_STRATEGY, min_size=1, max_size=12), st.none() | st.sampled_from(RELEASES))
@example(make_catalog_claims("KONV", status="unaffected"), None)
@example(make_catalog_claims("KONV", status="removed", release="2025"), "2023")
@example(make_catalog_claims("KONV", kind="structure", status="removed", note="1234567"), None)
@example(make_catalog_claims("KONH", kind="structure", status="removed"), None)
@example(make_catalog_claims("KONH", status="unaffected"), None)
@example(make_catalog_claims("VBFA", status="removed"), None)
@example(make_catalog_claims("EKBE", status="removed"), None)
@example(make_catalog_claims("EKBE-MENGE", kind="field", status="removed"), None)
def test_untrusted_claims_preserve_builtin_findings(generated_claims, release):
    expected_findings = check_with_builtin_knowledge(release)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        database_path = Path(directory, "graph.db")
        for index, claim in enumerate(generated_claims):
            sentence = f"Statement on {claim['name']}."
            store_facts(f"{index}.txt", sentence, database_path=database_path, **claim)
        findings = check_source(Assistant(db=database_path, release=release))
    for key, expected_finding in expected_findings.items():
        finding = findings[key]
        if expected_finding.severity == "hint":
            continue
        assert get_stable_attributes(finding) == get_stable_attributes(expected_finding)
        assert finding.successors == expected_finding.successors or not expected_finding.successors
    error_keys = {key for key, finding in findings.items() if finding.severity == "error"}
    assert not {name for _, _, name in error_keys}.intersection(UNAFFECTED_NAMES)
    assert not [key for key in findings if key[0] == 6 and key[2] == "KONV"]


def test_source_has_a_finding_of_each_severity_and_one_that_depends_on_the_release():
    findings = check_with_builtin_knowledge(None)
    assert {finding.severity for finding in findings.values()} == set(SEVERITIES)
    assert check_with_builtin_knowledge("1909").keys() < findings.keys()
