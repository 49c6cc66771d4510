import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from s4lens.errors import DatabaseError
from s4lens.store import read_connection
from s4lens.store.database import Database
from s4lens.store.writer import DatabaseWriter

TIMEOUT_SECONDS = 60
COUNT_DOCUMENTS_SQL = "SELECT count(*) FROM documents"


@pytest.fixture(autouse=True)
def _shorten_idle_timeout(monkeypatch):
    monkeypatch.setattr(read_connection, "IDLE_TIMEOUT_SECONDS", 0.01)


def create_database(name="graph.db"):
    with DatabaseWriter(path := Path(name).resolve()):
        return Database(path, builtin=False)


def is_open(path):
    return any(file.path.startswith(str(path)) for file in psutil.Process().open_files())


def wait_until_closed(path):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while is_open(path):
        assert time.monotonic() < deadline, f"{path} is still open"
        time.sleep(0.01)


def test_idle_connection_of_live_thread_closes_and_reopens():
    database = create_database()
    with ThreadPoolExecutor(1) as executor:
        for _ in range(2):
            assert executor.submit(database.fetch_rows, COUNT_DOCUMENTS_SQL).result() == [(0,)]
            wait_until_closed(database.path)


def test_snapshot_and_stream_suspend_idle_timeout():
    snapshot_database, stream_database, idle_database = map(
        create_database, ["a.db", "b.db", "c.db"]
    )
    stream = stream_database.stream_rows("VALUES (1), (2), (3)")
    assert next(stream) == (1,)
    with snapshot_database.open_snapshot():
        for _ in range(3):
            idle_database.get_revision()
            wait_until_closed(idle_database.path)
        assert is_open(snapshot_database.path)
    assert list(stream) == [(2,), (3,)]
    wait_until_closed(snapshot_database.path)
    wait_until_closed(stream_database.path)


def test_queries_succeed_while_idle_timer_closes_connections(monkeypatch):
    monkeypatch.setattr(read_connection, "IDLE_TIMEOUT_SECONDS", 0)
    database = create_database()
    assert all(database.fetch_rows(COUNT_DOCUMENTS_SQL) == [(0,)] for _ in range(200))


def test_unreachable_database_closes_immediately(monkeypatch):
    monkeypatch.setattr(read_connection, "IDLE_TIMEOUT_SECONDS", TIMEOUT_SECONDS)
    database = create_database()
    path = database.path
    database.get_revision()
    assert is_open(path)
    del database
    assert not is_open(path)


def test_failed_revision_query_closes_connection(monkeypatch):
    monkeypatch.setattr(read_connection, "IDLE_TIMEOUT_SECONDS", TIMEOUT_SECONDS)
    database = create_database()
    with DatabaseWriter(database.path) as writer, writer.open_transaction() as connection:
        connection.execute("DROP TABLE meta")
    with pytest.raises(DatabaseError, match="no such table"):
        database.get_revision()
    assert not is_open(database.path)
