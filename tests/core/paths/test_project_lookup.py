import json
from pathlib import Path

import pytest

from s4lens import Assistant
from s4lens.settings import Settings, find_project_root
from tests.core.paths.helpers import (
    CALL_OLD_PRICE,
    check_successors,
    create_project,
    ingest_successor,
)
from tests.core.reports.helpers import (
    READ_KONV,
    commit_all,
    list_findings,
    run_cli,
    run_git,
    write_file,
)

BOTH_SUCCESSORS = [("a/zprice.abap", "ZCL_A"), ("b/zprice.abap", "ZCL_B")]


@pytest.fixture(params=[".git/HEAD", ".git"], ids=["clone", "worktree"])
def clone(request):
    write_file(Path("clone", request.param), "gitdir: elsewhere\n")
    write_file("clone/src/zprice.abap", CALL_OLD_PRICE)
    return Path("clone").absolute()


@pytest.fixture
def two_projects():
    create_project("a", "ZCL_A")
    create_project("b", "ZCL_B")


@pytest.mark.parametrize("path", ["a", "a/zprice.abap", "b/../a"])
def test_database_is_found_from_checked_path(two_projects, path):
    successors, stderr = check_successors(path)
    assert [successor for _, successor in successors] == ["ZCL_A"]
    assert not stderr


def test_database_is_found_from_stdin_filename(two_projects):
    successors, _ = check_successors("--stdin-filename", "b/new/z.abap", stdin=CALL_OLD_PRICE)
    assert successors == [("b/new/z.abap", "ZCL_B")]


def test_linked_path_uses_project_of_its_target():
    create_project("a", "ZCL_A")
    ingest_successor(".", "ZCL_OUTER")
    write_file("a/src/z.abap", CALL_OLD_PRICE)
    Path("link").symlink_to("a/src")
    assert check_successors("link")[0] == [("link/z.abap", "ZCL_A")]


def test_path_without_project_uses_database_of_working_directory(monkeypatch):
    ingest_successor("work", "ZCL_A")
    write_file("src/z.abap", CALL_OLD_PRICE)
    monkeypatch.chdir("work")
    assert check_successors("../src") == ([("../src/z.abap", "ZCL_A")], "")


@pytest.mark.parametrize(
    ("directory", "path"), [(".", "clone"), (".", "."), ("clone", "."), ("clone/src", ".")]
)
def test_database_above_git_root_is_named_and_not_used(clone, monkeypatch, directory, path):
    ingest_successor(".", "ZCL_A")
    database = Path(".s4lens/graph.db").absolute()
    monkeypatch.chdir(directory)
    successors, stderr = check_successors(path)
    assert successors == []
    assert f"{database} is not used for {clone}" in stderr
    successors, stderr = check_successors(path, "--db", database)
    assert (len(successors), stderr) == (1, "")


def test_ingest_in_repository_creates_its_own_database(clone, monkeypatch):
    ingest_successor(".", "ZCL_A")
    monkeypatch.chdir(clone)
    result = run_cli("ingest", write_file("b.csv", "object,status\nZB_THING,removed\n"))
    assert "git root" in result.stderr
    assert Path(".s4lens/graph.db").exists()
    assert check_successors() == ([], "")


def test_settings_above_git_root_are_named_and_not_used(clone):
    write_file("s4lens.toml", 'ignore_rules = ["removed-object"]')
    write_file("clone/z.abap", READ_KONV)
    successors, stderr = check_successors("clone")
    assert len(successors) == 1
    assert "s4lens.toml are not used" in stderr


def test_editor_lookup_stops_at_git_root(clone, tmp_path):
    write_file("s4lens.toml", 'release = "1709"')
    root = find_project_root(clone / "src", tmp_path)
    settings = Settings.load(root)
    assert (root, settings.release) == (clone, None)
    assert "git root" in settings.warnings[0]


@pytest.mark.parametrize("settings_directory", ["a/src", "."])
def test_database_hidden_by_settings_file_is_named(monkeypatch, tmp_path, settings_directory):
    ingest_successor("a", "ZCL_A")
    write_file("a/src/z.abap", CALL_OLD_PRICE)
    write_file(Path(settings_directory, "s4lens.toml"), 'release = "2023"')
    monkeypatch.chdir("a/src")
    assert f"{tmp_path / 'a/.s4lens/graph.db'} is not used" in check_successors()[1]


def test_configured_database_of_working_directory_is_named():
    write_file("s4lens.toml", 'db = "team.db"')
    run_cli("ingest", write_file("list.csv", "object,status\nZ_OLD_PRICE,removed\n"))
    create_project("a", "ZCL_A")
    write_file("a/s4lens.toml", "")
    assert "team.db is not used" in check_successors("a")[1]


def test_settings_file_may_keep_database_above_git_root(clone):
    ingest_successor(".", "ZCL_A")
    write_file("clone/s4lens.toml", 'db = "../.s4lens/graph.db"')
    assert check_successors("clone") == ([("clone/src/zprice.abap", "ZCL_A")], "")


@pytest.mark.parametrize("paths", [["a", "b"], ["."], ["b/zprice.abap", "a"], [".", "a"]])
def test_each_project_gets_its_own_verdicts(two_projects, paths):
    assert check_successors(*paths)[0] == BOTH_SUCCESSORS


def test_nested_project_can_be_excluded(two_projects):
    assert check_successors("--exclude", "b")[0] == BOTH_SUCCESSORS[:1]


def test_report_uses_database_of_each_project(two_projects):
    assert run_cli("report", ".").exit_code == 0
    page = Path("s4lens-report.html").read_text(encoding="utf-8")
    assert "Use ZCL_A" in page
    assert "Use ZCL_B" in page


def test_assistant_reviews_path_with_its_project(two_projects):
    findings = Assistant().check("a", "b").findings
    assert [finding.successors for finding in findings] == [("ZCL_A",), ("ZCL_B",)]
    assert Assistant.open_project("b").explain("Z_OLD_PRICE").verdict.successors == ("ZCL_B",)


def test_each_project_gets_its_own_baseline(two_projects, monkeypatch):
    run_cli("check", "--write-baseline")
    assert list_findings() == []
    assert list(json.loads(Path("b/s4lens-baseline.json").read_text())["files"]) == ["zprice.abap"]
    monkeypatch.chdir("a")
    assert list_findings() == []


def test_projects_cannot_write_one_baseline(two_projects):
    result = run_cli("check", "a", "b", "--write-baseline", "--baseline", "shared.json")
    assert result.exit_code == 2
    assert not Path("shared.json").exists()


def test_clone_without_s4lens_files_uses_baseline_of_working_directory(clone):
    write_file("clone/z.abap", READ_KONV)
    run_cli("check", "clone", "--write-baseline")
    assert list(json.loads(Path("s4lens-baseline.json").read_text())["files"]) == ["clone/z.abap"]
    assert list_findings("clone") == []


def test_diff_covers_nested_project_and_skips_nested_repository():
    run_git("init")
    write_file("a/s4lens.toml", "")
    commit_all()
    run_git("init", "vendor")
    write_file("vendor/s4lens.toml", "")
    write_file("vendor/z.abap", READ_KONV)
    write_file("a/z.abap", READ_KONV)
    assert list_findings("--diff", "HEAD") == [("a/z.abap", 1, "KONV")]
