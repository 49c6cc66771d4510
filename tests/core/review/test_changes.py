import sys
from pathlib import Path

import pytest

from tests.core.reports.helpers import (
    DECLARE_VBTYP,
    READ_KONV,
    WRITE_VBUK,
    commit_all,
    list_findings,
    run_cli,
    run_git,
    write_file,
)

MULTILINE_SELECT = (
    "SELECT SINGLE kwert\n  FROM konv\n  INTO amount\n  WHERE knumv = 1\n  AND kposn = 2.\n"
)
PADDING_LINES = "".join(f"WRITE {number}.\n" for number in range(20))


@pytest.fixture(autouse=True)
def _git_repository(_empty_working_directory):
    run_git("init", "--initial-branch", "main")


def get_diff_findings(*arguments):
    return list_findings("--diff", "main", *arguments)


@pytest.mark.parametrize(
    ("new_source", "expected"),
    [
        (MULTILINE_SELECT.replace("= 2", "= 3") + WRITE_VBUK, [2]),
        (MULTILINE_SELECT.replace("  WHERE knumv = 1\n", "") + WRITE_VBUK, [2]),
        ("WRITE 1.\n" + MULTILINE_SELECT + "WRITE 2.\n" + WRITE_VBUK, []),
        (MULTILINE_SELECT + WRITE_VBUK.replace("'C'", "'A'"), [6]),
        (WRITE_VBUK + MULTILINE_SELECT + WRITE_VBUK, [1]),
        (WRITE_VBUK, []),
        (MULTILINE_SELECT, []),
        ((MULTILINE_SELECT + WRITE_VBUK).replace("\n", "\r\n  "), []),
    ],
)
def test_statement_is_reported_if_any_line_changed(new_source, expected):
    write_file("a.abap", MULTILINE_SELECT + WRITE_VBUK)
    commit_all()
    write_file("a.abap", new_source)
    assert [line for _, line, _ in get_diff_findings()] == expected


def test_diff_includes_committed_staged_and_untracked_files_since_merge_base():
    write_file("old.abap", READ_KONV)
    commit_all()
    run_git("branch", "topic")
    write_file("old.abap", "WRITE 1.\n")
    commit_all()
    run_git("switch", "topic")
    write_file("committed.abap", WRITE_VBUK)
    commit_all()
    write_file("staged.abap", WRITE_VBUK)
    run_git("add", "staged.abap")
    write_file("untracked.abap", WRITE_VBUK)
    write_file("notes.md", WRITE_VBUK)
    names = ["committed.abap", "staged.abap", "untracked.abap"]
    assert [path for path, _, _ in get_diff_findings()] == names
    assert list_findings("--diff", "main...HEAD") == get_diff_findings()


def test_finding_introduced_in_unchanged_statement_is_reported():
    select = "SELECT * FROM mara INTO TABLE rows.\n"
    binary_search = "READ TABLE rows WITH KEY matnr = wanted BINARY SEARCH.\n"
    write_file("a.abap", WRITE_VBUK + select + "SORT rows BY matnr.\n" + binary_search)
    commit_all()
    write_file("a.abap", WRITE_VBUK + select + binary_search)
    assert get_diff_findings() == [("a.abap", 2, None)]


def test_renamed_file_reports_only_changed_statements():
    write_file("a.abap", READ_KONV + PADDING_LINES)
    commit_all()
    run_git("mv", "a.abap", "b.abap")
    write_file("b.abap", READ_KONV + PADDING_LINES + WRITE_VBUK)
    assert get_diff_findings() == [("b.abap", 22, "VBUK")]


def test_diff_supports_special_file_names_subdirectories_and_git_config(monkeypatch):
    names = ["#ns#größe a.abap", *(['q"\n.abap'] if sys.platform != "win32" else [])]
    for name in [*names, "../elsewhere.abap"]:
        write_file(Path("src", name), READ_KONV)
    commit_all()
    for name in [*names, "../elsewhere.abap"]:
        write_file(Path("src", name), READ_KONV + WRITE_VBUK)
    for setting in (("diff.relative", "true"), ("color.ui", "always"), ("diff.noprefix", "true")):
        run_git("config", *setting)
    monkeypatch.chdir("src")
    assert get_diff_findings() == [(name, 2, "VBUK") for name in names]


def test_utf16_is_compared_as_text():
    # The UTF-16 encoding of this character contains the line feed byte 0x0A.
    write_file("a.abap", f"* 上上\n{READ_KONV}".encode("utf-16"))
    commit_all()
    write_file("a.abap", f"* 上上\n{READ_KONV}{WRITE_VBUK}".encode("utf-16"))
    assert get_diff_findings() == [("a.abap", 3, "VBUK")]


def test_copy_above_accepted_statement_is_reported():
    write_file("a.abap", PADDING_LINES + READ_KONV)
    run_cli("check", "--write-baseline")
    commit_all()
    write_file("a.abap", READ_KONV + PADDING_LINES + READ_KONV)
    assert get_diff_findings() == [("a.abap", 1, "KONV")]


def test_fixes_modify_only_changed_statements():
    file = write_file("a.abap", PADDING_LINES + DECLARE_VBTYP)
    commit_all()
    write_file(file, DECLARE_VBTYP + PADDING_LINES + DECLARE_VBTYP)
    run_cli("check", "--diff", "main", "--fix")
    assert file.read_text() == "DATA category TYPE vbtypl.\n" + PADDING_LINES + DECLARE_VBTYP


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("--diff", "nowhere"), "Cannot compare with nowhere"),
        (("--diff=--help",), "Cannot compare with --help"),
        (("--diff", "main", "missing"), "missing"),
    ],
)
def test_invalid_base_revision_or_path_exits_with_error(arguments, expected_message):
    commit_all()
    result = run_cli("check", *arguments)
    assert result.exit_code == 2 and expected_message in result.stderr


def test_repository_without_commits_reports_all_files():
    write_file("staged.abap", READ_KONV)
    run_git("add", "staged.abap")
    write_file("untracked.abap", WRITE_VBUK)
    assert list_findings("--diff", "HEAD") == [
        ("staged.abap", 1, "KONV"),
        ("untracked.abap", 1, "VBUK"),
    ]


def test_directory_outside_git_repository_exits_with_error(tmp_path_factory):
    result = run_cli("check", "--diff", "main", tmp_path_factory.mktemp("plain"))
    assert result.exit_code == 2 and "requires a git repository" in result.stderr
