import os
import shutil

import pytest

from tests.core.indexing.helpers import CATALOG_CSV, write_file


@pytest.fixture(autouse=True)
def _ingest_catalogs(assistant):
    for name in ("docs/a.csv", "docs/b.csv", "docs/share/team/c.csv"):
        write_file(name, CATALOG_CSV)
    assert assistant.ingest("docs").added == 3


def simulate_unmount(directory):
    os.rename(directory, "unmounted")
    os.mkdir(directory)


def test_empty_input_directory_is_not_pruned(assistant, run_cli):
    os.remove("docs/a.csv")
    os.remove("docs/b.csv")
    shutil.rmtree("docs/share")

    result = run_cli("ingest", "--prune", "docs", "--db", "graph.db")

    assert result.exit_code == 2 and "docs: The directory is empty" in result.stderr
    assert len(assistant.list_sources()) == 3
    assert len(assistant.remove_documents("docs")) == 3


def test_empty_mount_point_below_input_directory_is_not_pruned(assistant):
    simulate_unmount("docs/share")
    os.remove("docs/a.csv")

    report = assistant.ingest("docs", prune=True)

    assert (report.removed, [failure.path for failure in report.failed]) == (1, ["docs/share"])


def test_warning_about_empty_mount_point_does_not_recommend_pruning(assistant):
    simulate_unmount("docs/share")
    [warning] = assistant.ingest("docs").warnings
    assert warning.startswith("docs/share: ") and "--prune" not in warning


@pytest.mark.parametrize(
    ("delete", "path"),
    [
        (os.remove, "docs/share/team/c.csv"),
        (shutil.rmtree, "docs/share/team"),
        (shutil.rmtree, "docs/share"),
    ],
)
def test_last_file_of_subdirectory_is_pruned(assistant, delete, path):
    delete(path)
    report = assistant.ingest("docs", prune=True)
    assert (report.removed, report.failed) == (1, ())


def test_unlistable_directory_is_not_pruned(assistant, monkeypatch):
    def scan_or_fail(path, original_scandir=os.scandir):
        if os.path.basename(path) == "share":
            raise OSError(5, "Input/output error", path)
        return original_scandir(path)

    shutil.rmtree("docs/share/team")
    monkeypatch.setattr(os, "scandir", scan_or_fail)

    report = assistant.ingest("docs", prune=True)

    assert (report.removed, {failure.path for failure in report.failed}) == (0, {"docs/share"})
