"""Tests of how omissions are counted and listed, and of runs that check nothing."""

import json
from pathlib import Path

import pytest

from s4lens import Assistant
from tests.core.reports.helpers import (
    READ_KONV,
    WRITE_VBUK,
    commit_all,
    run_cli,
    run_git,
    write_file,
)

PSEUDO_COMMENT = '"#EC CI_DB_OPERATION_OK[2220005]\n'
OVERRIDE_TOML = '[overrides.VBUK]\nstatus = "unaffected"\nreason = "Archived documents only."\n'
EXPECTED_SUMMARY_TEXT = (
    "1 finding suppressed by pseudo-comments. 1 finding suppressed by overrides. "
    "1 finding suppressed by ignore"
)
OUTPUT_FORMATS = ("text", "concise", "markdown", "sarif", "github", "gitlab")


@pytest.fixture
def project():
    write_file("s4lens.toml", f'ignore_rules = ["native-sql"]\n{OVERRIDE_TOML}')
    write_file("src/zcomment.abap", READ_KONV + PSEUDO_COMMENT)
    write_file("src/zoverride.abap", WRITE_VBUK)
    write_file("src/zrule.abap", "EXEC SQL.\nDELETE FROM ztable\nENDEXEC.\n")
    write_file("src/zbaseline.abap", READ_KONV)
    write_file("src/zdynamic.abap", "DELETE FROM (name).\n")
    write_file("src/zform.ssfo.xml", "<abapGit/>")
    assert run_cli("check", "--write-baseline").exit_code == 0


def get_output(result):
    return result.stdout + result.stderr


def get_json_review(*arguments):
    return json.loads(run_cli("check", "--format", "json", *arguments).stdout)


@pytest.mark.parametrize(
    "arguments",
    [
        *(("check", "--format", name) for name in OUTPUT_FORMATS),
        ("check", "--fix"),
        ("check", "--preview"),
        ("check", "-o", "result.log"),
        ("report",),
    ],
)
def test_summary_counts_omissions_and_flag_lists_them(project, arguments):
    result = run_cli(*arguments, "--db", "missing.db")
    assert result.exit_code == 0
    assert EXPECTED_SUMMARY_TEXT in get_output(result)
    assert "1 file not read. 1 statement not judged. The database missing.db" in get_output(result)
    assert ("1 more in the baseline." in get_output(result)) == (arguments[0] == "check")
    assert "zoverride.abap" not in get_output(result)
    output = get_output(run_cli(*arguments, "--show-skipped"))
    for name in ("zcomment", "zoverride", "zrule", "zdynamic", "zform", "Archived documents"):
        assert name in output


def test_json_lists_suppressed_findings(project):
    review = get_json_review()
    assert [
        (Path(entry["path"]).stem, entry["line"], entry["suppressed_by"], entry["reason"])
        for entry in review["suppressed"]
    ] == [
        ("zcomment", 1, "pseudo_comment", None),
        ("zoverride", 1, "override", "Archived documents only."),
        ("zrule", 1, "ignored_rule", None),
        ("zbaseline", 1, "baseline", None),
    ]
    assert review["counts"] == {
        "unread_files": 1,
        "unjudged_statements": 1,
        "suppressed": {"pseudo_comment": 1, "override": 1, "ignored_rule": 1, "baseline": 1},
    }


@pytest.mark.parametrize(
    ("override", "expected_counts"),
    [
        ('status = "unaffected"', (0, 1)),
        ('status = "unknown"', (0, 1)),
        ('successors = ["ZCL_STATUS"]', (1, 0)),
    ],
)
def test_override_is_counted_only_if_it_removes_or_weakens_a_finding(override, expected_counts):
    write_file("s4lens.toml", f'[overrides.VBUK]\n{override}\nreason = "Agreed."\n')
    write_file("ztop.abap", "CONSTANTS c_table TYPE tabname VALUE 'VBUK'.\n")
    write_file("zmain.abap", "REPORT zmain.\nINCLUDE ztop.\nDELETE FROM (c_table).\n")
    review = get_json_review()
    assert (len(review["findings"]), len(review["suppressed"])) == expected_counts


def test_diff_counts_only_changed_omissions(project):
    run_git("init")
    commit_all()
    assert run_cli("check", "--diff", "HEAD").stdout == "No files were checked.\n"
    write_file("src/zbaseline.abap", READ_KONV + PSEUDO_COMMENT)
    write_file("src/zcomment.abap", f"WRITE 1.\n{READ_KONV}{PSEUDO_COMMENT}")
    write_file("src/ztable.tabl.xml", "<abapGit/>")
    review = get_json_review("--diff", "HEAD")
    assert [Path(entry["path"]).name for entry in review["suppressed"]] == ["zbaseline.abap"]
    assert [Path(entry["path"]).name for entry in review["skipped"]] == ["ztable.tabl.xml"]


def test_unread_files_of_one_type_share_a_line():
    write_file("a.abap", "WRITE 1.\n")
    for index in range(50):
        write_file(f"z{index}.tabl.xml", "<abapGit/>")
    result = run_cli("check")
    assert (result.exit_code, result.stdout.count(".tabl.xml")) == (0, 1)
    assert run_cli("check", "--show-skipped").stdout.count(".tabl.xml") == 50


@pytest.mark.parametrize("command", ["check", "report"])
@pytest.mark.parametrize(
    ("arguments", "expected_status"),
    [
        (("docs",), 2),
        (("docs/notes.txt",), 2),
        (("docs", "--exclude", "vendor"), 2),
        (("src", "--no-builtin"), 2),
        (("src", "docs"), 0),
        (("src", "--exclude", "*.abap"), 0),
        (("src", "--exclude", "src"), 0),
        (("src/a.abap", "--exclude", "src"), 0),
    ],
)
def test_run_without_source_or_knowledge_fails(command, arguments, expected_status):
    write_file("src/a.abap", "WRITE 1.\n")
    write_file("docs/notes.txt", "We read KONV.\n")
    write_file("docs/vendor/zorders.prog", READ_KONV)
    assert run_cli(command, *arguments).exit_code == expected_status


def test_override_counts_as_knowledge():
    write_file("s4lens.toml", OVERRIDE_TOML)
    write_file("a.abap", WRITE_VBUK)
    assert run_cli("check", "--no-builtin").exit_code == 0


def test_empty_standard_input_fails_unless_it_names_a_file():
    assert run_cli("check", "-", stdin="").exit_code == 2
    assert run_cli("check", "--stdin-filename", "a.abap", stdin="").exit_code == 0


def test_baseline_keeps_entries_that_a_run_could_not_check():
    source_file = write_file("src/a.txt", READ_KONV)
    run_cli("check", "--write-baseline")
    expected_baseline = Path("s4lens-baseline.json").read_text()
    assert "KONV" in expected_baseline
    assert run_cli("check", "--write-baseline", "--no-builtin").exit_code == 2
    source_file.unlink()
    assert run_cli("check", "--write-baseline").exit_code == 2
    Path("src").rmdir()
    Path("src").symlink_to("unmounted", target_is_directory=True)
    write_file("b.abap", "WRITE 1.\n")
    assert run_cli("check", "--write-baseline").exit_code == 0
    assert Path("s4lens-baseline.json").read_text() == expected_baseline


@pytest.mark.parametrize("output_format", ["markdown", "sarif", "github", "gitlab"])
def test_report_format_has_no_absolute_path(project, output_format):
    result = run_cli(
        "check", Path.cwd(), "--format", output_format, "--no-baseline", "--show-skipped",
        "--db", Path("missing.db").absolute(),
    )  # fmt: skip
    assert "src/zbaseline.abap" in result.stdout
    assert Path.cwd().name not in result.stdout


def test_object_with_omissions_and_its_callers_are_incomplete(project):
    write_file("src/zcaller.abap", "SUBMIT zcomment.\n")
    write_file("src/zmain.abap", "INCLUDE zunread.\n")
    write_file("src/zunread.inc", READ_KONV)
    write_file("src/zdialog.prog.abap", "WRITE 1.\n")
    write_file("src/zdialog.prog.xml", "<FLOW_LOGIC>")
    write_file("src/zclean.abap", "WRITE 1.\n")
    objects = Assistant().impact("src").objects
    assert {item.name for item in objects if not item.is_incomplete} == {"ZBASELINE", "ZCLEAN"}
