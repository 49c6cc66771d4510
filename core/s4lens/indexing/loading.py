"""Storage of the analyzed documents of changed files, with progress and failure reporting."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from s4lens.domain.documents import Section
from s4lens.domain.ingestion import Failure, IngestReport, ProgressCallback
from s4lens.domain.verdicts import Origin
from s4lens.errors import InputError
from s4lens.indexing.plans import DocumentUpdate, FileUpdatePlan, plan_file_update
from s4lens.indexing.session import WriteSession
from s4lens.indexing.tasks import (
    FileReadResult,
)
from s4lens.parallel.batching import TaskFailure
from s4lens.store.inventory import count_chunks
from s4lens.store.records import DocumentRecord, FileRecord
from s4lens.store.rows import ReusedSection, SectionRows

AnalysisResults = Iterator[SectionRows | TaskFailure]


_NOT_A_CATALOG_MESSAGE = "This JSON file is not a catalog. Use a .jsonl file for text records."
# Optimize the search index only if this fraction of all chunks was written, to amortize the cost.
_OPTIMIZE_CHUNK_RATIO = 0.2


class ChangedFile(NamedTuple):
    """A file that is new or differs from its stored version."""

    file: FileRecord
    data: bytes
    is_required: bool  # explicit or already stored, so skipping it is reported as a failure


@dataclass
class IngestStats:
    """The mutable counters, failures and warnings of one ingest."""

    counts: Counter[str] = field(default_factory=Counter)  # documents per IngestReport field
    failures: list[Failure] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def to_report(self) -> IngestReport:
        """Return the current values as an immutable report."""
        counts = (self.counts[name] for name in ("added", "updated", "unchanged", "removed"))
        added_count, updated_count, unchanged_count, removed_count = counts
        failures, warnings = tuple(self.failures), tuple(self.warnings)
        return IngestReport(
            added_count, updated_count, unchanged_count, removed_count, failures, warnings
        )


class DocumentLoader:
    """The writer of one ingest, which stores documents, updates `stats` and reports progress."""

    def __init__(
        self,
        session: WriteSession,
        stats: IngestStats,
        progress: ProgressCallback | None,
        total_bytes: int,
    ) -> None:
        self._session, self._stats, self._progress = session, stats, progress
        self._processed_bytes, self._total_bytes, self._written_chunk_count = 0.0, total_bytes, 0

    def start_loading(self) -> None:
        """Report the initial progress."""
        self._advance_progress(0)

    def finish_loading(self) -> None:
        """Optimize the search index if enough chunks were written, and report completion."""
        self._session.database.get_revision()
        if self._written_chunk_count > _OPTIMIZE_CHUNK_RATIO * count_chunks(self._session.database):
            self._session.writer.optimize_search_index()
        self._advance_progress(self._total_bytes)

    def plan_change(
        self, change: ChangedFile, read_result: FileReadResult | TaskFailure
    ) -> FileUpdatePlan:
        """Return the database updates for `change`, whose documents are in `read_result`.

        A task failure becomes an error in the plan, as does an unsupported format or a non-catalog
        JSON file if `change.is_required` is true.
        """
        if isinstance(read_result, TaskFailure):
            read_result = FileReadResult(Origin.EXTRACTED, errors=(read_result.reason,))
        elif change.is_required and read_result.is_unsupported:
            read_result = FileReadResult(read_result.origin, errors=read_result.warnings)
        elif change.is_required and not (
            read_result.documents or read_result.errors or read_result.warnings
        ):
            read_result = read_result._replace(errors=(_NOT_A_CATALOG_MESSAGE,))
        return plan_file_update(self._session.database, change.file, len(change.data), read_result)

    def execute_plan(self, plan: FileUpdatePlan, analysis_results: AnalysisResults) -> None:
        """Store and remove the documents of `plan`, consuming their rows from `analysis_results`.

        Record counts, failures and warnings in the ingest statistics, and report progress.
        """
        errors, end_bytes = list(plan.read_result.errors), self._processed_bytes + plan.size_bytes
        character_count = sum(len(section.text) for section in iter_changed_sections([plan]))
        for update in plan.updates:
            document_results = islice(analysis_results, len(update.changed_sections))
            try:
                self._store_document(
                    plan,
                    update,
                    self._iter_section_rows(
                        update, document_results, plan.size_bytes / (character_count or 1)
                    ),
                )
            except InputError as error:
                source = update.hashed_document.document.source
                errors.append(str(error) if source == plan.file.source else f"{source}: {error}")
                deque(document_results, maxlen=0)
        for source in plan.removed_sources:
            self._session.writer.remove_document(plan.file.path, source)
        if plan.read_result.documents and not errors:
            self._session.writer.upsert_file(plan.file)
        unchanged_count = len(plan.read_result.documents) - len(plan.updates)
        self._stats.counts.update(unchanged=unchanged_count, removed=len(plan.removed_sources))
        self._stats.failures += [Failure(plan.file.source, message) for message in errors]
        self._stats.warnings += [
            f"{plan.file.source}: {message}" for message in plan.read_result.warnings
        ]
        self._advance_progress(end_bytes - self._processed_bytes)

    def _store_document(
        self,
        plan: FileUpdatePlan,
        update: DocumentUpdate,
        sections: Iterable[SectionRows | ReusedSection],
    ) -> None:
        document, writer = update.hashed_document.document, self._session.writer
        document_fields = (document.source, document.title, document.url, plan.read_result.origin)
        with writer.open_transaction():
            writer.upsert_file(plan.file._replace(content_hash=""))
            writer.store_rows(
                DocumentRecord(
                    *document_fields, plan.file.path, update.hashed_document.content_hash
                ),
                sections,
            )
        self._stats.counts["added" if update.is_new else "updated"] += 1

    def _iter_section_rows(
        self, update: DocumentUpdate, analysis_results: AnalysisResults, bytes_per_character: float
    ) -> Iterator[SectionRows | ReusedSection]:
        hashed_document = update.hashed_document
        yield from hashed_document.catalog_rows
        for section, section_hash, is_reusable in zip(
            hashed_document.document.sections,
            hashed_document.section_hashes,
            update.reuse_flags,
            strict=True,
        ):
            if is_reusable:
                yield ReusedSection.from_section(section, section_hash)
                continue
            if isinstance(rows := next(analysis_results), TaskFailure):
                raise InputError(f'Cannot analyze section "{section.title}". {rows.reason}')
            yield rows
            self._written_chunk_count += len(rows.chunks)
            self._advance_progress(len(section.text) * bytes_per_character)

    def _advance_progress(self, byte_count: float) -> None:
        self._processed_bytes += byte_count
        if self._progress:
            self._progress(
                "Ingesting", min(round(self._processed_bytes), self._total_bytes), self._total_bytes
            )


def iter_changed_sections(plans: Iterable[FileUpdatePlan]) -> Iterator[Section]:
    """Yield the sections of `plans` that require analysis."""
    for plan in plans:
        for update in plan.updates:
            yield from update.changed_sections
