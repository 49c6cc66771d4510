"""Task execution on a Dask cluster. Tasks carry their data, so no shared file system is needed."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from typing import Any

from s4lens import __version__
from s4lens.errors import SettingsError
from s4lens.parallel.executors import TaskHandle, WorkerDiedError, run_with_lock
from s4lens.settings import Settings

_CLIENT_TIMEOUT_SECONDS = 10
_WORKER_TIMEOUT_SECONDS = 120
# Each machine loads these settings locally, so API keys are never sent to the cluster.
_LOCAL_SETTING_NAMES = ("models_dir", "embedding_key", "llm_key")


class DaskExecutor:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise SettingsError(
                "--scheduler requires the dask extra. In the s4lens source directory, run: "
                'pip install ".[dask]"'
            ) from None
        self._address = address
        try:
            self._client = Client(address, timeout=_CLIENT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SettingsError(f"Cannot reach the Dask scheduler {address}: {error}") from error
        try:
            self._check_worker_versions()
        except BaseException:
            self.close()
            raise

    def submit[T](self, task: Callable[[], T]) -> TaskHandle[T]:
        """Submit `task` to the cluster and return its handle."""
        future = self._client.submit(run_with_lock, task, pure=False)
        return TaskHandle(partial(self._wait_for_result, future), future.done)

    def close(self) -> None:
        """Disconnect from the scheduler, which cancels unfinished tasks."""
        self._client.close()

    def _wait_for_result(self, future: Any) -> Any:
        from distributed import KilledWorker

        while True:
            try:
                return future.result(_CLIENT_TIMEOUT_SECONDS)
            except KilledWorker as error:
                raise WorkerDiedError from error
            except CancelledError as error:
                raise SettingsError(
                    f"Lost the connection to the Dask scheduler {self._address}."
                ) from error
            except TimeoutError:
                if future.status == "error":
                    raise
                self._update_worker_count()

    def _update_worker_count(self) -> None:
        try:
            self._client.wait_for_workers(1, _WORKER_TIMEOUT_SECONDS)
            self.worker_count = max(len(self._client.nthreads()), 1)
        except OSError as error:
            raise SettingsError(f"The Dask scheduler {self._address} has no workers.") from error

    def _check_worker_versions(self) -> None:
        self._update_worker_count()
        for worker, version in self._client.run(_get_version, on_error="return").items():
            if version != __version__:
                raise SettingsError(
                    f"The Dask worker {worker} needs s4lens {__version__}, but reports: {version}"
                )


def strip_local_settings(settings: Settings) -> Settings:
    """Return a copy of `settings` without the model directory and API keys."""
    return replace(settings, **dict.fromkeys(_LOCAL_SETTING_NAMES))  # type: ignore[arg-type]


def restore_local_settings(settings: Settings) -> Settings:
    """Return a copy of `settings` with this machine's model directory and API keys."""
    local_settings = Settings.load()
    return replace(
        settings, **{name: getattr(local_settings, name) for name in _LOCAL_SETTING_NAMES}
    )


def _get_version() -> str:
    return __version__
