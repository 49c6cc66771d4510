import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from s4lens import Assistant
from s4lens.cli.main import program
from s4lens.review.rules import RULES
from tests.core.review.helpers import get_assistant, get_findings

READ_KONV = "SELECT * FROM konv INTO TABLE t.\n"


def write_files(contents_by_path):
    for name, content in contents_by_path.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def get_reported_file_names(*paths, **flags):
    return [Path(finding.path).name for finding in Assistant(**flags).check(*paths).findings]


def test_directory_scan_filters_files_and_explicit_file_is_always_read():
    write_files({
        "src/a.prog.abap": READ_KONV,
        "src/B.ABAP": READ_KONV,
        "src/c.aclass": READ_KONV,
        "src/d.txt": f"REPORT zd.\n{READ_KONV}",
        "src/e.ddls.asddls": "define view e as select from konv { knumv }",
        "src/notes.bak": READ_KONV,
        "src/.git/f.abap": READ_KONV,
    })  # fmt: skip
    assert get_reported_file_names("src", "src/B.ABAP") == [
        "B.ABAP", "a.prog.abap", "c.aclass", "d.txt", "e.ddls.asddls"
    ]  # fmt: skip
    assert get_reported_file_names("src/notes.bak") == ["notes.bak"]


@pytest.mark.parametrize("pattern", ["old", "src/old/", "**/old/**", "ZOLD_*.abap", "src\\old"])
def test_exclude_pattern_skips_matching_files(pattern):
    write_files({"src/old/zold_a.abap": READ_KONV, "src/older.abap": READ_KONV})
    assert get_reported_file_names("src", "src/old/zold_a.abap", exclude=[pattern]) == [
        "older.abap"
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp949", "gb18030"])
def test_finding_position_is_independent_of_encoding(encoding):
    write_files({"a.abap": f"* 價格 條件 確認 要求\r\nWRITE '價格'. {READ_KONV}".encode(encoding)})
    (finding,) = Assistant().check("a.abap").findings
    assert (finding.line, finding.column) == (2, 27)


def test_unreadable_files_are_skipped_and_others_reviewed():
    write_files(
        {
            "a.abap": "x" * 20_000,
            "b.abap": READ_KONV,
            "c.abap": b"PK\3\4\0\0\0" + b"x" * 40,
            "d.abap": "",
        }
    )
    review = Assistant().check(".", "missing.abap")
    assert [(entry.path, entry.unreadable) for entry in review.skipped] == [
        ("a.abap", True),
        ("c.abap", True),
        ("missing.abap", True),
    ]
    assert len(review.findings) == 1


@pytest.mark.parametrize(
    ("main_file", "top_include", "include_file"),
    [
        ("zmain.prog.abap", "#ns#top.prog.abap", "zpart.prog.abap"),
        ("ZMAIN.txt", "(NS)TOP.txt", "ZPART.abap"),
        ("zg.fugr.saplzg.abap", "zg.fugr.lzgtop.abap", "zg.fugr.z_function.abap"),
    ],
)
def test_declarations_and_macros_resolve_across_includes(main_file, top_include, include_file):
    text = "MODIFY vbup FROM row.\nCALL TRANSACTION posting.\nwipe vbuk."
    declarations = """DATA vbup TYPE TABLE OF i. CONSTANTS posting(4) VALUE 'MB1B'.
                      DEFINE wipe. DELETE FROM &1. END-OF-DEFINITION."""
    write_files(
        {
            main_file: "REPORT zmain. INCLUDE: /ns/top, zpart.",
            top_include: declarations,
            include_file: text,
        }
    )
    write_files({"zother.prog.abap": "REPORT zother.\n* INCLUDE zpart.\n"})
    assistant = Assistant()
    file_findings = assistant.check(include_file).findings
    buffer_findings = assistant.check_source(text, os.path.abspath(include_file)).findings
    assert (
        [finding.object for finding in file_findings]
        == [finding.object for finding in buffer_findings]
        == ["MB1B", "VBUK"]
    )
    assert [finding.object for finding in assistant.check_source(text, include_file).findings] == [
        "VBUP"
    ]
    write_files({top_include: "DATA other TYPE i."})
    assert [finding.object for finding in assistant.check(include_file).findings] == ["VBUP"]


def test_cyclic_includes_are_reviewed_once():
    write_files({"a.abap": "INCLUDE b. MODIFY vbup.", "b.abap": "INCLUDE a. INCLUDE b."})
    assert get_reported_file_names(".") == ["a.abap"]


def test_process_pool_matches_serial_review_in_script_without_main_guard():
    padding = f"* {'-' * 98}\n" * 4000
    write_files({f"src/z{number:02}.abap": READ_KONV * number + padding for number in range(22)})
    script = """
from s4lens import Assistant
import sys
print(Assistant(workers=2).check("src") == Assistant(workers=1).check("src"), "loky" in sys.modules)
"""
    write_files({"script.py": script})
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "True True\n"


@pytest.mark.parametrize(
    ("text_with_cursor", "expected"),
    [
        ("select * from ko|nv.", ("KONV", "table", "read", "konv")),
        ("select * from prcd_elements|.", ("PRCD_ELEMENTS", "table", "read", "prcd_elements")),
        ("call transaction 'F.|28'.", ("F.28", "transaction", "call", "F.28")),
        ("if sy-tcode = '|MB1B'.", ("MB1B", "transaction", None, "MB1B")),
        ("x = ko|nv-kbetr.", ("KONV", "table", "type", "konv")),
        ("data h type konh. x = h-va|key.", ("KONH-VAKEY", "field", "type", "vakey")),
        ("select va|key from konp join konh on 1 = 1.", ("KONH-VAKEY", "field", "read", "vakey")),
        ("select m~mt|art from mara as m.", ("MARA-MTART", "field", "read", "mtart")),
        ('x = 1. "#EC CI_USAGE_OK[00022|20005]', ("2220005", "note", None, "0002220005")),
        ("* See SAP Notes 2198647 and 22|20005", ("2220005", "note", None, "2220005")),
        ("* ticket 22|20005", None),
        ("* ko|nv", None),
        ("data konv type table of i. modify ko|nv from x.", None),
        ("data konv type ty. x = ko|nv-kbetr.", None),
        ("sel|ect * from konv.", None),
        ("select * from konv into ta|ble t.", None),
        ("|", None),
    ],
)
def test_use_lookup_returns_object_at_cursor(text_with_cursor, expected):
    text = text_with_cursor.replace("|", "")
    use = get_assistant().find_use_at(f"\n{text}", 2, text_with_cursor.index("|") + 1)
    actual = use and (use.name, use.kind, use.access, text[use.column - 1 : use.end_column - 1])
    assert actual == expected


def test_use_lookup_returns_none_for_out_of_range_position():
    assert [
        get_assistant().find_use_at(READ_KONV, *position) for position in ((0, 1), (9, 1), (1, 99))
    ] == [None] * 3


_CODE_FRAGMENTS = (
    "SELECT|SINGLE|*|FROM|konv|vbuk|konh|vakey|konh-vakey|a~vakey|JOIN|AS"
    "|ON|INTO|TABLE|t|@t|WHERE|=|IN"
    "|(|)|(t)|.|.|.|:|,|'|`|\"|\n|\n*|\r|{|}|DATA|TYPE|LIKE|vbtyp|BEGIN OF"
    "|END OF|CONSTANTS|VALUE|'MB1B'"
    "|CALL TRANSACTION|CALL FUNCTION|PERFORM|FORM|ENDFORM|USING|DEFINE m."
    "|END-OF-DEFINITION.|m|&1|&2"
    "|EXEC SQL.|ENDEXEC|MODIFY|UPDATE|SET|mard|READ TABLE t|INDEX 1|BINARY"
    " SEARCH|LOOP AT t.|AT NEW k."
    "|ENDAT|SELECT * FROM konv INTO TABLE t|%_HINTS|x-matnr|matnr(18)|MOVE"
    "|TO|INCLUDE|STRUCTURE|ß|😀"
    '|"#EC CI_NOORDER|FOR ALL ENTRIES IN|ORDER BY|define view|-|=>|<t>'
)
INCOMPLETE_SOURCES = st.lists(
    st.tuples(
        st.sampled_from([*_CODE_FRAGMENTS.split("|"), "|"]), st.sampled_from([" ", " ", " ", ""])
    ),
    max_size=40,
).map(lambda pairs: "".join(fragment + separator for fragment, separator in pairs))


@settings(max_examples=300)
@given(INCOMPLETE_SOURCES, st.integers(1, 60))
def test_arbitrary_text_yields_valid_positions_and_idempotent_fixes(text, column):
    findings = get_findings(text)
    for finding in findings:
        assert finding.first_line <= finding.line <= finding.last_line
        assert 1 <= finding.column <= finding.end_column <= len(finding.source_line) + 1
    non_hint_findings = tuple(finding for finding in findings if finding.severity != "hint")
    assert get_assistant().check_source(text).findings == non_hint_findings
    get_assistant().find_use_at(text, 1, column)
    fixed_text = get_assistant().fix_source(text, unsafe=True)
    assert get_assistant().fix_source(fixed_text, unsafe=True) == fixed_text


def test_rule_command_lists_rules_and_suggests_names():
    assert len(CliRunner().invoke(program, ["rule"]).output.splitlines()) == len(RULES)
    result = CliRunner().invoke(program, ["rule", "order-by"])
    assert result.exit_code == 2
    assert "missing-order-by" in result.output
