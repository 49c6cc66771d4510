"""The executor protocol and its in-process implementation. Imports no pool library."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

# PDFium and spaCy's memory zones are not thread-safe.
_task_lock = threading.Lock()


class WorkerDiedError(Exception):
    """The worker process terminated, because of this task or another one."""


@dataclass(frozen=True)
class TaskHandle[T]:
    """The result and state of a submitted task."""

    wait_for_result: Callable[[], T]
    is_done: Callable[[], bool]


class Executor(Protocol):
    @property
    def worker_count(self) -> int:
        """The number of tasks that can run concurrently."""

    def submit[T](self, task: Callable[[], T]) -> TaskHandle[T]:
        """Schedule `task` and return its handle."""

    def close(self) -> None:
        """Cancel all unfinished tasks and release the executor's resources."""


def run_with_lock[T](task: Callable[[], T]) -> T:
    """Run `task` while holding the process-wide task lock, and return its result."""
    with _task_lock:
        return task()


class InlineExecutor:
    worker_count = 1

    def submit[T](self, task: Callable[[], T]) -> TaskHandle[T]:
        """Return a handle that runs `task` in the thread that requests its result."""
        return TaskHandle(partial(run_with_lock, task), lambda: False)

    def close(self) -> None:
        """Do nothing: this executor holds no resources."""
        pass


def count_usable_cores() -> int:
    """Return the number of cores that the CPU affinity and the container's CPU quota allow.

    This imports the pool library, so call it only for a job that is large enough for a pool.
    """
    import loky

    return int(loky.cpu_count())
