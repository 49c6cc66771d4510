"""Batched parallel processing of an item stream, with results in input order.

Pool libraries are imported only when a job is large enough for a pool.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple, Self

from s4lens.errors import InputError, S4LensError
from s4lens.parallel.executors import Executor, InlineExecutor, TaskHandle, WorkerDiedError

_MIN_BATCHES_FOR_POOL = 3  # fewer batches finish in process before a pool has started
_MAX_UNFINISHED_BATCHES_PER_WORKER = 2  # one running and one queued; the caller runs any excess
_MAX_PENDING_WEIGHT = 200_000_000

type BatchTask[Item, Result] = Callable[[Sequence[Item]], Sequence[Result]]  # one result per item


class TaskFailure(NamedTuple):
    reason: str


@dataclass(frozen=True)
class BatchJob[Item, Result]:
    """A picklable task, and the parameters that divide its input into contiguous batches."""

    task: BatchTask[Item, Result]
    compute_weight: Callable[[Item], int]  # bytes or characters
    batch_weight: int
    max_pending_batches_per_worker: int = 4  # keeps the other workers busy during one slow batch


@dataclass
class _WeightedBatch[Item]:
    items: list[Item]
    weight: int


class _PendingBatch[Item, Result](NamedTuple):
    batch: _WeightedBatch[Item]
    handle: TaskHandle[Sequence[Result]]


class BatchScheduler:
    """A batch scheduler that starts its process pool or cluster connection lazily.

    `worker_count` is the pool size: 0 for no pool, or None for the default. `cluster_address`
    selects a Dask scheduler instead of a pool.
    """

    def __init__(self, worker_count: int | None, cluster_address: str | None = None) -> None:
        self._worker_count, self._cluster_address = worker_count, cluster_address
        self._executor: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._executor:
            self._executor.close()

    def map_items[Item, Result](
        self, job: BatchJob[Item, Result], items: Iterable[Item]
    ) -> Iterator[Result | TaskFailure]:
        """Run `job` on `items` and yield one result or TaskFailure per item, in order.

        The items of a failed batch are retried individually, so one item cannot fail the others. An
        S4LensError other than InputError propagates.
        """
        for batch, handle in self._schedule_batches(job, items, None):
            if not isinstance(results := capture_task_failure(handle.wait_for_result), TaskFailure):
                yield from results
                continue
            for item in batch.items:
                retry_handle = self._get_executor().submit(partial(job.task, [item]))
                results = capture_task_failure(retry_handle.wait_for_result)
                yield results if isinstance(results, TaskFailure) else results[0]

    def map_items_cooperatively[Item, Result](
        self,
        job: BatchJob[Item, Result],
        items: Iterable[Item],
        local_task: BatchTask[Item, Result],
    ) -> Iterator[Result]:
        """Run `job` on `items` in the workers and in this process, and yield results in order.

        `local_task` is the equivalent of `job.task` in this process. It runs a batch if there are
        no workers, if they have no capacity, or if a worker crash lost the batch. Task exceptions
        propagate.
        """
        for batch, handle in self._schedule_batches(job, items, local_task):
            try:
                results = handle.wait_for_result()
            except WorkerDiedError:
                results = local_task(batch.items)
            yield from results

    def _schedule_batches[Item, Result](
        self,
        job: BatchJob[Item, Result],
        items: Iterable[Item],
        local_task: BatchTask[Item, Result] | None,
    ) -> Iterator[_PendingBatch[Item, Result]]:
        """Submit `items` in batches, and yield each batch with its task handle, in order.

        `local_task`, if given, runs a batch when the workers have no capacity. The number and
        weight of pending batches are limited, which bounds memory use.
        """
        batches = _iter_batches(job, items)
        min_pool_weight = _MIN_BATCHES_FOR_POOL * job.batch_weight
        if not (initial_batches := _take_batches(batches, min_pool_weight)):
            return
        if self._executor is None:
            self._executor = self._start_executor(
                sum(batch.weight for batch in initial_batches) >= min_pool_weight
            )
        executor = self._get_executor()
        pending_batches: deque[_PendingBatch[Item, Result]] = deque()
        for batch in chain(initial_batches, batches):
            if local_task and not self._has_worker_capacity(pending_batches):
                handle = _create_completed_handle(local_task(batch.items))
            else:
                handle = executor.submit(partial(job.task, batch.items))
            pending_batches.append(_PendingBatch(batch, handle))
            while (
                len(pending_batches) >= job.max_pending_batches_per_worker * executor.worker_count
                or sum(pending.batch.weight for pending in pending_batches) > _MAX_PENDING_WEIGHT
            ):
                yield pending_batches.popleft()
        while pending_batches:
            yield pending_batches.popleft()

    def _start_executor(self, is_large_job: bool) -> Executor | None:
        if self._cluster_address:
            from s4lens.parallel.dask import DaskExecutor

            return DaskExecutor(self._cluster_address)
        if is_large_job and self._worker_count != 0:
            from s4lens.parallel.process_pool import ProcessPool

            try:
                return ProcessPool(self._worker_count)
            except OSError:  # a restricted container may not support semaphores
                self._worker_count = 0
        return None

    def _get_executor(self) -> Executor:
        return self._executor or InlineExecutor()

    def _has_worker_capacity[Item, Result](
        self, pending_batches: Iterable[_PendingBatch[Item, Result]]
    ) -> bool:
        worker_count = self._executor.worker_count if self._executor else 0
        unfinished_count = sum(not pending.handle.is_done() for pending in pending_batches)
        return unfinished_count < _MAX_UNFINISHED_BATCHES_PER_WORKER * worker_count


def _create_completed_handle[T](result: T) -> TaskHandle[T]:
    return TaskHandle(lambda: result, lambda: True)


def capture_task_failure[Result](
    get_results: Callable[[], Sequence[Result]],
) -> Sequence[Result] | TaskFailure:
    """Return the value of `get_results`, or a TaskFailure if it raises an exception.

    Re-raise an S4LensError other than InputError, such as a missing model: it affects every item.
    """
    try:
        return get_results()
    except InputError as error:
        return TaskFailure(str(error))
    except S4LensError:
        raise
    except WorkerDiedError:
        return TaskFailure("The worker process crashed, possibly because it ran out of memory.")
    except MemoryError:
        return TaskFailure("The worker ran out of memory.")
    except Exception as error:  # a bug in s4lens or a library must not abort the other files
        return TaskFailure(f"Unexpected {type(error).__name__}: {error}")


def _iter_batches[Item, Result](
    job: BatchJob[Item, Result], items: Iterable[Item]
) -> Iterator[_WeightedBatch[Item]]:
    batch = _WeightedBatch[Item]([], 0)
    for item in items:
        batch.items.append(item)
        batch.weight += job.compute_weight(item)
        if batch.weight >= job.batch_weight:
            yield batch
            batch = _WeightedBatch([], 0)
    if batch.items:
        yield batch


def _take_batches[Item](
    batches: Iterator[_WeightedBatch[Item]], target_weight: int
) -> list[_WeightedBatch[Item]]:
    """Consume and return `batches` until their total weight reaches `target_weight`."""
    initial_batches = []
    for batch in batches:
        initial_batches.append(batch)
        if (target_weight := target_weight - batch.weight) <= 0:
            break
    return initial_batches
