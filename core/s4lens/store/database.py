"""Read access to the user graph, with the built-in graph attached as a second schema.

This module uses only `sqlite3`, because importing sqlite-utils loads pandas and takes most of a
second.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from s4lens.errors import DatabaseError
from s4lens.store.connections import (
    IMMUTABLE_URI_OPTIONS,
    build_database_uri,
    connect_sqlite,
    get_wal_and_shm_paths,
    open_for_reading,
    translate_sqlite_error,
)
from s4lens.store.read_connection import ReadConnection

BUILTIN_FILE = Path(__file__).parent.parent / "knowledge" / "builtin.db"
USER_GRAPH, BUILTIN_GRAPH = "main", "builtin"

SqlParameters = Sequence[object] | Mapping[str, object]


class Database:
    """Read-only access to the user and built-in graphs, with one connection per thread.

    Queries qualify table names with a schema, as in `{graph}.chunks`.
    """

    def __init__(self, path: Path | None, *, builtin: bool = True) -> None:
        self.path = path
        self.builtin = builtin
        self._local = threading.local()

    @property
    def graphs(self) -> tuple[str, ...]:
        """The schema names of the user graph, if it exists, and the built-in graph, if enabled."""
        return self._get_session().graphs

    def fetch_rows(self, sql: str, parameters: SqlParameters = ()) -> list[Any]:
        """Execute `sql` with `parameters` and return all rows."""
        session = self._acquire_session()
        try:
            return session.connection.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            raise translate_sqlite_error(error, "read", self.path) from error
        finally:
            session.release()

    def stream_rows(self, sql: str, parameters: SqlParameters = ()) -> Iterator[Any]:
        """Execute `sql` with `parameters` and yield rows lazily, to bound memory use."""
        session = self._acquire_session()
        try:
            yield from session.connection.execute(sql, parameters)
        except sqlite3.DatabaseError as error:
            raise translate_sqlite_error(error, "read", self.path) from error
        finally:
            session.release()

    def get_metadata(self, key: str) -> str | None:
        """Return the value of `key` in the user graph's `meta` table, or None."""
        if USER_GRAPH not in self.graphs:
            return None
        rows = self.fetch_rows("SELECT value FROM main.meta WHERE key = ?", [key])
        return str(rows[0][0]) if rows else None

    def get_revision(self) -> str:
        """Return a token that changes with each write to the user graph, or "" if there is none.

        Reconnect if the file was created or replaced, unless a snapshot or stream is using the
        connection.
        """
        self._close_if_file_changed()
        try:
            return self.get_metadata("revision") or ""
        except DatabaseError:
            self._close_if_unused()  # polling a corrupt file must not keep it open
            raise

    @contextmanager
    def open_snapshot(self) -> Iterator[str]:
        """Open a read transaction for this thread's queries and yield its revision.

        A nested call shares the outer transaction.
        """
        self._close_if_file_changed()
        session = self._acquire_session()
        try:
            is_outermost = not session.connection.in_transaction
            if is_outermost:
                session.connection.execute("BEGIN")
            try:
                yield self.get_metadata("revision") or ""
            finally:
                if is_outermost:
                    session.connection.rollback()
        finally:
            session.release()

    def close(self) -> None:
        """Close this thread's connection. The next query reopens it."""
        if session := self._local.__dict__.pop("session", None):
            session.close()

    def _close_if_unused(self) -> None:
        """Close this thread's connection unless a snapshot or stream is using it."""
        if (session := getattr(self._local, "session", None)) and not session.is_in_use:
            self.close()

    def _close_if_file_changed(self) -> None:
        session = self._get_session()
        if session.file_state != self._get_file_state(session.is_live):
            self._close_if_unused()

    def _get_file_state(self, is_live: bool) -> tuple[object, ...]:
        """Return the file attributes whose change invalidates a connection.

        If `is_live` is true, the connection sees writes, so only the device and inode matter.
        """
        if self.path is None:
            return ()
        try:
            file_stat = os.stat(self.path)
        except OSError:
            return ()
        if is_live:
            return file_stat.st_dev, file_stat.st_ino
        wal_files_exist = map(os.path.exists, get_wal_and_shm_paths(self.path))
        return (
            file_stat.st_dev,
            file_stat.st_ino,
            file_stat.st_size,
            file_stat.st_mtime_ns,
            *wal_files_exist,
        )

    def _acquire_session(self) -> ReadConnection:
        """Return this thread's connection, which stays open until its `release`."""
        session: ReadConnection | None = getattr(self._local, "session", None)
        if session and session.acquire():
            return session
        try:
            session = self._local.session = self._open_session()
        except sqlite3.DatabaseError as error:
            raise translate_sqlite_error(error, "open", self.path) from error
        session.acquire()
        if USER_GRAPH in session.graphs:
            session.start_idle_timer()
        return session

    def _get_session(self) -> ReadConnection:
        """Return this thread's connection without acquiring it. Do not use it for queries."""
        session = self._acquire_session()
        session.release()
        return session

    def _open_session(self) -> ReadConnection:
        file_states = {is_live: self._get_file_state(is_live) for is_live in (False, True)}
        open_result = open_for_reading(self.path) if self.path else None
        connection, is_live = open_result or (connect_sqlite(":memory:"), False)
        graphs: tuple[str, ...] = (USER_GRAPH,) if open_result else ()
        if self.builtin:
            connection.execute(
                "ATTACH ? AS builtin", [build_database_uri(BUILTIN_FILE, IMMUTABLE_URI_OPTIONS)]
            )
        graphs += (BUILTIN_GRAPH,) * self.builtin
        return ReadConnection(connection, graphs, is_live, file_states[is_live])
