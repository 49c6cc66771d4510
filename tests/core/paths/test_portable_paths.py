import os
import zipfile
from pathlib import Path

import pytest

from s4lens.domain.findings import Review, Skipped
from s4lens.files.portable_paths import shorten_paths, shorten_paths_in_text, shorten_source
from s4lens.reports.portable import remove_absolute_paths
from tests.core.paths.helpers import CALL_OLD_PRICE
from tests.core.reports.helpers import READ_KONV, run_cli, write_file

DIRECTORY_NAME = "Confidential"


@pytest.fixture(params=["work", f"{DIRECTORY_NAME} Client"], ids=["outside", "inside"])
def source_directory(request, tmp_path, monkeypatch):
    """Ingest two conflicting catalogs by absolute path, and return the absolute ABAP directory.

    The working directory changes to one that either contains these files or does not.
    """
    root = tmp_path / f"{DIRECTORY_NAME} Client/2027"
    write_file(root / "abap/zprice.abap", f"{CALL_OLD_PRICE}{READ_KONV}SELECT * FROM (name).\n")
    write_file(root / "abap/sources.zip", b"PK\x03\x04")
    write_file(root / "docs/a.csv", "object,type,status\nZ_OLD_PRICE,function,removed\n")
    write_file(root / "docs/b.csv", "object,type,status\nZ_OLD_PRICE,function,unaffected\n")
    (tmp_path / request.param).mkdir(exist_ok=True)
    monkeypatch.chdir(request.param)
    assert run_cli("ingest", root / "docs").exit_code == 0
    return root / "abap"


def test_reports_contain_no_absolute_path(source_directory):
    outputs = {
        name: run_cli("check", source_directory, "--format", name).stdout
        for name in ("markdown", "sarif", "gitlab", "github")
    }
    run_cli("report", source_directory, "--xlsx", "list.xlsx")
    outputs["page"] = Path("s4lens-report.html").read_text(encoding="utf-8")
    with zipfile.ZipFile("list.xlsx") as archive:
        outputs["worklist"] = archive.read("xl/sharedStrings.xml").decode()
    run_cli("check", source_directory, "--write-baseline")
    outputs["baseline"] = Path("s4lens-baseline.json").read_text()
    assert [name for name, text in outputs.items() if "zprice.abap" not in text] == []
    assert [name for name, text in outputs.items() if DIRECTORY_NAME in text] == []
    assert run_cli("check", source_directory).exit_code == 0


@pytest.mark.parametrize("output_format", ["text", "json"])
def test_terminal_and_json_keep_absolute_paths(source_directory, output_format):
    assert DIRECTORY_NAME in run_cli("check", source_directory, "--format", output_format).stdout


def test_external_files_with_equal_names_stay_distinct(tmp_path, monkeypatch):
    for name in ("a/.git", "b/.git", "work/.git"):
        write_file(name, "")
    monkeypatch.chdir("work")
    paths = [str(tmp_path / name / "src/z.abap") for name in ("a", "b", "work")]
    assert list(shorten_paths(paths).values()) == ["a/src/z.abap", "b/src/z.abap", "src/z.abap"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("C:/Users/jane/list.csv", "list.csv"),
        ("C:\\Users\\jane\\list.csv", "list.csv"),
        ("//server/share/list.csv", "list.csv"),
        ("/home/jane/list.csv", "list.csv"),
        ("../../home/jane/list.csv", "list.csv"),
        ("docs/list.csv", "docs/list.csv"),
        ("https://wiki.example/pricing", "https://wiki.example/pricing"),
    ],
)
def test_shorten_source(source, expected):
    assert shorten_source(source) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Cannot read C:\\Users\\Jane Doe\\z.abap.", "Cannot read z.abap."),
        ("Denied: 'C:\\\\Users\\\\jane\\\\z.abap'", "Denied: 'z.abap'"),
        ("\\\\server\\share\\src\\z.abap is locked.", "z.abap is locked."),
        ("/home/jane/a.abap includes /srv/b.abap.", "a.abap includes b.abap."),
        ("Include /ACME/TOP and/or https://a.example/b/c", None),
        ("Include /acme/top is missing.", None),
    ],
)
def test_shorten_paths_in_text(text, expected):
    assert shorten_paths_in_text(text) == (expected or text)


def test_skip_reason_loses_directory_with_spaces():
    file = write_file("My Client/z.abap", "").absolute()
    review = Review(skipped=(Skipped("z.abap", None, f"Cannot read {os.fspath(file)}."),))
    assert remove_absolute_paths(review).skipped[0].reason == "Cannot read z.abap."
