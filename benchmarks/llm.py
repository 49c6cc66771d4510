"""Time and token cost of LLM extraction, compared with the parser. Uses S4LENS_LLM_URL."""

import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from benchmarks.measurements import BenchmarkMetric
from s4lens import Assistant
from s4lens.documents.reader import read_documents
from s4lens.extraction.llm import CachedLlmResponse, get_cache_directory, iter_sentence_batches
from s4lens.extraction.llm_prompt import build_triples_prompt
from s4lens.settings import Settings

_SAMPLE_STEP = 40  # ingest every nth file, since endpoints bill per token


def run_benchmark(
    data_directory: Path, work_directory: Path, abap_directory: Path | None
) -> Iterator[BenchmarkMetric]:
    files = sorted((data_directory / "simplification-list").glob("*.md"))
    prompt_token_counts = list(_iter_prompt_token_counts(files))
    yield BenchmarkMetric(
        "LLM extractor, requests per MB", len(prompt_token_counts) / _sum_megabytes(files), "", 0
    )
    tokens_per_megabyte = sum(prompt_token_counts) / _sum_megabytes(files)
    yield BenchmarkMetric(
        "LLM extractor, estimated prompt tokens per MB", tokens_per_megabyte, "", 0
    )

    sample_files = files[::_SAMPLE_STEP]
    settings = Settings.load(db=work_directory / "llm.db", extractor="parser", workers=1)
    _measure_seconds_per_megabyte(settings, sample_files[:1])  # loads the models
    parser_seconds_per_megabyte = _measure_seconds_per_megabyte(settings, sample_files)
    yield BenchmarkMetric("Parser, ingest per MB in one process", parser_seconds_per_megabyte, "s")
    if not settings.llm_url:
        return
    settings = replace(settings, extractor="llm")
    shutil.rmtree(get_cache_directory(settings), ignore_errors=True)
    for name_suffix in ("", ", from its cache"):
        llm_seconds_per_megabyte = _measure_seconds_per_megabyte(settings, sample_files)
        yield BenchmarkMetric(
            f"LLM extractor, ingest per MB{name_suffix}",
            llm_seconds_per_megabyte,
            "s",
            parser_seconds_per_megabyte,
        )
    cache_entries = (file.read_bytes() for file in get_cache_directory(settings).iterdir())
    replies = [
        msgspec.json.decode(cache_entry, type=CachedLlmResponse) for cache_entry in cache_entries
    ]
    for token_type in ("prompt", "reply"):
        token_count = sum(getattr(reply, f"{token_type}_tokens") for reply in replies)
        yield BenchmarkMetric(
            f"LLM extractor, {token_type} tokens per MB",
            token_count / _sum_megabytes(sample_files),
            "",
            0,
        )


def _iter_prompt_token_counts(files: Sequence[Path]) -> Iterator[int]:
    for file in files:
        for document in read_documents(file.name, file.read_bytes()):
            for section in document.sections:
                for batch in iter_sentence_batches(section):
                    yield build_triples_prompt(
                        [section.text[start:end] for start, end in batch]
                    ).token_count


def _measure_seconds_per_megabyte(settings: Settings, files: Sequence[Path]) -> float:
    settings.db.unlink(missing_ok=True)
    start_time = time.perf_counter()
    if failures := Assistant(settings).ingest(*files).failed:
        raise SystemExit(f"{failures[0].path}: {failures[0].reason}")
    return (time.perf_counter() - start_time) / _sum_megabytes(files)


def _sum_megabytes(files: Sequence[Path]) -> float:
    return sum(file.stat().st_size for file in files) / 1e6
