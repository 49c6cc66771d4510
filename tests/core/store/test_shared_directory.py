"""Two real user IDs access one database in a directory that both can write to."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from s4lens.store.connections import get_wal_and_shm_paths
from tests.core.store.user_process import start_user_process

pytestmark = pytest.mark.skipif(
    os.name != "posix" or os.geteuid() != 0, reason="switching user IDs requires POSIX and root"
)

OWNER_ID, OTHER_USER_ID, TEAM_GROUP_ID = 61001, 61002, 61000


@pytest.fixture(scope="module")
def owner():
    with start_user_process(OWNER_ID, TEAM_GROUP_ID) as call:
        yield call


@pytest.fixture(scope="module")
def other_user():
    with start_user_process(OTHER_USER_ID, TEAM_GROUP_ID) as call:
        yield call


@pytest.fixture
def path(owner):
    # pytest's tmp_path is accessible only to the user who runs the tests.
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        database_path = Path(directory, "graph.db")
        assert owner("write_document", database_path, "a") is None
        yield database_path


def delete_auxiliary_files(path):
    """Delete the WAL and lock files of `path`, to simulate a copied database."""
    for file in path.parent.glob(f"{path.name}?*"):
        file.unlink()


def assign_to_other_user(*files):
    for file in files:
        os.chown(file, OTHER_USER_ID, OTHER_USER_ID)


@pytest.mark.parametrize("directory_mode", [0o777, 0o1777])
@pytest.mark.parametrize("is_copy", [False, True])
def test_reader_does_not_block_next_write(owner, other_user, path, directory_mode, is_copy):
    path.parent.chmod(directory_mode)
    if is_copy:
        delete_auxiliary_files(path)
    assert other_user("read_sources", path) == ["a"]
    assert {file.stat().st_uid for file in path.parent.iterdir()} == {OWNER_ID}
    assert owner("write_document", path, "b") is None
    assert other_user("read_sources", path) == ["a", "b"]


def test_reader_snapshot_is_isolated_from_concurrent_write(owner, other_user, path):
    other_user("begin_snapshot", path)
    assert owner("write_document", path, "b") is None
    assert other_user("read_sources", path) == ["a"]
    other_user("close_database", path)
    assert other_user("read_sources", path) == ["a", "b"]


def test_denied_write_creates_no_files(other_user, path):
    delete_auxiliary_files(path)
    assert "no write permission" in other_user("write_document", path, "b")
    assert list(path.parent.iterdir()) == [path]


def test_group_members_alternate_writes(owner, other_user, path):
    os.chown(path, OWNER_ID, TEAM_GROUP_ID)
    path.chmod(0o664)
    assert other_user("write_document", path, "b") is None
    assert other_user("read_sources", path) == ["a", "b"]
    assert owner("write_document", path, "c") is None
    assert other_user("read_sources", path) == ["a", "b", "c"]


def test_writer_replaces_wal_files_of_another_user(owner, path):
    assign_to_other_user(*get_wal_and_shm_paths(path), f"{path}.lock")
    assert owner("write_document", path, "b") is None
    assert owner("read_sources", path) == ["a", "b"]


def test_writer_keeps_wal_files_that_are_in_use(owner, other_user, path):
    assign_to_other_user(*get_wal_and_shm_paths(path))
    other_user("begin_snapshot", path)
    assert "database is locked" in owner("write_document", path, "b")
    assert {file.stat().st_uid for file in get_wal_and_shm_paths(path)} == {OTHER_USER_ID}
    other_user("close_database", path)
    assert owner("write_document", path, "b") is None


def test_writer_keeps_uncheckpointed_transactions_of_another_user(owner, path):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE)
        connection.execute("UPDATE documents SET source = 'renamed'")
    assign_to_other_user(*get_wal_and_shm_paths(path))
    assert "contains transactions" in owner("write_document", path, "b")
    assert owner("read_sources", path) == ["renamed"]


def test_error_names_wal_files_that_cannot_be_deleted(owner, path):
    path.parent.chmod(0o1777)
    assign_to_other_user(*get_wal_and_shm_paths(path))
    assert f"{path}-wal and {path}-shm" in owner("write_document", path, "b")


def test_lock_file_of_another_user_serializes_writers(owner, path):
    assign_to_other_user(f"{path}.lock")
    with FileLock(f"{path}.lock"):
        assert owner("write_document", path, "b") == "waiting"
    assert owner() is None
    assert owner("read_sources", path) == ["a", "b"]
