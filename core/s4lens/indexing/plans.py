"""Planning of the database updates for a changed file, by comparing content hashes."""

from typing import NamedTuple

from s4lens.domain.documents import Section
from s4lens.indexing.tasks import FileReadResult, HashedDocument
from s4lens.store import inventory
from s4lens.store.database import Database
from s4lens.store.records import FileRecord


class DocumentUpdate(NamedTuple):
    """A document to store. `reuse_flags` marks the sections whose stored version is still valid."""

    hashed_document: HashedDocument
    is_new: bool
    reuse_flags: tuple[bool, ...]

    @property
    def changed_sections(self) -> list[Section]:
        """The sections that require analysis."""
        pairs = zip(self.hashed_document.document.sections, self.reuse_flags, strict=True)
        return [section for section, is_reusable in pairs if not is_reusable]


class FileUpdatePlan(NamedTuple):
    file: FileRecord
    size_bytes: int
    read_result: FileReadResult
    updates: list[DocumentUpdate]
    removed_sources: list[str]  # sources of stored documents that the file no longer contains


def plan_file_update(
    database: Database, file: FileRecord, size_bytes: int, read_result: FileReadResult
) -> FileUpdatePlan:
    """Compare `read_result` with the documents that `database` has for `file`.

    Return a plan of the documents to store and remove; it removes none if `read_result` has errors.
    `size_bytes` is used for progress reporting.
    """
    database.get_revision()  # the file may have been created since the last query
    stored_hashes = inventory.get_document_hashes(database, file.path)
    updates = []
    for hashed_document in read_result.documents:
        stored_hash = stored_hashes.pop(hashed_document.document.source, None)
        if stored_hash != hashed_document.content_hash:
            updates.append(
                DocumentUpdate(
                    hashed_document,
                    stored_hash is None,
                    _compute_reuse_flags(database, file, hashed_document),
                )
            )
    # Remove nothing after a read error: a missing document may be the one that failed to parse.
    return FileUpdatePlan(
        file, size_bytes, read_result, updates, [] if read_result.errors else list(stored_hashes)
    )


def _compute_reuse_flags(
    database: Database, file: FileRecord, hashed_document: HashedDocument
) -> tuple[bool, ...]:
    hash_counts = inventory.count_section_hashes(
        database, file.path, hashed_document.document.source
    )
    reuse_flags = []
    for section_hash in hashed_document.section_hashes:
        reuse_flags.append(hash_counts[section_hash] > 0)
        hash_counts[section_hash] -= 1
    return tuple(reuse_flags)
