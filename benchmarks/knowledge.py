"""Recall and precision of the built-in knowledge, which was written without the labels."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measurements import BenchmarkMetric
from s4lens import Assistant


def run_benchmark(
    data_directory: Path, work_directory: Path, abap_directory: Path | None
) -> Iterator[BenchmarkMetric]:
    verdicts = Assistant(db=work_directory / "none.db").list_affected_verdicts()
    builtin_names = {verdict.name for verdict in verdicts}
    recalled_count = expected_count = correct_count = predicted_count = 0
    for line in (data_directory / "facts.jsonl").read_text(encoding="utf-8").splitlines():
        item = json.loads(line)
        expected_names = {label["name"] for label in item["affected"] if label["kind"] != "other"}
        ignored_names = {label["name"] for label in item["affected"]}.union(
            item["unclear"]
        ) - expected_names
        item_number = item["item"].removeprefix("SI-")
        predicted_names = {
            verdict.name
            for verdict in verdicts
            if item_number in verdict.items and verdict.kind != "field"
        } - ignored_names
        recalled_count, expected_count = (
            recalled_count + len(expected_names & builtin_names),
            expected_count + len(expected_names),
        )
        correct_count, predicted_count = (
            correct_count + len(predicted_names & expected_names),
            predicted_count + len(predicted_names),
        )
    yield BenchmarkMetric("built-in: affected objects", len(verdicts), "")
    yield BenchmarkMetric(
        "built-in: recall on the labelled items",
        100 * recalled_count / expected_count,
        "%",
        target="95",
    )
    yield BenchmarkMetric(
        "built-in: precision on the labelled items", 100 * correct_count / predicted_count, "%"
    )
