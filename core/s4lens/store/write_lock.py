"""The lock file that serializes writers across threads, processes and users."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from s4lens.store.permissions import is_write_protected

_LOCK_FILE_MODE = 0o644  # regardless of the umask, so that every writer can open the empty file


@contextmanager
def lock_database(database_path: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold the write lock of `database_path`. Call `on_wait` before blocking on another writer."""
    lock_file = Path(f"{os.path.realpath(database_path)}.lock")
    if sys.platform != "win32" and is_write_protected(lock_file):
        import fcntl

        # filelock opens for writing. Its flock() also works on a read-only descriptor.
        with lock_file.open("rb") as stream:
            try:
                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                fcntl.flock(stream, fcntl.LOCK_EX)
            yield
        return
    lock = FileLock(lock_file, mode=_LOCK_FILE_MODE)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
