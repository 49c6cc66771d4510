import pytest

from s4lens.review.apply.rewrite import apply_edits
from s4lens.review.pseudo_comments import build_suppression_fix
from tests.core.review.helpers import get_findings, summarize_findings

KONV_CHECK = "CI_DB_OPERATION_OK[2220005]"


@pytest.mark.parametrize(
    "text",
    [
        f'select * from konv. "#EC {KONV_CHECK}',
        f'select * "#EC {KONV_CHECK} ticket 7\n from konv.',
        f'select *\n"#EC {KONV_CHECK}\n from konv.',
        f'select * from konv.\n   "#EC {KONV_CHECK}\nclear x.',
        'select * from konv. "#ec ci_db_operation_ok[0002220005]',
        f'select * from konv. "#EC CI_NOORDER "#EC {KONV_CHECK}',
        'select * from konv. ""#EC CI_USAGE_OK[2267308]',
        'exec sql. "#EC CI_EXECSQL\n commit\nendexec.',
        'select * from t into table u.\nread table u index 1. "#EC CI_NOORDER',
        'data matnr(18). "#EC CI_FLDEXT_OK[2215424]',
    ],
)
def test_matching_pseudo_comment_suppresses_finding(text):
    assert summarize_findings(text) == ""


@pytest.mark.parametrize(
    "text",
    [
        'select * from konv. "#EC CI_DB_OPERATION_OK[2198647]',
        'select * from konv. "#EC CI_DB_OPERATION_OK',
        'select * from konv. "#EC CI_FLDEXT_OK[2220005]',
        'select * from konv. "#EC *',
        f"select * from konv where kschl = '\"#EC {KONV_CHECK}'.",
        f'clear x. "#EC {KONV_CHECK}\nselect * from konv.',
        f'select * from konv.\nclear x. "#EC {KONV_CHECK}',
        f'select * from konv.\n* select * from konv. "#EC {KONV_CHECK}',
        f'select * from konv.\n" select * from konv. "#EC {KONV_CHECK}',
    ],
)
def test_non_matching_pseudo_comment_keeps_finding(text):
    assert summarize_findings(text) == "error KONV"


def test_pseudo_comment_in_chained_statement_suppresses_one_part():
    text = 'data: a type vbtyp, "#EC CI_USAGE_OK[2198647]\n      b type vbtyp.'
    assert [finding.line for finding in get_findings(text)] == [2]


@pytest.mark.parametrize(
    "text",
    [
        "select * from konv\n where kschl = '\"'.",
        "select * from konv where kschl = '\"'. \" why",
        "select * from konv" + " " * 230 + ".\nclear x.",
        "call transaction 'MB1B'.",
        "select * from t into r %_hints oracle 'x'.",
    ],
)
def test_suppression_fix_inserts_effective_pseudo_comment(text):
    (finding,) = get_findings(text)
    suppressed_text = apply_edits(text, build_suppression_fix(finding).edits)
    assert summarize_findings(suppressed_text) == ""
    assert max(map(len, suppressed_text.splitlines())) <= 255


@pytest.mark.parametrize(
    "text",
    [
        "define view v as select from konv { knumv }",
        "method m by database procedure for hdb language sqlscript.\nselect *"
        " from konv;\nendmethod.",
    ],
)
def test_cds_and_sqlscript_have_no_suppression_fix(text):
    assert build_suppression_fix(get_findings(text)[0]) is None


def test_suppression_fix_adds_a_line_for_a_second_pseudo_comment():
    text = '  select * from konv. "#EC CI_NOORDER\nclear x.'
    (finding,) = get_findings(text)
    suppressed_text = apply_edits(text, build_suppression_fix(finding).edits)
    assert suppressed_text == text.replace("\n", f'\n  "#EC {KONV_CHECK}\n')
    assert summarize_findings(suppressed_text) == ""


def test_no_suppression_fix_if_the_new_line_would_apply_to_another_statement():
    (finding,) = get_findings('select * from konv. clear x. "#EC CI_NOORDER')
    assert build_suppression_fix(finding) is None
