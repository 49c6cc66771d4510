import json

import pytest

from s4lens import Assistant
from s4lens.domain.verdicts import Kind, Override, Status
from s4lens.errors import SettingsError
from tests.core.review.helpers import get_assistant, get_findings, summarize_findings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("select * from konv into table t.", "error KONV"),
        ("data row type konv. tables vbuk.", "hint KONV, hint VBUK"),
        ("row = new konv( ).", "hint KONV"),
        ("select * from mara into table t.", ""),
        ("select * from mseg into table t.", "hint MSEG"),
        ("update mseg set sgtxt = t. insert bsik from row.", "error MSEG, error BSIK"),
        ("select single for update * from mkpf.", "error MKPF"),
        ("exec sql. select 1 from mkpf endexec.", "warning native-sql, error MKPF"),
        ("exec sql. select 1 from sapsr3.mkpf endexec.", "warning native-sql, error MKPF"),
        ("exec sql. select 1 from copy.mkpf endexec.", "warning native-sql, warning MKPF"),
        ("define view v as select from z { cast( c as vbtyp ) as c }", "warning VBTYP"),
        (
            "define view v as select from z { cast( z.matnr as abap.char(18) ) as m }",
            "warning material-number-length",
        ),
        ("exec sql. select 1 from mkpf@old endexec.", "warning native-sql, warning MKPF"),
        ("define view v as select from mseg { mblnr }", "error MSEG"),
        ("select * from konv connection (old) into table t.", "warning KONV"),
        ("select * from bseg into table t.", "warning BSEG"),
        ("call transaction 'MB1B'.", "error MB1B"),
        ("call transaction 'XD03'.", "hint XD03"),
        ("call transaction 'XD03' using screens.", "error XD03"),
        ("if sy-tcode = 'MB1B'. endif.", "hint MB1B"),
        ("case x. when 'MB1B'. constants c type tcode value 'MB11'.", "hint MB1B, hint MB11"),
        ("if kschl = 'MB1B' or k in ('A', 'MB1B'). move 'MB1B' to row-kschl.", ""),
        ("data tcode value 'MB1B'. call transaction tcode.", "hint MB1B, warning MB1B"),
        (
            "constants c value 'MB1B'. perform run_tcode using c."
            " form run_tcode using t. call transaction t using screens. endform.",
            "error MB1B",
        ),
        ("include rvvbtyp. data category type vbtyp.", "warning RVVBTYP, warning VBTYP"),
        ("call function 'KONV'. call transaction 'KONV'. submit mb1b. konv = 1.", ""),
    ],
)
def test_severity_depends_on_access_type(text, expected):
    assert summarize_findings(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("select * from vbrk into table t where fkdat = d.", "warning VBRK"),
        ("select * from vbrk into table t where fkdat = d and draft = space.", "hint VBRK"),
        ("update mard set lgpbe = bin where labst = 0.", "hint MARD"),
        ("update mard set lgpbe = bin labst = 0.", "error MARD"),
        ("modify mard from row.", "warning MARD"),
        ("define view v as select from mard { lgpbe }", "hint MARD"),
        ("define view v as select from mard { labst }", "error MARD"),
        ("define view v as select from mard join z on 1 = 1 { z.labst }", "hint MARD"),
        ("define view v as select from mard { * }", "warning MARD"),
        ("i-material = m. call function 'BAPI_GOODSMVT_CREATE'.", "warning BAPI_GOODSMVT_CREATE"),
        (
            "call function 'BAPI_MATERIAL_GET_DETAIL' exporting: material = m, material_long = m.",
            "warning BAPI_MATERIAL_GET_DETAIL",
        ),
        ("i-material_long = m. call function 'BAPI_GOODSMVT_CREATE'.", "hint BAPI_GOODSMVT_CREATE"),
    ],
)
def test_statement_content_refines_risky_outcome(text, expected):
    assert summarize_findings(text) == expected


@pytest.mark.parametrize(
    ("text", "expected_count"),
    [
        ("select vakey from konh into table t.", 1),
        ("select h~knumh from konh as h join konp as p on p~knumh = h~knumh where h~vakey = k.", 1),
        ("select z~vakey from konh as h join zcopy as z on z~knumh = h~knumh.", 0),
        ("select knumh from konh into vakey where kschl = vakey and kappl in (a, vakey).", 0),
        ("select knumh as vakey from konh into table @vakey where kschl = 'VAKEY'.", 0),
        ("update konh set vakey = k.", 1),
        ("update konh from vakey.", 0),
        ("exec sql. select h.vakey into :vakey from konh h endexec.", 1),
        ("data key type konh-vakey.", 1),
        ("data rows type table of konh. field-symbols <r> like line of rows. <r>-vakey = k.", 1),
        ("data: begin of r. include structure konh. data end of r. write r-vakey(4).", 1),
        (
            "select * from konh into table @data(t). loop at t into data(r). x = r-vakey. endloop.",
            1,
        ),
        ("data: begin of r, vakey like konh-vakey, end of r. r-vakey = k.", 1),
        ("data: begin of konh, vakey, end of konh. konh-vakey = k.", 0),
    ],
)
def test_removed_field_uses_are_errors(text, expected_count):
    findings = [finding for finding in get_findings(text) if finding.rule == "removed-field"]
    assert [(finding.object, finding.severity) for finding in findings] == [
        ("KONH-VAKEY", "error")
    ] * expected_count


def test_other_uses_of_table_with_removed_field_are_hints():
    assert (
        summarize_findings("data day type konh-erdat. select knumh from konh into n.")
        == "hint KONH, hint KONH"
    )


def test_finding_has_position_successor_note_and_evidence():
    (finding,) = get_findings('" 价格\nSELECT kwert\n\nFROM  Konv INTO v\n WHERE knumv = k.\n')
    assert (finding.line, finding.column, finding.end_column) == (4, 7, 11)
    assert (finding.first_line, finding.last_line) == (2, 5)
    assert finding.source_line == "FROM  Konv INTO v"
    assert "PRCD_ELEMENTS" in finding.successors
    assert "KONV" in finding.evidence[0].quote
    assert finding.pseudo_comment == '"#EC CI_DB_OPERATION_OK[2220005]'


def test_fingerprint_depends_on_code_and_ignores_formatting():
    texts = (
        "select * from konv into table t.",
        '\n\nSELECT *  " all\n  FROM konv INTO TABLE t .',
        "select * from konv into table u.",
    )
    original_fingerprint, reformatted_fingerprint, edited_fingerprint = (
        get_findings(text)[0].fingerprint for text in texts
    )
    assert original_fingerprint == reformatted_fingerprint != edited_fingerprint


def test_dynamic_references_are_listed_as_skipped():
    text = "delete from (name).\ncall function name.\nleave to transaction sy-tcode.\nwrite (10) x."
    skipped = get_assistant().check_source(text).skipped
    assert [(entry.line, entry.reason) for entry in skipped] == [
        (1, "The table is named at run time, by NAME."),
        (2, "The function module is named at run time, by NAME."),
    ]


def test_recursive_macro_is_listed_as_skipped():
    review = get_assistant().check_source("define m. m &1. m &1. end-of-definition.\nm konv.")
    assert [entry.line for entry in review.skipped] == [2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("exec sql. fetch next c into :x endexec.", "hint native-sql"),
        ("select * from t into r %_hints oracle 'full(t)'.", "warning database-hint"),
        ("select * from t into r %_hints hdb 'no_cs_join'.", ""),
        ("r = new cl_sql_statement( )->execute_query( q ).", "warning adbc"),
        ("r = search->execute_query( q ).", ""),
    ],
)
def test_database_specific_code_is_reported(text, expected):
    assert summarize_findings(text) == expected


def test_project_overrides_determine_findings():
    overrides = (
        Override("Z_OLD", "Replaced.", Status.REMOVED, Kind.FUNCTION, ("ZCL_NEW",)),
        Override("KONV", "We fill it ourselves.", Status.UNAFFECTED),
    )
    text = "call function 'Z_OLD'. select * from konv. call function 'Z_OLD' destination other."
    assert summarize_findings(text, overrides=overrides) == "error Z_OLD, warning Z_OLD"


def test_ignore_rules_disables_rule_and_rejects_unknown_name():
    assert summarize_findings("select * from konv.", ignore_rules=("removed-object",)) == ""
    with pytest.raises(SettingsError, match="removed_object"):
        summarize_findings("", ignore_rules=("removed_object",))


def test_cloud_target_requires_catalog():
    with pytest.raises(SettingsError, match="s4lens ingest"):
        summarize_findings("", target="cloud")


def test_cloud_target_reports_clean_core_levels(tmp_path):
    def make_entry(kind, name, state, *successors):
        successor_entries = [
            {"objectType": "CDS_STOB", "objectKey": successor} for successor in successors
        ]
        return {
            "objectType": kind,
            "objectKey": name,
            "state": state,
            "successors": successor_entries,
        }

    entries = [
        make_entry("TABL", "MARA", "notToBeReleased", "I_PRODUCT"),
        make_entry("CDS_STOB", "I_PRODUCT", "released"),
        make_entry("FUNC", "OLD_STYLE", "classicAPI"),
        make_entry("CLAS", "CL_INNER", "noAPI"),
    ]
    (tmp_path / "objects.json").write_text(json.dumps({"objectReleaseInfo": entries}))
    assert not Assistant().ingest("objects.json").failed
    text = """select * from mara. update mara set mtart = t. select * from i_product.
              call function 'OLD_STYLE'. cl_inner=>run( ).
              select * from t999. select * from zown."""
    findings = Assistant(target="cloud").check_source(text).findings
    assert [
        (finding.object, finding.severity, finding.message.partition("level ")[2][0])
        for finding in findings
    ] == [
        ("MARA", "error", "C"),
        ("MARA", "error", "D"),
        ("OLD_STYLE", "warning", "B"),
        ("CL_INNER", "error", "D"),
        ("T999", "warning", "C"),
    ]
    assert findings[0].successors == ("I_PRODUCT",)
    assert not Assistant().check_source(text).findings
    declaration_review = Assistant(target="cloud").check_source(
        "data: a type mara, b type mara.", hints=True
    )
    assert [finding.severity for finding in declaration_review.findings] == ["error", "hint"]
