"""Task execution in a child process whose memory and CPU time are limited.

The parent polls the child's usage, because resource limits are missing on Windows and ineffective
on macOS. `multiprocessing` is not used, because it forbids children of a daemonic Dask worker.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NamedTuple, cast

from s4lens.parallel.executors import WorkerDiedError

_POLL_INTERVAL_SECONDS = 0.05
_IDLE_TIMEOUT_SECONDS = 60
_CHILD_MODULE = "s4lens.parallel.isolated_child"


class ResourceLimits(NamedTuple):
    """The resources that one task may use.

    The time limit is in CPU time, which unlike elapsed time does not depend on the machine's load.
    """

    memory_bytes: int  # growth of the resident set
    cpu_seconds: float


class ResourceLimitError(Exception):
    """A task exceeded a resource limit and was killed. The message names the limit."""


class _ChildProcess:
    """A Python process that runs one pickled task at a time."""

    def __init__(self) -> None:
        import psutil  # type: ignore[import-untyped]

        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", _CHILD_MODULE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))},
        )
        self._requests = cast(IO[bytes], self._popen.stdin)
        self._responses = cast(IO[bytes], self._popen.stdout)
        self._process: Any = None
        self._exceeded_limit = ""
        try:
            # In a virtual environment on Windows, `Popen.pid` is only that of a launcher.
            self._process = psutil.Process(self._read_response())
        except BaseException:
            self.kill()
            raise

    @property
    def is_running(self) -> bool:
        """Whether the process has not exited."""
        return self._popen.poll() is None

    def run_task(self, task: Callable[[], object], limits: ResourceLimits) -> tuple[Any, Any]:
        """Run `task` under `limits`, and return `(result, None)` or `(None, exception)`.

        Raise ResourceLimitError if it exceeds a limit, and WorkerDiedError if the process crashes.
        """
        finished_event = threading.Event()
        monitor = threading.Thread(
            target=self._enforce_limits,
            args=(limits, self._measure_usage(), finished_event),
            daemon=True,
        )
        monitor.start()
        try:
            with suppress(OSError):  # reading the response detects that the process exited
                pickle.dump(pickle.dumps(task), self._requests)
                self._requests.flush()
            response = self._read_response()
        finally:
            finished_event.set()
            monitor.join()
        return cast(tuple[Any, Any], pickle.loads(response))

    def kill(self) -> None:
        """Kill the process and close its pipes."""
        self._send_kill_signal()
        self._popen.kill()
        self._popen.wait()
        for pipe in (self._requests, self._responses):
            with suppress(OSError):
                pipe.close()

    def _read_response(self) -> Any:
        try:
            return pickle.load(self._responses)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            if self._exceeded_limit:
                raise ResourceLimitError(self._exceeded_limit) from None
            raise WorkerDiedError from error

    def _measure_usage(self) -> tuple[int, float]:
        """Return the resident bytes and the CPU seconds of the process, or zeros if it exited."""
        import psutil

        try:
            return self._process.memory_info().rss, sum(self._process.cpu_times()[:2])
        except psutil.Error:
            return 0, 0.0

    def _enforce_limits(
        self,
        limits: ResourceLimits,
        initial_usage: tuple[int, float],
        finished_event: threading.Event,
    ) -> None:
        while not (self._exceeded_limit or finished_event.wait(_POLL_INTERVAL_SECONDS)):
            memory_bytes, cpu_seconds = self._measure_usage()
            if memory_bytes - initial_usage[0] > limits.memory_bytes:
                self._exceeded_limit = f"{limits.memory_bytes // 1_000_000:,} MB of memory"
            elif cpu_seconds - initial_usage[1] > limits.cpu_seconds:
                self._exceeded_limit = f"{limits.cpu_seconds:,.0f} seconds of CPU time"
        if self._exceeded_limit:
            self._send_kill_signal()
            self._popen.wait()

    def _send_kill_signal(self) -> None:
        import psutil

        if self._process:
            with suppress(psutil.Error):
                self._process.kill()


class IsolatedRunner:
    """A thread-safe task runner that reuses its child process, and stops it when idle."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._child: _ChildProcess | None = None
        self._idle_timer: threading.Timer | None = None
        atexit.register(self.stop_if_idle)

    def run_task[T](self, task: Callable[[], T], limits: ResourceLimits) -> T:
        """Run the picklable `task` under `limits`, and return its result or raise its exception.

        An exception of a library's class is raised as `RuntimeError`. Raise `ResourceLimitError` if
        `task` exceeds a limit, and `WorkerDiedError` if the child process crashes.
        """
        with self._lock:
            if self._idle_timer:
                self._idle_timer.cancel()
            if not (self._child and self._child.is_running):
                self.stop_if_idle()
                self._child = _ChildProcess()
            try:
                result, error = self._child.run_task(task, limits)
            except BaseException:
                self.stop_if_idle()
                raise
            self._idle_timer = threading.Timer(_IDLE_TIMEOUT_SECONDS, self.stop_if_idle)
            self._idle_timer.daemon = True
            self._idle_timer.start()
        if error:
            raise error
        return cast(T, result)

    def stop_if_idle(self) -> None:
        """Kill the child process, unless another thread is running a task in it."""
        if not self._lock.acquire(blocking=False):
            return
        try:
            if self._idle_timer:
                self._idle_timer.cancel()
            if self._child:
                self._child.kill()
            self._child = self._idle_timer = None
        finally:
            self._lock.release()


isolated_runner = IsolatedRunner()  # shared by all tasks of this process
