"""Runs the real entry point with the Windows branches of click and s4lens enabled."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

from s4lens.cli import arguments
from s4lens.cli.main import main, program
from s4lens.command_line import LiteralCommand

KONV_READ = "SELECT kwert FROM konv INTO TABLE amounts WHERE knumv = number.\n"


@pytest.fixture
def run_on_windows(monkeypatch, capsys):
    # Patching os.name itself would make pathlib instantiate WindowsPath.
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    monkeypatch.setattr(arguments, "IS_WINDOWS", True)

    def run_program(*argv, entry_point=main):
        monkeypatch.setattr(sys, "argv", ["s4lens", *argv])
        with pytest.raises(SystemExit):
            entry_point()
        return capsys.readouterr()

    return run_program


def write_programs(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(KONV_READ)


def list_checked_paths(run_on_windows, *argv):
    review = json.loads(run_on_windows("check", "--format", "json", *argv).out)
    return sorted(Path(finding["path"]).as_posix() for finding in review["findings"])


def test_exclude_pattern_is_not_expanded(run_on_windows):
    write_programs("a_test.abap", "b_test.abap", "src/c_test.abap", "src/d.abap")
    assert list_checked_paths(run_on_windows, "src", "--exclude", "*_test*") == ["src/d.abap"]


@pytest.mark.parametrize(
    ("pattern", "expected_paths"),
    [
        ("src/*.abap", ["src/a.abap", "src/b.abap"]),
        ("src/**/c.abap", ["src/[a]/c.abap", "src/a/c.abap"]),
        ("src/[ab].abap", ["src/a.abap", "src/b.abap"]),
        ("src/[a]", ["src/[a]/c.abap"]),
        ("src/[a]/*.abap", ["src/[a]/c.abap"]),
        ("$TMP", ["$TMP/d.abap"]),
    ],
)
def test_path_argument_is_expanded(run_on_windows, monkeypatch, pattern, expected_paths):
    monkeypatch.setenv("TMP", "src")
    write_programs("src/a.abap", "src/b.abap", "src/a/c.abap", "src/[a]/c.abap", "$TMP/d.abap")
    assert list_checked_paths(run_on_windows, pattern) == expected_paths


def test_unmatched_pattern_is_reported(run_on_windows):
    assert "*.abap" in run_on_windows("check", "*.abap").err


def test_question_is_not_expanded(run_on_windows, monkeypatch):
    monkeypatch.setenv("TMP", "temporary")
    Path("konvx").touch()
    output = run_on_windows("search", "--format", "json", "$TMP", "konv?").out
    assert json.loads(output)["question"] == "$TMP konv?"


def test_ingest_and_remove_expand_wildcards(run_on_windows):
    for name in ("a", "b"):
        Path(f"{name}.csv").write_text(f"object,status\nZ_{name},removed\n")
    assert "2 added" in run_on_windows("ingest", "*.csv").out
    assert run_on_windows("remove", "?.csv").out == "Removed a.csv\nRemoved b.csv\n"


def test_single_path_argument_rejects_multiple_matches(run_on_windows):
    write_programs("a.abap", "b.abap")
    assert "*.abap matches 2 paths" in run_on_windows("propose", "*.abap").err


def test_home_directory_is_expanded(run_on_windows, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    write_programs("home/a.abap")
    run_on_windows("check", "~/*.abap", "--output", "~/findings.txt")
    assert "KONV" in Path("home/findings.txt").read_text(encoding="utf-8")


def test_literal_command_does_not_expand_options(run_on_windows):
    @click.command(cls=LiteralCommand)
    @click.option("--pattern")
    def print_pattern(pattern):
        click.echo(pattern)

    write_programs("a.abap")
    assert run_on_windows("--pattern", "*", entry_point=print_pattern).out == "*\n"


def test_every_path_parameter_declares_expansion():
    context = click.Context(program)
    for name in program.list_commands(context):
        for parameter in program.get_command(context, name).params:
            if isinstance(parameter.type, click.Path | click.File):
                assert isinstance(parameter, arguments.PathArgument | arguments.PathOption), name
