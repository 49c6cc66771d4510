"""Tests of source code with line numbers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s4lens import Assistant
from s4lens.abap.listings import parse_listing
from tests.core.review.helpers import get_assistant, get_findings

LINE_FORMATS = (
    "{number:>6} {code}",
    "{number:>6}\t{code}",
    "{number:06} {code}",
    "{number:06}{code}",
    "{number:<7}{code}",
    "{number} {code}",
    "{number}: {code}",
    "{number}. {code}",
    "{number:>5} | {code}",
    "|{number:>6}|{code:<90}|",
)
STATEMENTS = (
    "SELECT * FROM konv INTO TABLE conditions WHERE knumv = '1'.",
    "SELECT SINGLE gbstk\n  FROM vbuk\n  INTO status.",
    "SELECT\n  * FROM konv INTO TABLE conditions.",
    "  CALL TRANSACTION 'MB1B'.",
    "CALL TRANSACTION 'MB1B'. \"#EC CI_USAGE_OK[2210569]",
    "UPDATE bsik SET zlspr = 'A'.",
    '"#EC CI_DB_OPERATION_OK[2220005]',
    "* SELECT * FROM konv INTO TABLE old. Don't use it",
    "*UPDATE vbuk SET gbstk = 'C'.",
    "WRITE: /\n  10 a,\n  20 b.",
    "text = |{ a } FROM konv|.",
    "",
)


@given(
    statements=st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=12),
    line_format=st.sampled_from(LINE_FORMATS),
    first_number=st.sampled_from((1, 8, 97, 1000)),
    step=st.sampled_from((1, 10)),
    line_ending=st.sampled_from(("\n", "\r\n", "\r")),
)
def test_listing_has_the_findings_of_its_source(
    statements, line_format, first_number, step, line_ending
):
    lines = "\n".join(["REPORT zlisting.", *statements]).split("\n")
    numbered_lines = [
        line_format.format(number=first_number + index * step, code=code)
        for index, code in enumerate(lines)
    ]
    expected, actual = (
        get_assistant().check_source(line_ending.join(source_lines), hints=True)
        for source_lines in (lines, numbered_lines)
    )

    def summarize_review(review):
        findings = (*review.findings, *(entry.finding for entry in review.suppressed))
        return len(review.findings), [
            (
                finding.line,
                finding.fingerprint,
                finding.source_line[finding.column - 1 : finding.end_column - 1],
            )
            for finding in findings
        ]

    assert summarize_review(actual) == summarize_review(expected)
    assert actual.skipped == ()
    assert all(
        finding.source_line == numbered_lines[finding.line - 1] for finding in actual.findings
    )


@pytest.mark.parametrize(
    "text",
    [
        "WRITE: /\n10 a,\n20 b,\n30 c,\n40 d.\n",
        "REPORT z.\nadd_row:\n1 'a',\n2 'b',\n3 'c',\n4 'd'.\n",
        "08.01.2025 Release notes\n09.01.2025 More notes\n",
    ],
)
def test_text_with_leading_numbers_is_not_a_listing(text):
    assert parse_listing(text) is None


def test_page_header_is_skipped_and_does_not_hide_the_next_statement():
    review = get_assistant().check_source(
        "08.01.2025  Program ZLISTING  Page 1\n----------\n   1 REPORT zlisting.\n"
        "\f08.01.2025  Program ZLISTING  Page 2\n   2 UPDATE bsik SET zlspr = 'A'.\n"
    )
    assert [(finding.line, finding.column) for finding in review.findings] == [(5, 13)]
    assert [entry.line for entry in review.skipped] == [1, 4]


def test_cds_listing_is_read():
    text = "1 define view zv as\n2 select from konv {\n3 knumv }\n"
    assert [(finding.line, finding.object) for finding in get_findings(text)] == [(2, "KONV")]


def test_fix_within_a_line_preserves_line_numbers():
    text = "   1 REPORT z.\n   2 DATA category TYPE vbtyp.\n"
    assert get_assistant().fix_source(text, unsafe=True) == text.replace("vbtyp", "vbtypl")


def test_fix_that_inserts_a_line_is_not_offered():
    lines = [
        "SELECT matnr mtart FROM mara INTO TABLE t.",
        "READ TABLE t WITH KEY mtart = a",
        "BINARY SEARCH.",
    ]
    (finding,) = get_findings("\n".join(lines))
    assert "\n" in finding.fix.edits[0].text
    (finding,) = get_findings(
        "".join(f"{number:>4} {line}\n" for number, line in enumerate(lines, 1))
    )
    assert finding.fix is None


def test_pasted_listing_keeps_its_first_line_number():
    text = "1 REPORT z.\n2 UPDATE bsik SET zlspr = 'A'."
    assert Assistant.extract_source_code(text) == text
