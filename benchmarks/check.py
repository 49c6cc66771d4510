"""`s4lens check` on real repositories: throughput versus abaplint, and recall versus ATC."""

import json
import os
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measurements import S4LENS_COMMAND, BenchmarkMetric, measure_process
from s4lens import Assistant
from s4lens.abap.files import read_source_text
from s4lens.abap.source import SourceCode
from s4lens.abap.statements import StatementIndex
from s4lens.domain.findings import Finding, Severity

_SUPPRESSION_COMMENT_PATTERN = re.compile(r"#EC\s+CI_(?:USAGE|DB_OPERATION)_OK(?:\[\d+\])?", re.I)
_ABAPLINT_SAMPLE_STEP = 25  # abaplint parses every nth file, since all of them take minutes
_BUFFER_LINE_COUNT = 5000


def run_benchmark(
    data_directory: Path, work_directory: Path, abap_directory: Path | None
) -> Iterator[BenchmarkMetric]:
    if abap_directory is None:
        return
    repositories = [directory for directory in abap_directory.iterdir() if directory.is_dir()]
    largest_repository = max(
        repositories,
        key=lambda directory: sum(file.stat().st_size for file in _list_abap_files(directory)),
    )
    assistant = Assistant(db=work_directory / "none.db")
    yield from _measure_throughput(largest_repository, work_directory)
    yield from _measure_single_file_latency(
        assistant, _list_abap_files(largest_repository), work_directory
    )
    yield from _measure_recall(assistant, _list_abap_files(abap_directory))


def _list_abap_files(directory: Path) -> list[Path]:
    return sorted(directory.rglob("*.abap"))


def _build_check_command(work_directory: Path, *arguments: str | Path) -> tuple[str | Path, ...]:
    return (
        *S4LENS_COMMAND,
        "check",
        "--format",
        "json",
        "--db",
        work_directory / "none.db",
        *arguments,
    )


def _measure_throughput(repository: Path, work_directory: Path) -> Iterator[BenchmarkMetric]:
    files = _list_abap_files(repository)
    line_count = sum(file.read_bytes().count(b"\n") for file in files)
    abaplint_throughput = _measure_abaplint_throughput(
        files[::_ABAPLINT_SAMPLE_STEP], work_directory
    )
    default_run = measure_process(*_build_check_command(work_directory, repository))
    name = f"check of {line_count:,} lines, as a new process"
    yield BenchmarkMetric(
        name,
        line_count / default_run.seconds,
        "lines/s",
        abaplint_throughput,
        "20 times abaplint's parser",
    )
    yield BenchmarkMetric("The same: memory", default_run.peak_megabytes, "MB", target="under 500")
    hints_run = measure_process(*_build_check_command(work_directory, repository, "--all"))
    yield BenchmarkMetric(
        "The same with --all", line_count / hints_run.seconds, "lines/s", abaplint_throughput
    )
    yield BenchmarkMetric("The same with --all: memory", hints_run.peak_megabytes, "MB")


def _measure_abaplint_throughput(files: list[Path], work_directory: Path) -> float | None:
    """Install abaplint in `work_directory` and return its parse rate on `files` in lines/s.

    Rule evaluation and startup time are excluded. Return None if `npm` or `node` is missing.
    """
    npm, node = shutil.which("npm"), shutil.which("node")
    if not npm or not node:
        return None
    install_command = [
        npm,
        "install",
        "--silent",
        "--prefix",
        str(work_directory / "abaplint"),
        "@abaplint/core",
    ]
    subprocess.run(install_command, check=True)
    output = subprocess.check_output(
        [node, Path(__file__).with_name("abaplint.js")],
        input="\n".join(map(str, files)).encode(),
        env={**os.environ, "NODE_PATH": str(work_directory / "abaplint" / "node_modules")},
    )
    result = json.loads(output)
    return float(result["lines"] / result["seconds"])


def _measure_single_file_latency(
    assistant: Assistant, files: list[Path], work_directory: Path
) -> Iterator[BenchmarkMetric]:
    file = min(files, key=lambda path: abs(path.read_bytes().count(b"\n") - _BUFFER_LINE_COUNT))
    median_latency_seconds = statistics.median(
        measure_process(*_build_check_command(work_directory, file)).seconds for _ in range(5)
    )
    yield BenchmarkMetric(
        "check of one 5,000-line file, as a new process", median_latency_seconds, "s", target="0.4"
    )
    text, durations = read_source_text(file), []
    for edit_index in range(20):
        start_time = time.perf_counter()
        assistant.check_source(text + " " * edit_index, str(file.absolute()))
        durations.append(time.perf_counter() - start_time)
    yield BenchmarkMetric(
        "check of that file as an edited buffer", statistics.median(durations) * 1000, "ms"
    )


def _measure_recall(assistant: Assistant, files: list[Path]) -> Iterator[BenchmarkMetric]:
    """Yield the percentages of ATC-suppressed statements with any finding, and with an error.

    The suppression comments are removed before the check. Yield nothing if `files` have none.
    """
    suppressed_statements = [
        statement_findings
        for file in files
        for statement_findings in iter_suppressed_statements(assistant, file)
    ]
    if not suppressed_statements:
        return
    reported_count = sum(bool(findings) for _, findings in suppressed_statements)
    error_count = sum(
        any(finding.severity is Severity.ERROR for finding in findings)
        for _, findings in suppressed_statements
    )
    name = f"Of {len(suppressed_statements)} statements that ATC flagged: reported with --all"
    yield BenchmarkMetric(name, 100 * reported_count / len(suppressed_statements), "%", target="85")
    yield BenchmarkMetric(
        "The same: as errors",
        100 * error_count / len(suppressed_statements),
        "%",
        target="at most 20",
    )


def iter_suppressed_statements(
    assistant: Assistant, file: Path
) -> Iterator[tuple[str, list[Finding]]]:
    """Yield (code, findings) for each statement in `file` that has an ATC suppression comment.

    `assistant` checks the source without those comments and with hints enabled. Only findings about
    an object are kept.
    """
    if b"_OK" not in file.read_bytes():
        return
    source = SourceCode(read_source_text(file))
    statement_index, suppressed_statements = StatementIndex(source.code), {}
    for comment in _SUPPRESSION_COMMENT_PATTERN.finditer(source.text):
        line_start, _ = source.get_line_span(source.get_position(comment.start())[0])
        if not source.text[line_start : comment.start()].strip(' \t"'):
            line_start = 0  # a full-line comment applies to the preceding code
        if code := source.code[line_start : comment.start()].rstrip():
            suppressed_statements.update(
                dict.fromkeys(statement_index.get_statements_at(line_start + len(code) - 1)[:1])
            )
    unsuppressed_text = _SUPPRESSION_COMMENT_PATTERN.sub("", source.text)
    findings = assistant.check_source(unsuppressed_text, str(file.absolute()), hints=True).findings
    for statement in suppressed_statements:
        first_line, last_line = (
            source.get_position(statement.start)[0],
            source.get_position(statement.end)[0],
        )
        yield (
            statement.code,
            [
                finding
                for finding in findings
                if finding.object and first_line <= finding.line <= last_line
            ],
        )
