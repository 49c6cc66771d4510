"""The metric type and the process measurement helpers that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

S4LENS_COMMAND = (sys.executable, "-m", "s4lens")


@dataclass(frozen=True)
class BenchmarkMetric:
    name: str
    value: float
    unit: str
    baseline: float | None = None
    target: str = ""


@dataclass(frozen=True)
class ProcessMeasurement:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float  # total RSS of the process tree
    output: str


def measure_process(
    *command: str | Path, env: Mapping[str, str] | None = None
) -> ProcessMeasurement:
    """Run `command` with `env` added to the environment; return its time, memory and stdout.

    Raise `CalledProcessError` unless the exit status is 0 or 1, which indicates findings.
    """
    import psutil

    with tempfile.TemporaryFile() as output_file:
        start_cpu_times, start_time, peak_bytes = os.times(), time.perf_counter(), 0
        process = subprocess.Popen(command, stdout=output_file, env={**os.environ, **(env or {})})
        root_process, last_sample_time = psutil.Process(process.pid), start_time
        while process.poll() is None:
            time.sleep(0.002)
            if time.perf_counter() - last_sample_time > 0.1:
                last_sample_time = time.perf_counter()
                try:
                    process_tree = [root_process, *root_process.children(recursive=True)]
                    peak_bytes = max(
                        peak_bytes, sum(member.memory_info().rss for member in process_tree)
                    )
                except psutil.Error:
                    continue
        elapsed_seconds, end_cpu_times = time.perf_counter() - start_time, os.times()
        if process.returncode not in (0, 1):
            raise subprocess.CalledProcessError(process.returncode, command)
        output_file.seek(0)
        cpu_seconds = sum(end_cpu_times[2:4]) - sum(start_cpu_times[2:4])
        return ProcessMeasurement(
            elapsed_seconds, cpu_seconds, peak_bytes / 1e6, output_file.read().decode()
        )


def compute_percentile(values: Sequence[float], percent: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[percent - 1]


def build_simplification_list_database(data_directory: Path, work_directory: Path) -> Path:
    """Ingest the Simplification List from `data_directory` and return the database path.

    The database is kept in `work_directory` and reused by all benchmarks.
    """
    database_path = work_directory / "list.db"
    measure_process(
        *S4LENS_COMMAND, "ingest", data_directory / "simplification-list", "--db", database_path
    )
    return database_path


def find_baseline_python() -> str | None:
    """Return the interpreter for the baselines, from the environment variable BASELINE_PYTHON.

    If that is unset, return this interpreter if sentence-transformers is installed, else None.
    """
    current_python = sys.executable if find_spec("sentence_transformers") else None
    return os.environ.get("BASELINE_PYTHON", current_python)
