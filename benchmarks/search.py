"""Latency of `search` and `ask`: warm, as a new process, and at one million chunks.

The baseline needs sentence-transformers in this interpreter or in BASELINE_PYTHON. The large
database is synthetic, takes minutes to build, and is kept in the work directory.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

from benchmarks._synthetic_database import build_synthetic_database
from benchmarks.measurements import (
    S4LENS_COMMAND,
    BenchmarkMetric,
    build_simplification_list_database,
    compute_percentile,
    find_baseline_python,
    measure_process,
)
from s4lens import Assistant
from s4lens.evaluation.questions import read_questions

_SYNTHETIC_CHUNK_COUNT = 1_000_000
_STARTUP_QUESTION = "what replaces konv?"


def run_benchmark(
    data_directory: Path, work_directory: Path, abap_directory: Path | None
) -> Iterator[BenchmarkMetric]:
    database_path = build_simplification_list_database(data_directory, work_directory)
    questions = [
        labeled_question.question
        for labeled_question in read_questions(data_directory / "questions.jsonl")
    ]
    yield from _measure_base_corpus(database_path, questions)
    yield from measure_at_scale(
        build_synthetic_database(
            database_path, work_directory / "million.db", _SYNTHETIC_CHUNK_COUNT
        ),
        questions,
    )


def _measure_base_corpus(database_path: Path, questions: list[str]) -> Iterator[BenchmarkMetric]:
    baseline_search_ms = baseline_startup_seconds = None
    if python := find_baseline_python():
        chunk_count = str(Assistant(db=database_path).get_graph_size().chunks)
        command = (
            python,
            Path(__file__).with_name("_baseline_search.py"),
            chunk_count,
            _STARTUP_QUESTION,
        )
        baseline_search_ms = compute_percentile(
            [*map(float, measure_process(*command, *questions).output.split()[1:])], 50
        )
        baseline_startup_seconds = measure_process(*command).seconds
    search_latencies = _measure_latencies_ms(Assistant(db=database_path).search, questions)
    yield BenchmarkMetric(
        "Search, warm, p50",
        compute_percentile(search_latencies, 50),
        "ms",
        baseline_search_ms,
        "no slower",
    )
    yield BenchmarkMetric("Search, warm, p95", compute_percentile(search_latencies, 95), "ms")
    ask_latencies = _measure_latencies_ms(Assistant(db=database_path).ask, questions)
    yield BenchmarkMetric("Ask, warm, p50", compute_percentile(ask_latencies, 50), "ms")
    yield BenchmarkMetric("Ask, warm, p95", compute_percentile(ask_latencies, 95), "ms")
    startup_seconds = measure_process(
        *S4LENS_COMMAND, "ask", _STARTUP_QUESTION, "--db", database_path
    ).seconds
    yield BenchmarkMetric(
        "Ask as a new process", startup_seconds, "s", baseline_startup_seconds, "5x as fast"
    )
    builtin_only_seconds = measure_process(
        *S4LENS_COMMAND, "ask", _STARTUP_QUESTION, "--db", database_path.with_name("none.db")
    ).seconds
    yield BenchmarkMetric(
        "Ask as a new process, built-in knowledge alone", builtin_only_seconds, "s"
    )
    yield _measure_subgraph_cache(database_path, questions)


def _measure_subgraph_cache(database_path: Path, questions: list[str]) -> BenchmarkMetric:
    """Return the median search latency with the subgraph cache, versus without it.

    Each of `questions` runs once, so all cache hits come from entries loaded by other questions.
    """
    cached_latencies = _measure_latencies_ms(Assistant(db=database_path).search, questions)
    with patch("s4lens.retrieval.index.corpus.MAX_CACHE_ENTRIES", 0):
        uncached_latencies = _measure_latencies_ms(Assistant(db=database_path).search, questions)
    name = "Search with the cache of hot subgraphs, beside none, p50"
    return BenchmarkMetric(
        name,
        compute_percentile(cached_latencies, 50),
        "ms",
        compute_percentile(uncached_latencies, 50),
    )


def measure_at_scale(database_path: Path, questions: list[str]) -> Iterator[BenchmarkMetric]:
    scale_label = "1 million synthetic chunks"
    for index_path in database_path.parent.glob(f"{database_path.name}-*.npz"):
        index_path.unlink()
    command = (*S4LENS_COMMAND, "search", _STARTUP_QUESTION, "--db", database_path)
    yield BenchmarkMetric(
        f"Rebuild the vector index, {scale_label}", measure_process(*command).seconds, "s"
    )
    indexed_run = measure_process(*command)
    yield BenchmarkMetric(f"Search as a new process, {scale_label}", indexed_run.seconds, "s")
    yield BenchmarkMetric(
        f"Search as a new process, memory, {scale_label}", indexed_run.peak_megabytes, "MB"
    )
    assistant = Assistant(db=database_path)
    search_latencies = _measure_latencies_ms(assistant.search, questions)
    yield BenchmarkMetric(
        f"Search, p50, {scale_label}", compute_percentile(search_latencies, 50), "ms"
    )
    yield BenchmarkMetric(
        f"Search, p95, {scale_label}",
        compute_percentile(search_latencies, 95),
        "ms",
        target="under 100 ms",
    )
    hub_latencies = _measure_latencies_ms(
        Assistant(db=database_path).search, ["matnr", "how long is matnr?"]
    )
    yield BenchmarkMetric(
        f"Search for the hub MATNR, {scale_label}", max(hub_latencies), "ms", target="under 100 ms"
    )
    ask_latencies = _measure_latencies_ms(Assistant(db=database_path).ask, questions)
    yield BenchmarkMetric(f"Ask, p95, {scale_label}", compute_percentile(ask_latencies, 95), "ms")


def _measure_latencies_ms(
    run_query: Callable[[str], object], questions: Sequence[str]
) -> list[float]:
    """Return the latency of `run_query` for each of `questions`, in milliseconds.

    A warm-up query that is not in `questions` loads the models first.
    """
    run_query(f"Our magazine asks: {_STARTUP_QUESTION}")
    latencies = []
    for question in questions:
        start_time = time.perf_counter()
        run_query(question)
        latencies.append((time.perf_counter() - start_time) * 1000)
    return latencies
