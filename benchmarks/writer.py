"""Throughput of the single database writer, and the number of workers that saturate it.

A sample of the Simplification List is analyzed once and stored repeatedly, with most entities
renamed in each copy.
"""

import pickle
import time
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.ingest import remove_database
from benchmarks.measurements import BenchmarkMetric
from s4lens.documents.reader import read_documents
from s4lens.domain.verdicts import Origin
from s4lens.indexing.config import build_ingest_config
from s4lens.indexing.pipeline import analyze_sections
from s4lens.models.embedder_factory import DEFAULT_EMBEDDER
from s4lens.settings import Settings
from s4lens.store.records import DocumentRecord
from s4lens.store.rows import SectionRows
from s4lens.store.writer import DatabaseWriter

_SAMPLE_STEP, _COPY_COUNT = 10, 100  # in total, ten times the Simplification List


def run_benchmark(
    data_directory: Path, work_directory: Path, abap_directory: Path | None
) -> Iterator[BenchmarkMetric]:
    paths = sorted((data_directory / "simplification-list").glob("*.md"))[::_SAMPLE_STEP]
    sample_megabytes = sum(path.stat().st_size for path in paths) / 1e6
    documents, worker_seconds = _analyze_documents(paths)
    remove_database(database_path := work_directory / "writer.db")
    with DatabaseWriter(database_path) as writer:
        store_durations = [
            _measure_store_time(writer, documents, copy_index) for copy_index in range(_COPY_COUNT)
        ]
    window_size = _COPY_COUNT // 10
    first_window_mean, last_window_mean = (
        sum(window) / window_size
        for window in (store_durations[:window_size], store_durations[-window_size:])
    )
    yield BenchmarkMetric("One worker", sample_megabytes / worker_seconds * 3600, "MB/h")
    metric_fields = (
        sample_megabytes / last_window_mean * 3600,
        "MB/h",
        sample_megabytes / first_window_mean * 3600,
    )
    yield BenchmarkMetric("The writer at 10x the List, beside 1x", *metric_fields)
    yield BenchmarkMetric(
        "Workers that the writer can feed at 10x", worker_seconds / last_window_mean, ""
    )


def _analyze_documents(paths: list[Path]) -> tuple[list[list[SectionRows]], float]:
    config = build_ingest_config(Settings.load(), DEFAULT_EMBEDDER)

    def analyze_file(path: Path) -> list[SectionRows]:
        [document] = read_documents(path.name, path.read_bytes())
        return analyze_sections(config, document.sections)

    analyze_file(paths[0])  # loads the models
    start_time = time.perf_counter()
    return list(map(analyze_file, paths)), time.perf_counter() - start_time


def _measure_store_time(
    writer: DatabaseWriter, documents: list[list[SectionRows]], copy_index: int
) -> float:
    messages = [
        pickle.dumps([_rename_entities(rows, copy_index) for rows in sections])
        for sections in documents
    ]
    start_time = time.perf_counter()
    for document_index, message in enumerate(messages):
        record = DocumentRecord(
            f"{copy_index}-{document_index}", "", None, Origin.EXTRACTED, None, ""
        )
        writer.store_rows(record, pickle.loads(message))
    return time.perf_counter() - start_time


def _rename_entities(rows: SectionRows, copy_index: int) -> SectionRows:
    """Return a copy of `rows` with `copy_index` appended to about two thirds of the entity names.

    The other names are shared by all copies, so those entities become hubs.
    """
    entities = [
        (f"{name} {copy_index}" if zlib.crc32(name.encode()) % 3 else name, entity_type)
        for name, entity_type in rows.entities
    ]
    return replace(rows, entities=entities)
