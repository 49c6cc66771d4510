import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from s4lens import Assistant
from s4lens.errors import InputError
from s4lens.files.atomic_write import replace_atomically
from s4lens.files.output import open_output
from tests.core.paths.helpers import create_project, ingest_successor
from tests.core.reports.helpers import READ_KONV, run_cli, write_file

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses symbolic links and /dev")

FIXABLE_SOURCE = "REPORT z.\nSELECT kwert FROM konv WHERE knumv = @number INTO TABLE @DATA(rows).\n"
CATALOG = "object,status\nZ_OLD_PRICE,removed\n"


@pytest.fixture
def outside_file(tmp_path, monkeypatch):
    """Make a new project the working directory, and return an empty file outside that project."""
    write_file("project/z.abap", READ_KONV)
    file = write_file(tmp_path / "outside/notes", "")
    monkeypatch.chdir("project")
    return file


def assert_refused(*arguments, directory="."):
    """Assert that the command `arguments` exits with 2 and changes no file in `directory`.

    SQLite's `-wal` and `-shm` files are ignored.
    """

    def read_files():
        files = (path for path in Path(directory).rglob("*") if path.is_file())
        return {file: file.read_bytes() for file in files if file.name[-4:] not in ("-wal", "-shm")}

    original_files = read_files()
    result = run_cli(*arguments)
    assert result.exit_code == 2, result.output
    assert read_files() == original_files


def test_output_cannot_replace_database_or_input():
    create_project(".", "ZCL_A")
    with closing(sqlite3.connect("other.dat")) as connection:
        connection.execute("CREATE TABLE items (name)")
    write_file("s4lens.toml", 'vocabulary = ["words.toml"]')
    write_file("words.toml", "")
    write_file("zexit.txt", f"REPORT zexit.\n{READ_KONV}")
    run_cli("check", "--write-baseline")
    Path("link.txt").symlink_to("zprice.abap")
    Path("hard.txt").hardlink_to("list.csv")
    for name in (
        *(f".s4lens/graph{suffix}" for suffix in (".db", ".db-wal", ".db.lock", ".slack.db")),
        *("other.dat", "other.dat-journal", "s4lens.toml", "words.toml", "s4lens-baseline.json"),
        *("list.csv", "zexit.txt", "link.txt", "hard.txt"),
    ):
        assert_refused("check", "-o", name)
        if name != "zexit.txt":  # `export` has no checked paths
            assert_refused("export", name, "--format", "cypher")


@pytest.mark.parametrize("name", ["plan.docx", "Slides.PPTX", "list.pdf"])
def test_output_cannot_replace_document_that_was_not_ingested(name):
    write_file("z.abap", READ_KONV)
    assert_refused("check", "-o", write_file(name, "content"))


def test_csv_export_cannot_replace_ingested_document():
    run_cli("ingest", write_file("nodes.csv", CATALOG))
    assert_refused("export", ".", "--format", "csv")


def test_report_cannot_replace_ingested_page_or_atc_export():
    write_file("z.abap", READ_KONV)
    run_cli("ingest", write_file("guide.html", "<p>Pricing conditions have a new table.</p>"))
    assert_refused("report", "-o", "guide.html")
    run_cli("report", "--xlsx", "list.xlsx")
    assert_refused("report", "--atc", "list.xlsx", "--xlsx", "list.xlsx")


@pytest.mark.parametrize("name", ["findings.txt", "findings.md"])
def test_output_replaces_previous_output(name):
    write_file("z.abap", READ_KONV)
    assert [run_cli("check", "-o", name).exit_code for _ in range(2)] == [1, 1]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("s4lens-report.html", ["report"]),
        ("s4lens-worklist.xlsx", ["report", "--atc", "atc.csv"]),
        ("s4lens-baseline.json", ["check", "--write-baseline"]),
        ("findings.sarif", ["check", "-o", "findings.sarif"]),
        (".s4lens/graph.db", ["ingest", "list.csv"]),
        (".s4lens/graph.db.lock", ["ingest", "list.csv"]),
        (".s4lens/.gitignore", ["ingest", "list.csv"]),
    ],
)
@pytest.mark.parametrize("target_name", ["notes", "missing"])
def test_output_does_not_follow_link_out_of_project(outside_file, name, arguments, target_name):
    write_file("list.csv", CATALOG)
    write_file("atc.csv", "Object Name,Check Title,Referenced Object\nZ,Simplification,KONV\n")
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).symlink_to(outside_file.with_name(target_name))
    assert_refused(*arguments, directory=outside_file.parent)


def test_linked_state_directory_is_written_only_if_named(outside_file):
    Path(".s4lens").symlink_to(outside_file.parent)
    assert_refused("ingest", write_file("list.csv", CATALOG), directory="..")
    with pytest.raises(InputError, match="outside the project"):
        _ = Assistant().conversations
    assert run_cli("ingest", "list.csv", "--db", ".s4lens/graph.db").exit_code == 0


@pytest.mark.parametrize("path", ["../outside/notes", "link/new.json", ".git/hooks/new", "z.abap"])
def test_baseline_in_settings_file_is_confined(outside_file, path):
    Path("link").symlink_to(outside_file.parent)
    write_file("s4lens.toml", f'baseline = "{path}"')
    assert_refused("check", "--write-baseline", directory="..")


def test_database_in_settings_file_is_read_only_outside_project(outside_file):
    ingest_successor("../outside", "ZCL_A")
    write_file("s4lens.toml", 'db = "../outside/.s4lens/graph.db"')
    assert "ZCL_A" in run_cli("explain", "z_old_price").stdout
    for arguments in (
        ["ingest", write_file("a.csv", CATALOG)],
        ["remove", "list.csv"],
        ["reindex"],
    ):
        assert_refused(*arguments, directory="..")


def test_path_from_flag_or_variable_may_be_outside_project(outside_file, monkeypatch):
    assert run_cli("check", "-o", "../outside/new/findings.txt").exit_code == 1
    assert "KONV" in Path("../outside/new/findings.txt").read_text()
    monkeypatch.setenv("S4LENS_BASELINE", str(outside_file))
    assert run_cli("check", "--write-baseline").exit_code == 0
    assert "KONV" in outside_file.read_text()


def test_fix_does_not_follow_link_out_of_project(outside_file):
    source = write_file(outside_file.with_name("zshared.abap"), FIXABLE_SOURCE)
    Path("zlink.abap").symlink_to(source)
    Path("linked").symlink_to(source.parent)
    for path in (".", "zlink.abap", "linked/zshared.abap"):
        assert "outside the project" in run_cli("check", path, "--fix", "--unsafe-fixes").stderr
    assert source.read_text() == FIXABLE_SOURCE
    run_cli("check", source, "--fix", "--unsafe-fixes")
    assert source.read_text() != FIXABLE_SOURCE


def test_fix_does_not_follow_link_out_of_nested_repository():
    source = write_file("zmine.abap", FIXABLE_SOURCE)
    write_file("clone/.git", "")
    Path("clone/z.abap").symlink_to("../zmine.abap")
    run_cli("check", "clone", "--fix", "--unsafe-fixes")
    assert source.read_text() == FIXABLE_SOURCE


def test_dev_stdout_appends_to_redirected_file():
    write_file("z.abap", READ_KONV)
    log = write_file("build.log", "first line\n")
    with log.open("ab") as stream:
        command = [sys.executable, "-m", "s4lens", "check", "z.abap", "-o", "/dev/stdout"]
        subprocess.run(command, stdout=stream, check=False)
    assert log.read_text().startswith("first line\nz.abap:1")


def test_named_pipe_is_written_directly():
    write_file("z.abap", READ_KONV)
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        run_cli("check", "z.abap", "-o", "pipe")
        assert b"KONV" in reader.read()


def test_failed_write_keeps_previous_content():
    file = write_file("findings.txt", "previous")
    with pytest.raises(KeyboardInterrupt), open_output(file) as stream:
        stream.write(b"partial")
        raise KeyboardInterrupt
    assert (file.read_text(), os.listdir()) == ("previous", ["findings.txt"])


def test_cache_write_replaces_link_and_keeps_target(outside_file):
    Path("cache").symlink_to(outside_file)
    with replace_atomically(Path("cache"), should_follow_link=False) as temporary_path:
        temporary_path.write_text("vectors")
    assert (Path("cache").read_text(), outside_file.read_text()) == ("vectors", "")
