"""Initial, repeated and incremental ingest times, compared with plain vector indexing."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measurements import (
    S4LENS_COMMAND,
    BenchmarkMetric,
    find_baseline_python,
    measure_process,
)
from s4lens import Assistant

_EDITED_FILE_NAME = "SI-39.10.md"


def run_benchmark(
    data_directory: Path, work_directory: Path, abap_directory: Path | None
) -> Iterator[BenchmarkMetric]:
    source_directory, database_path = (
        data_directory / "simplification-list",
        work_directory / "list.db",
    )
    remove_database(database_path)
    measure_process(*S4LENS_COMMAND, "doctor", "--download", "--db", database_path)
    initial_run = measure_process(
        *S4LENS_COMMAND, "ingest", source_directory, "--db", database_path
    )
    baseline_seconds = _measure_baseline_indexing(source_directory, 2048, work_directory)
    yield BenchmarkMetric(
        "Ingest the List", initial_run.seconds, "s", baseline_seconds, "2x as fast"
    )
    yield BenchmarkMetric("Ingest the List, CPU time", initial_run.cpu_seconds, "s")
    yield BenchmarkMetric(
        "Ingest the List, memory", initial_run.peak_megabytes, "MB", target="under 2 GB"
    )
    graph_size = Assistant(db=database_path).get_graph_size()
    for name in ("chunks", "entities", "relations", "mentions", "facts"):
        yield BenchmarkMetric(f"The List's {name}", getattr(graph_size, name), "")
    yield BenchmarkMetric(
        "Database per MB of text",
        database_path.stat().st_size / compute_directory_size(source_directory),
        "MB",
    )
    repeated_run = measure_process(
        *S4LENS_COMMAND, "ingest", source_directory, "--db", database_path
    )
    yield BenchmarkMetric("Ingest again, nothing changed", repeated_run.seconds, "s", target="1 s")
    yield BenchmarkMetric(
        "Ingest again, one item changed",
        _measure_incremental_ingest(source_directory, work_directory),
        "s",
        target="4 s",
    )
    # The model truncates at 256 tokens, so the baseline embeds all text only at this chunk size.
    full_text_baseline_seconds = _measure_baseline_indexing(source_directory, 1000, work_directory)
    yield BenchmarkMetric(
        "Ingest the List, beside a baseline that embeds all of it",
        initial_run.seconds,
        "s",
        full_text_baseline_seconds,
    )


def remove_database(database_path: Path) -> None:
    for path in database_path.parent.glob(f"{database_path.name}*"):
        path.unlink()


def compute_directory_size(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())


def _measure_incremental_ingest(source_directory: Path, work_directory: Path) -> float:
    """Return the seconds needed to re-ingest `source_directory` after one file is modified.

    The benchmark modifies copies of that file and of `list.db` in `work_directory`.
    """
    database_path, edited_path = work_directory / "edited.db", work_directory / _EDITED_FILE_NAME
    remove_database(database_path)
    shutil.copyfile(work_directory / "list.db", database_path)
    shutil.copyfile(source_directory / _EDITED_FILE_NAME, edited_path)
    measure_process(
        *S4LENS_COMMAND, "remove", source_directory / _EDITED_FILE_NAME, "--db", database_path
    )
    command = (
        *S4LENS_COMMAND,
        "ingest",
        *sorted(set(source_directory.iterdir()) - {source_directory / _EDITED_FILE_NAME}),
        edited_path,
    )
    measure_process(*command, "--db", database_path)
    with edited_path.open("a", encoding="utf-8") as file:
        file.write("\nThe team has checked this item.\n")
    return measure_process(*command, "--db", database_path).seconds


def _measure_baseline_indexing(
    source_directory: Path, chunk_size: int, work_directory: Path
) -> float | None:
    if not (python := find_baseline_python()):
        return None
    script = Path(__file__).with_name("_baseline_vectors.py")
    return measure_process(
        python, script, source_directory, str(chunk_size), work_directory / "plain.npy"
    ).seconds
