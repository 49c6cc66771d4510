import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.core.reports.helpers import (
    DECLARE_KONV,
    READ_BSEG,
    READ_KONV,
    WRITE_VBUK,
    list_findings,
    run_cli,
    write_file,
)


@pytest.mark.parametrize(
    ("source", "flags", "expected_status"),
    [
        ("WRITE 'fine'.\n", (), 0),
        (READ_KONV, (), 1),
        (READ_KONV, ("--fail-on", "never"), 0),
        (READ_BSEG, (), 0),
        (READ_BSEG, ("--fail-on", "WARNING"), 1),
        (DECLARE_KONV, ("--all", "--fail-on", "warning"), 0),
        (DECLARE_KONV, ("--fail-on", "hint"), 1),
        (READ_KONV, ("--ignore-rule", "removed-object"), 0),
    ],
)
def test_exit_status_depends_on_fail_on_threshold(source, flags, expected_status):
    write_file("a.abap", source)
    assert run_cli("check", *flags).exit_code == expected_status


def test_missing_file_exits_2_and_other_files_are_reported():
    write_file("a.abap", READ_KONV)
    result = run_cli("check", "a.abap", "missing.abap", "--format", "json", "--fail-on", "never")
    assert result.exit_code == 2
    assert "missing.abap" in result.stderr
    review = json.loads(result.stdout)
    assert [finding["object"] for finding in review["findings"]] == ["KONV"]
    assert [entry["path"] for entry in review["skipped"]] == ["missing.abap"]


def test_directory_without_source_is_an_error():
    result = run_cli("check")
    assert (result.exit_code, result.stderr) == (
        2,
        f"Error: No ABAP source found in {Path.cwd()}.\n",
    )


def test_json_contains_documented_fields():
    write_file("a.abap", "SELECT SINGLE kwert\n  FROM konv\n  INTO amount.\n")
    (finding,) = json.loads(run_cli("check", "--format", "json").stdout)["findings"]
    expected = {
        **{"path": "a.abap", "line": 2, "column": 8, "first_line": 1, "last_line": 3},
        **{"rule": "removed-object", "severity": "error", "object": "KONV", "access": "read"},
    }
    assert expected.items() <= finding.items()
    assert "PRCD_ELEMENTS" in finding["successors"] and "2220005" in finding["notes"]
    assert {"quote", "source", "title", "page"} <= finding["evidence"][0].keys()


def test_batched_json_output_is_single_document():
    write_file("a.abap", WRITE_VBUK * 1001)
    assert [line for _, line, _ in list_findings()] == list(range(1, 1002))


def test_all_flag_enables_hints_and_exclude_skips_files():
    write_file("a.abap", DECLARE_KONV)
    write_file("old/b.abap", READ_KONV)
    assert list_findings("--exclude", "old") == []
    assert list_findings("--exclude", "old", "--all") == [("a.abap", 1, "KONV")]


def test_stdin_encoding_is_detected():
    result = run_cli("check", "-", "--format", "concise", stdin=READ_KONV.encode("utf-16"))
    assert result.exit_code == 1
    assert result.stdout.startswith("-:1:26: error: ")


def test_stdin_filename_resolves_includes():
    write_file("src/ztop.prog.abap", "DATA vbup TYPE TABLE OF string.\n")
    source = "REPORT zmain.\nINCLUDE ztop.\nDELETE vbup FROM 2.\n" + READ_KONV
    name = str(Path("src/zmain.prog.abap"))
    result = run_cli("check", "--stdin-filename", name, "--format", "json", stdin=source)
    findings = json.loads(result.stdout)["findings"]
    assert [(finding["path"], finding["object"]) for finding in findings] == [(name, "KONV")]


def test_output_does_not_overwrite_input_file():
    source_file = write_file("zprices.txt", READ_KONV)
    assert run_cli("check", "zprices.txt", "-o", source_file.absolute()).exit_code == 2
    assert source_file.read_text() == READ_KONV


def test_missing_file_is_not_reported_as_success():
    result = run_cli("check", "missing.abap")
    assert result.exit_code == 2
    assert "No files were checked. 1 file not read.\n" in result.stdout


def test_output_file_is_written_as_utf8():
    write_file("größe.abap", READ_KONV)
    result = run_cli("check", "--format", "json", "-o", "out/review.json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert json.loads(Path("out/review.json").read_bytes())["findings"][0]["path"] == "größe.abap"


@pytest.mark.parametrize(
    "flags",
    [
        ("--unsafe-fixes",),
        ("--preview", "--format", "json"),
        ("--write-baseline", "--fix"),
        ("-", "a.abap"),
        ("a.abap", "--stdin-filename", "b.abap"),
        ("--diff", ""),
        ("-o", "a.abap"),
        ("--write-baseline", "-o", "accepted.json"),
    ],
)
def test_conflicting_options_are_rejected_before_writing(flags):
    write_file("a.abap", READ_KONV)
    assert run_cli("check", *flags).exit_code == 2
    assert [path.name for path in Path().iterdir()] == ["a.abap"]
    assert Path("a.abap").read_text() == READ_KONV


def test_check_imports_only_required_modules():
    write_file("a.abap", READ_KONV)
    command = (sys.executable, "-X", "importtime", "-m", "s4lens", "check")
    process = subprocess.run(command, capture_output=True, text=True)
    imported_modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert process.returncode == 1
    assert "s4lens.reports.text" in imported_modules
    assert imported_modules.isdisjoint(
        {"xlsxwriter", "numpy", "spacy", "s4lens.review.diff.git", "difflib"}
    )
