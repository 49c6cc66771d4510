"""Task execution in a pool of worker processes."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from multiprocessing import resource_tracker
from typing import Any

import loky

from s4lens.parallel.executors import TaskHandle, WorkerDiedError, count_usable_cores

_MAX_DEFAULT_WORKERS = 16  # each worker uses about 300 MB
_WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "PYTHONSAFEPATH": "1",  # prevents imports from the user's working directory
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(2**40),  # otherwise loky treats a loaded model as a leak
}


class ProcessPool:
    """A loky pool, which neither forks a multi-threaded process nor re-imports `__main__`."""

    def __init__(self, worker_count: int | None) -> None:
        self.worker_count: int = worker_count or min(count_usable_cores(), _MAX_DEFAULT_WORKERS)
        self._parent_pipe = loky.backend.get_context().Pipe(duplex=False)
        self._pool = self._start_pool()

    def submit[T](self, task: Callable[[], T]) -> TaskHandle[T]:
        """Submit `task` and return its handle. Restart a broken pool first."""
        try:
            future = self._submit_to_pool(task)
        except BrokenExecutor:
            self._pool.shutdown(kill_workers=True)
            self._pool = self._start_pool()
            future = self._submit_to_pool(task)

        def wait_for_result() -> T:
            try:
                result: T = future.result()
            except BrokenExecutor as error:
                raise WorkerDiedError from error
            return result

        return TaskHandle(wait_for_result, future.done)

    def close(self) -> None:
        """Kill the workers and close the parent pipe."""
        self._pool.shutdown(kill_workers=True)
        for pipe_end in self._parent_pipe:
            pipe_end.close()

    def _submit_to_pool[T](self, task: Callable[[], T]) -> Any:
        if sys.platform == "win32":
            return self._pool.submit(task)
        resource_tracker.ensure_running()  # starting it later would unblock SIGINT
        # `submit` starts the workers. They inherit the signal mask, so Ctrl-C prints no traceback.
        previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return self._pool.submit(task)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)

    def _start_pool(self) -> Any:
        return loky.ProcessPoolExecutor(
            self.worker_count,
            initializer=_initialize_worker,
            initargs=(self._parent_pipe[0],),
            env=_WORKER_ENVIRONMENT,
        )


def _initialize_worker(parent_pipe: Any) -> None:
    """Ignore SIGINT, increase the GC threshold, and exit when `parent_pipe` closes.

    The pipe also closes if the parent is killed.
    """

    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent_pipe.recv_bytes()
        os._exit(1)

    gc.set_threshold(50_000)  # by default, GC takes a third of the time to read a large sheet
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
