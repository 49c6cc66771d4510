"""In-process CLI runner, git helpers and ABAP snippets for tests."""

import json
import subprocess
from pathlib import Path

from click.testing import CliRunner

from s4lens.cli.main import program

READ_KONV = "SELECT SINGLE kwert FROM konv INTO amount WHERE knumv = number.\n"
WRITE_VBUK = "UPDATE vbuk SET gbstk = 'C' WHERE vbeln = number.\n"
READ_BSEG = "SELECT SINGLE dmbtr FROM bseg INTO amount WHERE belnr = number.\n"
DECLARE_VBTYP = "DATA category TYPE vbtyp.\n"
DECLARE_KONV = "DATA condition TYPE konv.\n"


def run_cli(*arguments, stdin=None):
    return CliRunner().invoke(program, list(map(str, arguments)), stdin, catch_exceptions=False)


def write_file(path, content):
    file = Path(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def list_findings(*arguments):
    """Run `check` with `arguments` and return the (path, line, object) of each finding."""
    result = run_cli("check", "--format", "json", *arguments)
    assert result.exit_code in (0, 1), result.output
    findings = json.loads(result.stdout)["findings"]
    return [
        (Path(finding["path"]).as_posix(), finding["line"], finding["object"])
        for finding in findings
    ]


def run_git(*arguments):
    identity_options = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    config_overrides = ("-c", "commit.gpgsign=false", "-c", "core.autocrlf=false")
    subprocess.run(
        ("git", *identity_options, *config_overrides, *arguments), check=True, capture_output=True
    )


def commit_all():
    run_git("add", "--all")
    run_git("commit", "--allow-empty", "--message", "Step")
