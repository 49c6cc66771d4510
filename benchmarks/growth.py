"""Scalability of ingest, export and removal at 1 and 10 times the Simplification List's size.

Each copy of the text has its names, numbers and words permuted. A run takes about 12 times as long
as one ingest of the list.
"""

import random
import re
import shutil
import string
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.ingest import compute_directory_size, remove_database
from benchmarks.measurements import S4LENS_COMMAND, BenchmarkMetric, measure_process

_LOWERCASE_WORD_PATTERN = re.compile(r"\b[a-z]{6,}\b")
_IDENTIFIER_PATTERN = re.compile(r"\b(?!SAP\b|4HANA\b|S4TWL\b)[A-Z0-9_]{4,}\b")
# Words are permuted within groups that have the same suffix and similar frequency.
_PERMUTATION_GROUP_SIZE = 12


def run_benchmark(
    data_directory: Path, work_directory: Path, abap_directory: Path | None
) -> Iterator[BenchmarkMetric]:
    results_1x, results_10x = (
        dict(_measure_at_scale(data_directory, work_directory, copy_count))
        for copy_count in (1, 10)
    )
    targets = {"ingest": "within 20%", "memory": "flat"}
    for (name, unit), value in results_10x.items():
        target = targets.get(name, "")
        yield BenchmarkMetric(
            f"10x the List, beside 1x: {name}", value, unit, results_1x[name, unit], target
        )


def _measure_at_scale(
    data_directory: Path, work_directory: Path, copy_count: int
) -> Iterator[tuple[tuple[str, str], float]]:
    corpus_directory, database_path = (
        work_directory / f"growth-{copy_count}",
        work_directory / f"growth-{copy_count}.db",
    )
    _write_copies(data_directory / "simplification-list", corpus_directory, copy_count)
    remove_database(database_path)
    corpus_megabytes = compute_directory_size(corpus_directory) / 1e6
    ingest_run = measure_process(*S4LENS_COMMAND, "ingest", corpus_directory, "--db", database_path)
    yield ("ingest", "s/MB"), ingest_run.seconds / corpus_megabytes
    yield ("ingest, CPU time", "s/MB"), ingest_run.cpu_seconds / corpus_megabytes
    yield ("memory", "MB"), ingest_run.peak_megabytes
    yield ("database", "MB/MB"), database_path.stat().st_size / 1e6 / corpus_megabytes
    for name, *arguments in (
        ("ingest again", "ingest", corpus_directory),
        ("export", "export", work_directory / "growth.graphml"),
        ("remove all", "remove", corpus_directory),
    ):
        yield (
            (name, "s/MB"),
            measure_process(*S4LENS_COMMAND, *arguments, "--db", database_path).seconds
            / corpus_megabytes,
        )


def _write_copies(source_directory: Path, corpus_directory: Path, copy_count: int) -> None:
    shutil.rmtree(corpus_directory, ignore_errors=True)
    corpus_directory.mkdir()
    texts = {
        path.name: path.read_text(encoding="utf-8")
        for path in sorted(source_directory.glob("*.md"))
    }
    word_counts = Counter(
        word for text in texts.values() for word in _LOWERCASE_WORD_PATTERN.findall(text)
    )
    for copy_index in range(copy_count):
        rng = random.Random(copy_index)
        word_substitutions, translation_table = (
            _build_word_substitutions(word_counts, rng),
            _build_translation_table(rng),
        )
        for name, text in texts.items():
            (corpus_directory / f"{copy_index}-{name}").write_text(
                _apply_substitutions(text, word_substitutions, translation_table), encoding="utf-8"
            )


def _apply_substitutions(
    text: str, word_substitutions: dict[str, str], translation_table: dict[int, int]
) -> str:
    text = _LOWERCASE_WORD_PATTERN.sub(lambda match: word_substitutions[match[0]], text)
    return _IDENTIFIER_PATTERN.sub(lambda match: match[0].translate(translation_table), text)


def _build_word_substitutions(word_counts: Counter[str], rng: random.Random) -> dict[str, str]:
    words_by_suffix = defaultdict(list)
    for word, _ in word_counts.most_common():
        words_by_suffix[word[-2:]].append(word)
    groups = (
        ranked_words[start : start + _PERMUTATION_GROUP_SIZE]
        for ranked_words in words_by_suffix.values()
        for start in range(0, len(ranked_words), _PERMUTATION_GROUP_SIZE)
    )
    return {
        original: replacement
        for group in groups
        for original, replacement in zip(group, rng.sample(group, len(group)), strict=True)
    }


def _build_translation_table(rng: random.Random) -> dict[int, int]:
    alphabets = (string.ascii_uppercase, string.digits)
    shuffled_alphabets = ("".join(rng.sample(alphabet, len(alphabet))) for alphabet in alphabets)
    return str.maketrans("".join(alphabets), "".join(shuffled_alphabets))
