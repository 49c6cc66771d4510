"""Run the s4lens commands of the CI examples in docs/check.md in a real git repository."""

import json
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from tests.core.reports.helpers import READ_KONV, WRITE_VBUK, commit_all, run_git, write_file

CHECK_MANUAL_TEXT = (Path(__file__).parents[3] / "docs" / "check.md").read_text(encoding="utf-8")

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="requires a POSIX shell")


def load_ci_example(heading):
    return yaml.safe_load(
        re.search(rf"# {heading}\n.*?```yaml\n(.*?)```", CHECK_MANUAL_TEXT, re.DOTALL)[1]
    )


def run_script(commands, **variables):
    """Run `commands`, except `pip install`, in one `sh -e`, and return the completed process.

    `variables` are added to the environment, and inherited `CI_*` variables are removed.
    """
    script = "\n".join(command for command in commands if not command.startswith("pip install"))
    search_path = os.pathsep.join((sysconfig.get_path("scripts"), os.environ["PATH"]))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CI_")}
    return subprocess.run(
        ("sh", "-ec", script),
        env=environment | {"PATH": search_path} | variables,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def run_workflow(workflow, **variables):
    steps = workflow["jobs"]["s4lens"]["steps"]
    return run_script([step["run"] for step in steps if "run" in step], **variables)


def run_gitlab_job(**variables):
    """Run the GitLab job with the environment `variables`.

    Return the exit status and a mapping from each reported fingerprint to its path.
    """
    job = load_ci_example("GitLab")["s4lens"]
    result = run_script(job["script"], **variables)
    report_path = Path(job["artifacts"]["reports"]["codequality"])
    issues = json.loads(report_path.read_bytes())
    report_path.unlink()
    return result.returncode, {issue["fingerprint"]: issue["location"]["path"] for issue in issues}


@pytest.fixture(autouse=True)
def base_commit():
    """Create a git repository with one commit on `main`, and return the commit hash.

    The commit has two files with errors. A new `feature` branch is checked out.
    """
    run_git("init", "--initial-branch", "main")
    write_file("src/legacy.abap", READ_KONV)
    write_file("src/fixed.abap", WRITE_VBUK)
    commit_all()
    run_git("update-ref", "refs/remotes/origin/main", "HEAD")
    run_git("switch", "--create", "feature")
    return subprocess.check_output(("git", "rev-parse", "HEAD"), text=True).strip()


def commit_feature():
    write_file("src/legacy.abap", "CLEAR amount.\n" + READ_KONV)
    write_file("src/fixed.abap", "CLEAR amount.\n")
    write_file("src/added.abap", WRITE_VBUK.replace("number", "other"))
    commit_all()


def test_github_workflow_reports_only_new_findings():
    commit_feature()
    workflow = load_ci_example("GitHub Actions")
    result = run_workflow(workflow, GITHUB_BASE_REF="main", GITHUB_STEP_SUMMARY="summary.md")
    assert result.returncode == 1
    assert re.findall(r"::error file=(.*?),", result.stdout) == ["src/added.abap"]
    summary = Path("summary.md").read_text(encoding="utf-8")
    assert "added.abap" in summary and "legacy.abap" not in summary


def test_code_scanning_workflow_uploads_all_findings():
    commit_feature()
    workflow = load_ci_example("GitHub code scanning")
    assert workflow["permissions"]["security-events"] == "write"
    assert set(workflow[True]) == {"push", "pull_request"}  # YAML 1.1 parses `on` as true
    assert run_workflow(workflow).returncode == 0
    upload_step = workflow["jobs"]["s4lens"]["steps"][-1]
    (run,) = json.loads(Path(upload_step["with"]["sarif_file"]).read_bytes())["runs"]
    locations = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    paths = [location["artifactLocation"]["uri"] for location in locations]
    assert paths == ["src/added.abap", "src/legacy.abap"]


def test_gitlab_reports_differ_only_by_new_and_fixed_findings(base_commit):
    rules = load_ci_example("GitLab")["s4lens"]["rules"]
    assert {"if": "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"} in rules
    base_status, base_report = run_gitlab_job(CI_PIPELINE_SOURCE="push")
    commit_feature()
    head_status, head_report = run_gitlab_job(
        CI_PIPELINE_SOURCE="merge_request_event",
        CI_MERGE_REQUEST_DIFF_BASE_SHA=base_commit,
        CI_MERGE_REQUEST_TARGET_BRANCH_SHA="",
    )
    assert (base_status, head_status) == (0, 1)
    assert [path for _, path in head_report.items() - base_report.items()] == ["src/added.abap"]
    assert [path for _, path in base_report.items() - head_report.items()] == ["src/fixed.abap"]


def test_gitlab_merged_results_pipeline_ignores_target_branch_errors(base_commit):
    write_file("src/clean.abap", "CLEAR amount.\n")
    commit_all()
    run_git("switch", "main")
    commit_feature()
    run_git("switch", "--detach")
    run_git("merge", "--no-edit", "feature")
    status, report = run_gitlab_job(
        CI_PIPELINE_SOURCE="merge_request_event",
        CI_MERGE_REQUEST_DIFF_BASE_SHA=base_commit,
        CI_MERGE_REQUEST_TARGET_BRANCH_SHA="main",
    )
    assert status == 0 and "src/added.abap" in report.values()


@pytest.mark.parametrize(("added_line", "expected_status"), [("CLEAR a.\n", 0), (WRITE_VBUK, 1)])
def test_pre_commit_hook_blocks_only_new_errors(added_line, expected_status):
    (hook,) = load_ci_example("pre-commit")["repos"][0]["hooks"]
    write_file("src/legacy.abap", READ_KONV + added_line)
    run_git("add", "--all")
    assert run_script([f"{hook['entry']} src/legacy.abap"]).returncode == expected_status
