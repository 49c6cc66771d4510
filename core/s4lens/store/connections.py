"""SQLite connections, validation of the file format, and error translation."""

import os
import sqlite3
from pathlib import Path, PurePath
from urllib.parse import quote

from s4lens.errors import DatabaseError
from s4lens.store.permissions import copy_group, is_write_protected

APPLICATION_ID = 0x53344C4E  # "S4LN"
FORMAT_VERSION = 1
IMMUTABLE_URI_OPTIONS = "mode=ro&immutable=1"  # takes no lock and creates no -wal or -shm file

_ADVICE_BY_ERROR_CODE = {
    sqlite3.SQLITE_FULL: "Free disk space and run the command again. Stored data is intact.",
    sqlite3.SQLITE_IOERR: "The disk may be full. Stored data is intact.",
    sqlite3.SQLITE_BUSY: "Another process has locked it. Retry when that process has finished.",
    sqlite3.SQLITE_CORRUPT: "The file is corrupt. Restore a backup, or delete it and ingest again.",
    sqlite3.SQLITE_NOTADB: "The file is not an s4lens database. Pass another path with --db.",
    sqlite3.SQLITE_READONLY: "Check the write permissions of the file and its directory.",
    sqlite3.SQLITE_CANTOPEN: "Check the path and its permissions.",
}


def translate_sqlite_error(error: sqlite3.Error, action: str, path: Path | None) -> DatabaseError:
    """Return a DatabaseError for the `error` raised during `action` on `path`.

    The message ends with advice if the error code is in `_ADVICE_BY_ERROR_CODE`.
    """
    advice = _ADVICE_BY_ERROR_CODE.get(_get_primary_error_code(error), "")
    return DatabaseError(f"Cannot {action} the database {path}: {error}. {advice}".rstrip())


def get_wal_and_shm_paths(path: Path) -> tuple[Path, Path]:
    """Return the `-wal` and `-shm` paths for `path`, resolving symlinks as SQLite does."""
    real_path = os.path.realpath(path)
    return Path(f"{real_path}-wal"), Path(f"{real_path}-shm")


def open_for_reading(path: Path) -> tuple[sqlite3.Connection, bool] | None:
    """Open `path` read-only. Return the connection and whether later writes are visible to it.

    Return None if the file is missing or an empty database. Raise DatabaseError if `path` is a
    directory, another program's database, or has a newer format version. Other failures, such as a
    corrupt file, raise `sqlite3.Error`.
    """
    if os.path.isdir(path):
        raise DatabaseError(
            f"{path} is a directory. The database must be a file, such as graph.db."
        )
    if not os.path.exists(path):
        return None
    wal_file, shm_file = get_wal_and_shm_paths(path)
    has_wal_files = os.path.exists(wal_file) and os.path.exists(shm_file)
    if not has_wal_files and is_write_protected(path) and _is_empty(wal_file):
        # WAL files created by this user would block the database's writers.
        return _open_immutable(path)
    if not os.path.exists(wal_file):
        _validate_application_id(path)
    try:
        connection = _open_graph(path, "mode=ro")
    except sqlite3.Error as error:
        is_read_only = _get_primary_error_code(error) in (
            sqlite3.SQLITE_CANTOPEN,
            sqlite3.SQLITE_READONLY,
        )
        if not (is_read_only and _is_empty(wal_file)):
            raise
        # The -shm file cannot be created. With an empty WAL, the main file has all the data.
        return _open_immutable(path)
    if not has_wal_files:
        copy_group(path, (wal_file, shm_file))
    return (connection, True) if connection else None


def _open_immutable(path: Path) -> tuple[sqlite3.Connection, bool] | None:
    connection = _open_graph(path, IMMUTABLE_URI_OPTIONS)
    return (connection, False) if connection else None


def _is_empty(path: Path) -> bool:
    """Return whether `path` is missing or has size 0."""
    try:
        return not os.path.getsize(path)
    except FileNotFoundError:
        return True


def _validate_application_id(path: Path) -> None:
    """Raise DatabaseError if `path` has a foreign application ID or a newer format version.

    Use an immutable connection, which creates no WAL files next to another program's database.
    SQLite errors are ignored.
    """
    try:
        if connection := _open_graph(path, IMMUTABLE_URI_OPTIONS):
            connection.close()
    except sqlite3.Error:
        return  # a write may be in progress; the regular connection repeats the check


def _open_graph(path: Path, options: str) -> sqlite3.Connection | None:
    connection = connect_sqlite(build_database_uri(path, options))
    try:
        if _contains_graph(connection, path):
            return connection
    except BaseException:
        connection.close()
        raise
    connection.close()
    return None


def connect_sqlite(uri: str) -> sqlite3.Connection:
    """Open an autocommit connection to the SQLite `uri`."""
    # One thread uses a connection, but the garbage collector may close it from another.
    return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)


def build_database_uri(path: Path, options: str) -> str:
    """Return the SQLite file URI of `path` with `options` as its query string."""
    return f"file://{encode_uri_path(path.absolute())}?{options}"


def encode_uri_path(path: PurePath) -> str:
    """Encode an absolute `path` for a SQLite URI, which accepts no host name.

    A Windows share becomes `//server/share`. `Path.as_uri` would import `urllib.request`, which
    adds 25 ms to every start.
    """
    posix_path = path.as_posix()
    if path.drive:
        posix_path = posix_path.replace("//?/UNC/", "//").removeprefix("//?/")
    return quote(
        os.fsencode(posix_path if posix_path.startswith("/") else f"/{posix_path}"), safe="/:"
    )


def _contains_graph(connection: sqlite3.Connection, path: Path) -> bool:
    [(application_id, version, schema_object_count)] = connection.execute(_SELECT_FILE_IDENTITY)
    if not (application_id or version or schema_object_count):
        return False
    if application_id != APPLICATION_ID:
        raise DatabaseError(f"{path} is not an s4lens database. Pass another path with --db.")
    if version > FORMAT_VERSION:
        raise DatabaseError(
            f"{path} was written by a newer s4lens (format {version}; this one reads up to "
            f"{FORMAT_VERSION}). Upgrade s4lens."
        )
    return True


def _get_primary_error_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


_SELECT_FILE_IDENTITY = """
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
FROM pragma_application_id, pragma_user_version
"""
