from pathlib import Path

import pytest

from s4lens import Assistant
from tests.core.reports.helpers import READ_KONV, WRITE_VBUK, list_findings, run_cli, write_file

BASELINE_PATH = Path("s4lens-baseline.json")


def write_baseline(*arguments):
    assert run_cli("check", "--write-baseline", *arguments).exit_code == 0


def test_baseline_suppresses_moved_and_reformatted_statements():
    write_file("a.abap", READ_KONV + WRITE_VBUK)
    write_baseline()
    write_file("a.abap", "* New\n" + WRITE_VBUK.lower() + READ_KONV.replace(" INTO", "\n    INTO"))
    result = run_cli("check")
    assert result.exit_code == 0
    assert result.stdout == "No new findings in 1 file (4 lines). 2 more in the baseline.\n"
    assert len(list_findings("--no-baseline")) == 2


def test_copied_and_edited_statements_are_reported_as_new():
    write_file("a.abap", READ_KONV + WRITE_VBUK)
    write_baseline()
    write_file("a.abap", READ_KONV * 2 + WRITE_VBUK.replace("'C'", "'A'"))
    write_file("b.abap", READ_KONV)
    assert list_findings() == [("a.abap", 2, "KONV"), ("a.abap", 3, "VBUK"), ("b.abap", 1, "KONV")]


def test_baseline_applies_in_subdirectory_and_moved_checkout(monkeypatch, tmp_path):
    write_file("one/s4lens.toml", "")
    write_file("one/src/a.abap", READ_KONV)
    monkeypatch.chdir("one")
    write_baseline(tmp_path / "one")
    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(Path("one").rename("two") / "src")
    assert list_findings() == list_findings(Path.cwd()) == []


def test_partial_baseline_update_removes_stale_entries_and_keeps_other_directories():
    for name in ("sd/a.abap", "sd/gone.abap", "sd2/b.abap"):
        write_file(name, READ_KONV)
    write_baseline()
    Path("sd/gone.abap").unlink()
    write_baseline("sd")
    assert list_findings() == []
    assert "gone" not in BASELINE_PATH.read_text()


def test_unreadable_file_keeps_baseline_entries():
    file = write_file("a.abap", READ_KONV)
    write_baseline()
    original_bytes = BASELINE_PATH.read_bytes()
    file.unlink()
    assert run_cli("check", "--write-baseline", "a.abap").exit_code == 2
    assert BASELINE_PATH.read_bytes() == original_bytes


def test_assistant_reloads_changed_baseline():
    assistant, path = Assistant(), str(write_file("a.abap", READ_KONV).absolute())
    assert assistant.check_source(READ_KONV, path).findings
    write_baseline()
    assert not assistant.check_source(READ_KONV, path).findings


@pytest.mark.parametrize("content", ["<<<<<<< HEAD", "[]", '{"version": 1, "files": {"a": 1}}'])
@pytest.mark.parametrize("flags", [(), ("--write-baseline",)])
def test_invalid_baseline_is_rejected_and_not_overwritten(content, flags):
    write_file("a.abap", READ_KONV)
    write_file("other.json", content)
    result = run_cli("check", "--baseline", "other.json", *flags)
    assert result.exit_code == 2 and "not an s4lens baseline" in result.stderr
    assert Path("other.json").read_text() == content


def test_explicit_baseline_path_must_be_regular_file():
    write_file("src/a.abap", READ_KONV)
    assert "typo.json does not exist" in run_cli("check", "--baseline", "typo.json").stderr
    assert "not a regular file" in run_cli("check", "--baseline", "src").stderr
