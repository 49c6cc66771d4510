import os
import subprocess
import sys
import time
from itertools import count, islice

import loky
import pytest

from s4lens.errors import InputError, ModelError
from s4lens.parallel.batching import BatchJob, BatchScheduler, TaskFailure


def create_job(task):
    return BatchJob(task, lambda item: 1, 2)


def collect_results(task, items, worker_count=2):
    with BatchScheduler(worker_count) as scheduler:
        return list(islice(scheduler.map_items(create_job(task), items), 12))


def attach_pid(numbers):
    return [(number, os.getpid()) for number in numbers]


def collect_cooperative_results(worker_task):
    with BatchScheduler(1) as scheduler:
        results = scheduler.map_items_cooperatively(create_job(worker_task), count(), attach_pid)
        return list(islice(results, 12))


def test_worker_crash_fails_only_crashing_item():
    def double_numbers_or_crash(numbers):
        return [os._exit(1) if number == 5 else 2 * number for number in numbers]

    # The input is infinite, so the scheduler must limit prefetching.
    results = collect_results(double_numbers_or_crash, count())
    assert isinstance(results[5], TaskFailure) and "crashed" in results.pop(5).reason
    assert results == [2 * number for number in range(12) if number != 5]


def test_input_error_fails_only_invalid_item():
    def reject_one(numbers):
        if 1 in numbers:
            raise InputError("invalid")
        return numbers

    assert collect_results(reject_one, range(3)) == [0, TaskFailure("invalid"), 2]


def test_model_error_aborts_job():
    def raise_model_error(numbers):
        raise ModelError("no model")

    with pytest.raises(ModelError, match="no model"):
        collect_results(raise_model_error, range(20))


def test_small_job_runs_in_process():
    assert collect_results(attach_pid, range(3)) == attach_pid(range(3))


def test_job_runs_in_process_without_semaphores(monkeypatch):
    def raise_os_error(*args, **kwargs):
        raise OSError("sem_open is not implemented")

    monkeypatch.setattr(loky, "ProcessPoolExecutor", raise_os_error)
    assert collect_results(attach_pid, count()) == attach_pid(range(12))
    assert collect_cooperative_results(attach_pid) == attach_pid(range(12))


def test_calling_process_runs_batches_while_worker_is_busy(tmp_path):
    marker_path = tmp_path / "local-batch-finished"

    def run_after_local_batch(numbers):
        while not marker_path.exists():
            time.sleep(0.01)
        return [(number, os.getpid()) for number in numbers]

    def run_locally(numbers):
        marker_path.touch()
        return attach_pid(numbers)

    with BatchScheduler(1) as scheduler:
        job = create_job(run_after_local_batch)
        results = list(scheduler.map_items_cooperatively(job, range(6), run_locally))
    assert [number for number, _ in results] == list(range(6))
    assert [pid == os.getpid() for _, pid in results] == [False] * 4 + [True] * 2


def test_calling_process_reruns_batches_of_crashed_worker():
    assert collect_cooperative_results(lambda _: os._exit(1)) == attach_pid(range(12))


def test_small_check_imports_no_pool_library(tmp_path):
    (tmp_path / "zsmall.abap").write_text("SELECT * FROM konv INTO TABLE @DATA(rows).")
    script = (
        "import sys, s4lens; review = s4lens.Assistant().check('zsmall.abap'); "
        "print(review.files, {'loky', 'multiprocessing', 'distributed'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output == "1 set()\n"
