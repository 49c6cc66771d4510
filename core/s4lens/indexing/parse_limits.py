"""Parsing of each file under limits on memory and CPU time, listed in docs/scaling.md."""

from collections.abc import Sequence
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from s4lens.documents.limits import MEGABYTE, check_pdf_streams, measure_office_xml
from s4lens.domain.verdicts import Origin
from s4lens.errors import InputError
from s4lens.indexing.tasks import FileContent, FileReadResult, IngestConfig
from s4lens.indexing.workers import ConfigurableTask
from s4lens.parallel.batching import TaskFailure, capture_task_failure
from s4lens.parallel.isolation import ResourceLimitError, ResourceLimits, isolated_runner

type _ReadTask = ConfigurableTask[FileContent, FileReadResult]


class _PerMegabyteLimits(NamedTuple):
    """The resources that each megabyte of content adds to `_BASE_LIMITS`."""

    memory_megabytes: int
    cpu_seconds: int


_BASE_LIMITS = ResourceLimits(1000 * MEGABYTE, 30)
_MAX_LIMITS = ResourceLimits(8000 * MEGABYTE, 3600)
_PDF_LAYOUT_CPU_FACTOR = 200  # the layout models take seconds per page, on several threads
# CPU limits are at least ten times the measured use. Memory needs less margin, because its use does
# not vary between machines.
_DEFAULT_PER_MEGABYTE_LIMITS = _PerMegabyteLimits(200, 30)
_PER_MEGABYTE_LIMITS_BY_SUFFIX = {
    ".pdf": _PerMegabyteLimits(20, 30),
    ".xlsx": _PerMegabyteLimits(50, 5),
    ".xlsm": _PerMegabyteLimits(50, 5),
}
_OFFICE_SUFFIXES = (".docx", ".pptx", ".xlsx", ".xlsm")
# These formats are uncompressed, so a small file is parsed faster than a process starts.
_TEXT_SUFFIXES = (".md", ".markdown", ".txt", ".csv", ".tsv", ".json", ".jsonl", ".ndjson")
_MAX_IN_PROCESS_BYTES = 50_000


def apply_parse_limits(read_task: _ReadTask) -> _ReadTask:
    """Return a picklable task that runs `read_task` on each file under memory and CPU limits.

    Small text files are read in process without limits. A failure becomes an error in the file's
    result, so the scheduler does not retry the file.
    """
    return partial(_read_files, read_task)


def compute_parse_limits(content: FileContent, pdf_layout: bool) -> ResourceLimits:
    """Return the memory and CPU limits for parsing `content`, based on its format and size.

    If `pdf_layout` is true, a PDF gets higher limits for the layout models.
    """
    suffix = _get_suffix(content)
    size_bytes = measure_office_xml(content.data) if suffix in _OFFICE_SUFFIXES else 0
    size_bytes = size_bytes or len(content.data)
    per_megabyte_limits = _PER_MEGABYTE_LIMITS_BY_SUFFIX.get(suffix, _DEFAULT_PER_MEGABYTE_LIMITS)
    memory_bytes = _BASE_LIMITS.memory_bytes + per_megabyte_limits.memory_megabytes * size_bytes
    cpu_seconds = _BASE_LIMITS.cpu_seconds + per_megabyte_limits.cpu_seconds * size_bytes / MEGABYTE
    if suffix == ".pdf" and pdf_layout:
        return ResourceLimits(_MAX_LIMITS.memory_bytes, cpu_seconds * _PDF_LAYOUT_CPU_FACTOR)
    return ResourceLimits(
        min(memory_bytes, _MAX_LIMITS.memory_bytes), min(cpu_seconds, _MAX_LIMITS.cpu_seconds)
    )


def _read_files(
    read_task: _ReadTask, config: IngestConfig, file_contents: Sequence[FileContent]
) -> list[FileReadResult]:
    outcomes = (
        capture_task_failure(partial(_read_with_limits, read_task, config, content))
        for content in file_contents
    )
    return [
        FileReadResult(Origin.EXTRACTED, errors=(outcome.reason,))
        if isinstance(outcome, TaskFailure)
        else outcome[0]
        for outcome in outcomes
    ]


def _read_with_limits(
    read_task: _ReadTask, config: IngestConfig, content: FileContent
) -> Sequence[FileReadResult]:
    if _get_suffix(content) in _TEXT_SUFFIXES and len(content.data) <= _MAX_IN_PROCESS_BYTES:
        return read_task(config, [content])
    try:
        return isolated_runner.run_task(
            partial(_validate_and_read_file, read_task, config, content),
            compute_parse_limits(content, config.settings.pdf_layout),
        )
    except ResourceLimitError as error:
        raise InputError(
            f"Parsing exceeds the limit of {error}. Split the file, or save it in another format."
        ) from None


def _validate_and_read_file(
    read_task: _ReadTask, config: IngestConfig, content: FileContent
) -> Sequence[FileReadResult]:
    if _get_suffix(content) == ".pdf":
        check_pdf_streams(content.data)
    return read_task(config, [content])


def _get_suffix(content: FileContent) -> str:
    return PurePath(content.source).suffix.lower()
