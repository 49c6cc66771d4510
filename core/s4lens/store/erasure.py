"""Erasure of deleted text from the database file and its write-ahead log.

The `erased_revision` key in `meta` equals `revision` while the files contain no deleted text. They
differ after a deletion, an interrupted erasure, or a write by a version that does not erase.
"""

from pathlib import Path
from sqlite3 import Connection

from s4lens.store.database import USER_GRAPH, Database

_CHECKPOINT_TIMEOUT_MILLISECONDS = 2000


def is_erasure_pending(database: Database) -> bool:
    """Return whether the files of `database` may hold deleted text."""
    revision = database.get_revision()
    return USER_GRAPH in database.graphs and revision != database.get_metadata("erased_revision")


def mark_erased(connection: Connection) -> None:
    """Record that the files of `connection` hold no deleted text."""
    connection.execute(f"INSERT OR REPLACE INTO meta VALUES ('erased_revision', {_REVISION})")


def mark_erasure_pending(connection: Connection) -> None:
    """Record that the current transaction of `connection` deletes or replaces text."""
    connection.execute("DELETE FROM meta WHERE key = 'erased_revision'")


def advance_erased_revision(connection: Connection, new_revision: str) -> None:
    """Set `erased_revision` in `connection` to `new_revision`, unless an erasure is pending.

    Call this before storing `new_revision` as the current revision.
    """
    connection.execute(
        f"UPDATE meta SET value = ? WHERE key = 'erased_revision' AND value = {_REVISION}",
        [new_revision],
    )


def rewrite_database(connection: Connection) -> None:
    """Rewrite the full-text index and all pages of `connection` from the current rows.

    FTS5 keeps the terms of deleted rows, and its `secure-delete` option makes the file unreadable
    for SQLite before 3.42. `PRAGMA secure_delete` misses the copies that page splits leave behind.
    """
    with connection:
        for command in ("rebuild", "optimize"):
            connection.execute("INSERT INTO chunk_search (chunk_search) VALUES (?)", [command])
    connection.execute("VACUUM")


def truncate_wal(connection: Connection) -> bool:
    """Checkpoint and truncate the WAL of `connection`. Return False if the WAL stays in use.

    The busy timeout of `connection` is left at `_CHECKPOINT_TIMEOUT_MILLISECONDS`.
    """
    connection.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_TIMEOUT_MILLISECONDS}")
    [(is_busy, _, _)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return not is_busy


def list_relation_names(database: Database) -> set[str]:
    """Return the distinct relation names in the user graph of `database`."""
    return {name for (name,) in database.fetch_rows("SELECT DISTINCT relation FROM main.relations")}


def list_vector_cache_paths(path: Path) -> list[Path]:
    """Return the paths of all vector caches of the database at `path`. They need not exist."""
    return [get_vector_cache_path(path, table) for table in ("chunks", "entities", "relations")]


def get_vector_cache_path(path: Path | None, owner_table: str) -> Path:
    """Return the vector cache path for `owner_table` of the database at `path`."""
    return Path(f"{path}-{owner_table}.npz")


_REVISION = "coalesce((SELECT value FROM meta WHERE key = 'revision'), '')"
