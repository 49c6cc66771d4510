"""Batch processing of files, in this process or, for large inputs, in a process pool."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from s4lens.abap.loader import ProgramLoader
from s4lens.domain.findings import Review, Skipped
from s4lens.errors import InputError
from s4lens.parallel.batching import BatchJob, BatchScheduler, BatchTask
from s4lens.parallel.executors import count_usable_cores
from s4lens.review.engine import RuleEngine
from s4lens.settings import Settings
from s4lens.store.database import Database
from s4lens.verdicts.repository import VerdictRepository

_MAX_DEFAULT_WORKERS = 6  # each worker uses about 60 MB
_GC_ALLOCATION_THRESHOLD = 50_000
_BATCH_BYTES = 750_000
_MAX_PENDING_BATCHES_PER_WORKER = 32  # keeps this process busy while the workers start
_MIN_BYTES_PER_WORKER = 4_000_000  # smaller inputs finish before a worker has started


def map_files[T](
    files: Sequence[Path],
    max_workers: int | None,
    local_task: BatchTask[Path, T],
    worker_task: BatchTask[Path, T],
) -> list[T]:
    """Process `files` in batches and return one result per file, in input order.

    This process calls `local_task`; worker processes call `worker_task`, which must be picklable.
    `max_workers` limits the process count, including this process. None means the usable core
    count, up to `_MAX_DEFAULT_WORKERS`.
    """
    sizes = {file: _get_file_size(file) for file in files}
    process_count = min(sum(sizes.values()) // _MIN_BYTES_PER_WORKER, len(files))
    if process_count > 1:
        process_count = min(
            process_count, max_workers or min(count_usable_cores(), _MAX_DEFAULT_WORKERS)
        )
    job = BatchJob(worker_task, sizes.__getitem__, _BATCH_BYTES, _MAX_PENDING_BATCHES_PER_WORKER)
    with _raise_gc_threshold(), BatchScheduler(max(process_count - 1, 0)) as scheduler:
        return list(scheduler.map_items_cooperatively(job, files, local_task))


@contextmanager
def _raise_gc_threshold() -> Iterator[None]:
    """Raise the GC threshold within the block: parsing allocates many objects but few cycles."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_GC_ALLOCATION_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def review_files(
    engine: RuleEngine, loader: ProgramLoader, include_hints: bool, files: Sequence[Path]
) -> list[Review]:
    """Return one review for each of `files`, loaded by `loader` and checked by `engine`.

    `include_hints` adds findings of hint severity. An unreadable file is listed in
    `Review.skipped`.
    """
    return [_review_file(engine, loader, file, include_hints) for file in files]


def review_in_worker(
    settings: Settings, include_hints: bool, files: Sequence[Path]
) -> list[Review]:
    """Return one review for each of `files`, using a per-process engine built from `settings`.

    `include_hints` adds findings of hint severity.
    """
    with _raise_gc_threshold():
        return review_files(*_get_worker_context(settings), include_hints, files)


@lru_cache(1)
def _get_worker_context(settings: Settings) -> tuple[RuleEngine, ProgramLoader]:
    repository = VerdictRepository(Database(settings.db, builtin=settings.builtin), settings)
    repository.refresh()
    return RuleEngine(repository, settings), ProgramLoader()


def _review_file(
    engine: RuleEngine, loader: ProgramLoader, file: Path, include_hints: bool
) -> Review:
    try:
        return engine.review_program(
            loader.load_program(file), str(file), include_hints=include_hints
        )
    except (OSError, InputError) as error:
        reason = f"{error.strerror}." if isinstance(error, OSError) else str(error)
        return Review(skipped=(Skipped(str(file), None, reason, unreadable=True),))


def _get_file_size(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_size
    return 0
