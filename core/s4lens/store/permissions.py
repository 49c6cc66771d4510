"""File permissions of a database that several users share."""

import os
import sqlite3
import sys
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from s4lens.errors import DatabaseError


def is_write_protected(path: Path) -> bool:
    """Return whether `path` exists and this process cannot write to it."""
    return os.path.exists(path) and not os.access(path, os.W_OK)


def copy_group(source: Path, targets: Iterable[Path]) -> None:
    """Assign the group of `source` to each of `targets`, ignoring errors. Do nothing on Windows."""
    if sys.platform != "win32":
        for target in targets:
            with suppress(OSError):
                os.chown(target, -1, os.stat(source).st_gid)


def remove_unwritable_wal_files(database_path: Path, wal_file: Path, shm_file: Path) -> None:
    """Delete `wal_file` and `shm_file` if either is write-protected.

    Hold an exclusive lock on `database_path` meanwhile. Raise DatabaseError if `wal_file` is not
    empty or the files cannot be deleted.
    """
    if not (is_write_protected(wal_file) or is_write_protected(shm_file)):
        return
    error_prefix = (
        f"Cannot write the database {database_path}: {wal_file} and {shm_file} are write-protected"
    )
    with closing(sqlite3.connect(database_path, isolation_level=None)) as connection:
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        connection.execute("PRAGMA schema_version").fetchall()
        if wal_file.exists() and wal_file.stat().st_size:
            raise DatabaseError(f"{error_prefix}, and the WAL file contains transactions.")
        try:
            wal_file.unlink(missing_ok=True)
            shm_file.unlink(missing_ok=True)
        except OSError as error:
            raise DatabaseError(
                f"{error_prefix} and cannot be deleted: {error.strerror}."
            ) from error
