import os
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from s4lens.parallel.executors import WorkerDiedError
from s4lens.parallel.isolation import IsolatedRunner, ResourceLimitError, ResourceLimits

LIMITS = ResourceLimits(100_000_000, 60)


@pytest.fixture
def runner():
    yield (isolated_runner := IsolatedRunner())
    isolated_runner.stop_if_idle()


def test_child_process_is_reused_until_stopped(runner):
    pid = runner.run_task(os.getpid, LIMITS)
    assert runner.run_task(partial(print, "output", flush=True), LIMITS) is None
    with pytest.raises(ValueError, match="invalid literal"):
        runner.run_task(partial(int, "x"), LIMITS)
    assert runner.run_task(os.getpid, LIMITS) == pid != os.getpid()
    runner.stop_if_idle()
    assert not psutil.pid_exists(pid)


@pytest.mark.parametrize(
    ("code", "limits", "error_type", "message"),
    [
        ("data = b'x' * 300_000_000\nwhile True: pass", LIMITS, ResourceLimitError, "100 MB"),
        ("sum(range(10**15))", LIMITS._replace(cpu_seconds=0.2), ResourceLimitError, "CPU time"),
        ("import os; os._exit(1)", LIMITS, WorkerDiedError, None),
    ],
)
def test_failed_task_does_not_affect_next_task(runner, code, limits, error_type, message):
    with pytest.raises(error_type, match=message):
        runner.run_task(partial(exec, code, {}), limits)
    assert runner.run_task(partial(abs, -1), LIMITS) == 1


def test_time_without_cpu_use_is_not_limited(runner):
    assert runner.run_task(partial(time.sleep, 0.6), LIMITS._replace(cpu_seconds=0.3)) is None


def test_child_process_exits_when_parent_is_killed():
    script = """
import os
from s4lens.parallel.isolation import ResourceLimits, isolated_runner
print(isolated_runner.run_task(os.getpid, ResourceLimits(10**9, 60)), flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        child.parent().kill()
    _, remaining_processes = psutil.wait_procs([child], timeout=10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in remaining_processes)
