import codecs
import re
import stat
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s4lens import Assistant
from s4lens.domain.findings import Edit, Finding, Fix, Severity
from s4lens.review.apply.rewrite import RewriteResult, apply_edits, rewrite_source
from tests.core.reports.helpers import DECLARE_VBTYP, WRITE_VBUK, run_cli, run_git, write_file

FIXED_DECLARATION = "DATA category TYPE vbtypl.\n"
SELECT_WITH_UNSAFE_FIX = "SELECT SINGLE gbstk FROM vbuk INTO status WHERE vbeln = number.\n"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")


def make_replacement_checker(*replacements):
    """Return a fake checker whose fixes apply the (old, new) `replacements` to a one-line text."""
    template_finding = Finding("", 1, 1, 1, 1, 1, "", Severity.ERROR, None, None, "")

    def get_findings(text):
        matches = ((text.index(old) + 1, old, new) for old, new in replacements if old in text)
        edits = (Edit(1, start, 1, start + len(old), new) for start, old, new in matches)
        return [replace(template_finding, fix=Fix("", (edit,), safe=True)) for edit in edits]

    return get_findings


def test_overlapping_fix_is_deferred_to_next_pass():
    assert rewrite_source(
        "abc", make_replacement_checker(("ab", "xb"), ("bc", "by"))
    ) == RewriteResult("xby", 2)


def test_shared_fix_is_applied_once():
    assert rewrite_source("a", make_replacement_checker(("a", "bb"), ("a", "bb"))) == RewriteResult(
        "bb", 2
    )


@pytest.mark.parametrize("replacements", [[("a", "b"), ("b", "a")], [("a", "aa")]])
def test_non_converging_fixes_leave_text_unchanged(replacements):
    assert rewrite_source("a", make_replacement_checker(*replacements)) == RewriteResult("a", 0)


@given(
    st.lists(st.text("a \f\x85\u2028😀", min_size=1), min_size=2),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.data(),
)
def test_edit_applies_to_correct_line_and_preserves_line_ending(lines, line_ending, data):
    line_index = data.draw(st.integers(0, len(lines) - 1))
    expected = [*lines[:line_index], "x", "y" + lines[line_index][1:], *lines[line_index + 1 :]]
    edit = Edit(line_index + 1, 1, line_index + 1, 2, "x\ny")
    assert apply_edits(line_ending.join(lines), [edit]) == line_ending.join(expected)


@pytest.mark.parametrize(
    ("encoding", "bom", "comment", "line_ending"),
    [
        ("utf-8", b"", "😀", "\n"),
        ("utf-8", codecs.BOM_UTF8, "Größe", "\r\n"),
        ("utf-16-be", codecs.BOM_UTF16_BE, "物料", "\r\n"),
        ("cp1252", b"", "Größe für Aufträge", "\r"),
        ("cp949", b"", "판매 문서 범주를 읽습니다", "\r\n"),
        ("latin-1", b"", "\x81\xff\x90", "\n"),
    ],
)
def test_fix_preserves_encoding_bom_and_line_endings(encoding, bom, comment, line_ending):
    def encode_source(statement):
        return bom + f"{statement}* {comment} ".replace("\n", line_ending).encode(encoding)

    file = write_file("a.abap", encode_source(DECLARE_VBTYP))
    result = run_cli("check", "--fix")
    assert (result.exit_code, result.stderr) == (0, "Fixed 1 finding in 1 file.\n")
    assert file.read_bytes() == encode_source(FIXED_DECLARATION)
    assert run_cli(
        "check", "-", "--fix", stdin=encode_source(DECLARE_VBTYP)
    ).stdout_bytes == encode_source(FIXED_DECLARATION)


def test_fix_reports_remaining_findings_and_is_idempotent():
    file = write_file("a.abap", DECLARE_VBTYP + WRITE_VBUK)
    result = run_cli("check", "--fix")
    assert result.exit_code == 1 and "1 error in 1 file" in result.stdout
    original_stat = file.stat()
    assert run_cli("check", "--fix").stderr == "Fixed 0 findings in 0 files.\n"
    assert file.stat().st_ino == original_stat.st_ino
    assert list(Path().iterdir()) == [file]


def test_unsafe_fixes_require_flag():
    file = write_file("a.abap", SELECT_WITH_UNSAFE_FIX)
    assert "--unsafe-fixes" in run_cli("check", "--fix").stdout
    assert file.read_text() == SELECT_WITH_UNSAFE_FIX
    assert run_cli("check", "--fix", "--unsafe-fixes").exit_code == 0
    assert "FROM vbuk " not in file.read_text()


def test_baseline_findings_are_not_fixed():
    file = write_file("a.abap", DECLARE_VBTYP)
    run_cli("check", "--write-baseline")
    write_file(file, DECLARE_VBTYP + "DATA other TYPE vbtyp.\n")
    run_cli("check", "--fix")
    assert file.read_text() == DECLARE_VBTYP + "DATA other TYPE vbtypl.\n"


@pytest.mark.parametrize("bom", [b"", codecs.BOM_UTF8])
def test_preview_prints_valid_patch_without_modifying_file(bom):
    source = bom + b"* Gr\xc3\xb6\xc3\x9fe\r\nDATA category TYPE vbtyp."
    file = write_file("src/a b.abap", source)
    write_file("fix.patch", run_cli("check", "--fix", "--preview", Path.cwd()).stdout_bytes)
    assert file.read_bytes() == source
    run_git("apply", "fix.patch")
    assert file.read_bytes() == source.replace(b"vbtyp", b"vbtypl")


@posix_only
def test_fix_preserves_symlinks_and_permissions():
    target = write_file("store/a.abap", DECLARE_VBTYP)
    target.chmod(0o640)
    Path("link.abap").symlink_to(target)
    run_cli("check", "--fix", "link.abap")
    assert Path("link.abap").is_symlink() and target.read_text() == FIXED_DECLARATION
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_read_only_file_is_skipped_and_others_are_fixed():
    read_only_file, writable_file = (
        write_file("a.abap", DECLARE_VBTYP),
        write_file("b.abap", DECLARE_VBTYP),
    )
    read_only_file.chmod(0o444)
    assert re.search(r"a\.abap .* The file is read-only\.", run_cli("check", "--fix").stderr)
    assert (read_only_file.read_text(), writable_file.read_text()) == (
        DECLARE_VBTYP,
        FIXED_DECLARATION,
    )


def test_stale_review_does_not_modify_edited_file():
    assistant, file = Assistant(), write_file("a.abap", DECLARE_VBTYP)
    review = assistant.check(file)
    write_file(file, "WRITE 'A line that is long enough to be hit'.\n")
    assert assistant.fix(review) == []
    assert file.read_text() == "WRITE 'A line that is long enough to be hit'.\n"
