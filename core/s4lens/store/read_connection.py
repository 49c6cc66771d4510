"""A read connection that closes itself when idle.

Windows cannot delete or replace a file that SQLite has open, so a long-lived process such as the
language server must not keep the database open between requests.
"""

import sqlite3
import threading
import time
import weakref
from collections.abc import Callable

IDLE_TIMEOUT_SECONDS = 1.0


class ReadConnection:
    """One thread's connection. Use `connection` only between `acquire` and `release`."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        graphs: tuple[str, ...],
        is_live: bool,
        file_state: tuple[object, ...],
    ) -> None:
        self.connection = connection
        self.graphs = graphs
        self.is_live = is_live  # False if writes after the open are not visible
        self.file_state = file_state
        self._lock = threading.RLock()  # reentrant: garbage collection may release a stream
        self._closed_event = threading.Event()
        self._use_count = 0
        self._last_release_time = time.monotonic()

    def __del__(self) -> None:
        self._closed_event.set()
        self.connection.close()

    @property
    def is_in_use(self) -> bool:
        """Whether an `acquire` call has no matching `release` yet."""
        return self._use_count > 0

    def acquire(self) -> bool:
        """Suspend the idle timeout until `release`. Return False if already closed."""
        with self._lock:
            if self._closed_event.is_set():
                return False
            self._use_count += 1
            return True

    def release(self) -> None:
        """Undo one `acquire` and restart the idle timeout."""
        with self._lock:
            self._use_count -= 1
            self._last_release_time = time.monotonic()

    def close(self) -> None:
        """Close the connection and stop the idle timer."""
        with self._lock:
            self._closed_event.set()
            self.connection.close()

    def start_idle_timer(self) -> None:
        """Start a thread that closes the connection after `IDLE_TIMEOUT_SECONDS` without use."""
        arguments = (weakref.WeakMethod(self._close_if_idle), self._closed_event)
        threading.Thread(target=_poll_until_closed, args=arguments, daemon=True).start()

    def _close_if_idle(self) -> None:
        with self._lock:
            idle_seconds = time.monotonic() - self._last_release_time
            if not self._use_count and idle_seconds >= IDLE_TIMEOUT_SECONDS:
                self.close()


def _poll_until_closed(
    weak_callback: weakref.WeakMethod[Callable[[], None]], closed_event: threading.Event
) -> None:
    """Call `weak_callback` periodically until `closed_event` is set.

    The reference is weak so that an unreachable connection closes immediately.
    """
    while not closed_event.wait(IDLE_TIMEOUT_SECONDS / 2):
        if close_if_idle := weak_callback():
            close_if_idle()
        del close_if_idle
