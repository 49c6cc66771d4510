"""Exclusive write sessions, which serialize ingest, removal and reindex operations."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from s4lens.domain.ingestion import ProgressCallback
from s4lens.errors import DatabaseError
from s4lens.files.output import open_output
from s4lens.parallel.isolation import isolated_runner
from s4lens.settings import STATE_DIRECTORY
from s4lens.store.database import Database
from s4lens.store.permissions import is_write_protected
from s4lens.store.write_lock import lock_database

if TYPE_CHECKING:
    from s4lens.store.writer import DatabaseWriter


class WriteSession:
    def __init__(self, path: Path, database: Database, exit_stack: ExitStack) -> None:
        self.path, self.database, self._exit_stack = path, database, exit_stack

    @cached_property
    def writer(self) -> DatabaseWriter:
        """The database writer, opened lazily so that a run without changes is fast."""
        from s4lens.store.writer import DatabaseWriter

        self.database.close()  # replacing another user's WAL files needs an exclusive lock
        return self._exit_stack.enter_context(DatabaseWriter(self.path))


@contextmanager
def open_write_session(
    path: Path, progress: ProgressCallback | None = None
) -> Iterator[WriteSession]:
    """Acquire the write lock of the database at `path` and yield a session.

    Create the parent directory if needed, and a `.gitignore` in it if it is named
    `STATE_DIRECTORY`. While another writer holds the lock, notify `progress` and block. Raise
    DatabaseError if `path` is not writable, or exists but is not a usable s4lens database.
    """
    database = Database(path, builtin=False)
    with ExitStack() as exit_stack:
        exit_stack.callback(database.close)
        exit_stack.callback(isolated_runner.stop_if_idle)
        database.get_revision()  # reject a foreign database before creating the lock file
        if is_write_protected(path):
            raise DatabaseError(f"Cannot write the database {path}: no write permission.")
        try:
            _prepare_directory(path.parent)
            exit_stack.enter_context(lock_database(path, lambda: _report_wait(progress)))
        except OSError as error:
            raise DatabaseError(f"Cannot write to {path.parent}: {error.strerror}.") from error
        database.get_revision()  # the other writer may have created the file
        yield WriteSession(path, database, exit_stack)


def _prepare_directory(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    gitignore_path = directory / ".gitignore"
    if directory.name == STATE_DIRECTORY and not gitignore_path.exists():
        with open_output(gitignore_path) as stream:
            stream.write(b"# The database holds the text of your documents.\n*\n")


def _report_wait(progress: ProgressCallback | None) -> None:
    if progress:
        progress("Waiting for another s4lens to finish writing", 0, 0)
