"""Ingest of the Simplification List as one PDF, compared with the same text as Markdown."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import pypdfium2 as pdfium

from benchmarks.measurements import S4LENS_COMMAND, BenchmarkMetric, measure_process
from s4lens import Assistant
from s4lens.evaluation.measures import score_search
from s4lens.evaluation.questions import read_questions
from s4lens.settings import Settings

_NO_BUILTIN_ENVIRONMENT = {"S4LENS_BUILTIN": "0"}
_QUOTE_PREFIX_LENGTH = 15


def run_benchmark(
    data_directory: Path, work_directory: Path, abap_directory: Path | None
) -> Iterator[BenchmarkMetric]:
    pdf_path = data_directory / "simplification-list.pdf"
    pdf_database_path, markdown_database_path = (
        work_directory / "as-pdf.db",
        work_directory / "as-markdown.db",
    )
    for database_path in (pdf_database_path, markdown_database_path):
        for file in work_directory.glob(f"{database_path.name}*"):
            file.unlink()
    pdf_run = measure_process(*S4LENS_COMMAND, "ingest", pdf_path, "--db", pdf_database_path)
    markdown_run = measure_process(
        *S4LENS_COMMAND,
        "ingest",
        data_directory / "simplification-list",
        "--db",
        markdown_database_path,
    )
    yield BenchmarkMetric(
        "PDF: ingest", pdf_run.seconds, "s", markdown_run.seconds, "1.5 times at most"
    )
    core_usage = [
        ingest_run.cpu_seconds / ingest_run.seconds for ingest_run in (pdf_run, markdown_run)
    ]
    yield BenchmarkMetric("PDF: cores in use", core_usage[0], "cores", core_usage[1], "all")
    yield BenchmarkMetric(
        "PDF: peak memory", pdf_run.peak_megabytes, "MB", markdown_run.peak_megabytes, "< 2,000"
    )
    yield from compare_databases(data_directory, pdf_database_path, markdown_database_path)


def compare_databases(
    data_directory: Path, pdf_database_path: Path, markdown_database_path: Path
) -> Iterator[BenchmarkMetric]:
    evidence_scores = [
        _compute_evidence_at_5(data_directory, database_path)
        for database_path in (pdf_database_path, markdown_database_path)
    ]
    yield BenchmarkMetric(
        "PDF: evidence@5", evidence_scores[0], "%", evidence_scores[1], "within 3 points"
    )
    verdicts = _load_verdicts(pdf_database_path)
    pdf_keys, markdown_keys = (
        _to_comparison_keys(verdicts),
        _to_comparison_keys(_load_verdicts(markdown_database_path)),
    )
    jaccard_percent = 100 * len(pdf_keys & markdown_keys) / len(pdf_keys | markdown_keys)
    yield BenchmarkMetric(
        "PDF: same verdicts as from Markdown", jaccard_percent, "%", target=">= 90"
    )
    quotes = {
        (evidence["quote"], evidence["page"])
        for verdict in verdicts
        for evidence in verdict["evidence"]
    }
    page_accuracy = _compute_page_accuracy(data_directory / "simplification-list.pdf", quotes)
    yield BenchmarkMetric(
        "PDF: quotes that begin on the page cited", page_accuracy, "%", target="100"
    )


def _compute_evidence_at_5(data_directory: Path, database_path: Path) -> float:
    assistant = Assistant(Settings.load(db=database_path, builtin=False))
    return 100 * fmean(
        score_search(
            labeled_question, assistant.search(labeled_question.question, top=5).passages, 5
        )["evidence"]
        for labeled_question in read_questions(data_directory / "questions.jsonl")
        if labeled_question.expect
    )


def _load_verdicts(database_path: Path) -> list[dict[str, Any]]:
    facts_run = measure_process(
        *S4LENS_COMMAND,
        "facts",
        "--format",
        "json",
        "--db",
        database_path,
        env=_NO_BUILTIN_ENVIRONMENT,
    )
    return json.loads(facts_run.output)["verdicts"]


def _to_comparison_keys(verdicts: list[dict[str, Any]]) -> set[tuple[str, str, frozenset[str]]]:
    return {
        (verdict["name"], verdict["status"], frozenset(verdict["successors"]))
        for verdict in verdicts
    }


def _compute_page_accuracy(pdf_path: Path, quotes: set[tuple[str, int]]) -> float:
    """Return the percentage of `quotes` that start on their cited page of `pdf_path`.

    The reference is PDFium's plain text, which is independent of our layout analysis.
    """
    page_texts = [
        _filter_alphanumeric(page.get_textpage().get_text_range())
        for page in pdfium.PdfDocument(pdf_path)
    ]
    quote_starts = [
        (_filter_alphanumeric(quote.strip(" |").split(" | ")[0]), page) for quote, page in quotes
    ]
    return 100 * fmean(
        text[:_QUOTE_PREFIX_LENGTH] in page_texts[page - 1] for text, page in quote_starts
    )


def _filter_alphanumeric(text: str) -> str:
    return "".join(filter(str.isalnum, text))
