"""Matching of files on disk to stored file records, including in a moved or copied project."""

import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from s4lens.indexing.discovery import DiscoveredFile, get_canonical_path
from s4lens.store.records import FileRecord

UPLOAD_PREFIX = "upload:"  # path prefix of files that were ingested from memory


class FileRecordMatcher:
    def __init__(
        self, records: list[FileRecord], database_path: Path, discovered_paths: Collection[str]
    ) -> None:
        """Index `records`, resolving their relative paths from the directory of `database_path`.

        Records whose canonical path is in `discovered_paths` cannot be matched to another file.
        """
        self._database_directory = os.path.dirname(get_canonical_path(database_path))
        self._records_by_path = {record.path: record for record in records}
        self._sources = {record.source for record in records}
        self._unmatched_records = {
            record.path: record
            for record in records
            if record.path not in discovered_paths and not record.path.startswith(UPLOAD_PREFIX)
        }
        self._records_by_relocated_path = {
            self.get_relocated_path(record): record for record in self._unmatched_records.values()
        }
        self._records_by_hash = defaultdict(list)
        for record in self._unmatched_records.values():
            self._records_by_hash[record.content_hash].append(record)

    @property
    def unmatched_records(self) -> list[FileRecord]:
        """The records that match no file of this run, excluding uploads."""
        return list(self._unmatched_records.values())

    def get_relocated_path(self, record: FileRecord) -> str:
        """Return the path of `record`, assuming that it moved together with the database."""
        return os.path.normpath(os.path.join(self._database_directory, record.relative_path))

    def match_file(
        self, file: DiscoveredFile, content_hash: str
    ) -> tuple[FileRecord | None, FileRecord]:
        """Return the stored record of `file`, or None, and its new record with `content_hash`.

        The stored record of a moved file is removed from `unmatched_records`.
        """
        old_record = self._records_by_path.get(file.canonical_path) or self._pop_moved_record(
            file, content_hash
        )
        if old_record and (
            old_record.path == file.canonical_path
            or self.get_relocated_path(old_record) == file.canonical_path
        ):
            # An absolute source would still refer to the file's previous location.
            is_stale = old_record.path != file.canonical_path and os.path.isabs(old_record.source)
            source = file.source if is_stale else old_record.source
        elif old_record or file.source not in self._sources:
            source = file.source
        else:
            # `file.source` is already the source of another file.
            source = Path(file.canonical_path).as_posix()
        self._sources.add(source)
        return old_record, FileRecord(
            file.canonical_path, source, self._get_relative_path(file.canonical_path), content_hash
        )

    def _pop_moved_record(self, file: DiscoveredFile, content_hash: str) -> FileRecord | None:
        """Remove and return the unmatched record that `file` had before it moved, or return None.

        Prefer the record with the same path relative to the database, then that of a missing file
        with the same source and `content_hash`.
        """
        relocated_record = self._records_by_relocated_path.get(file.canonical_path)
        missing_records = (
            record
            for record in self._records_by_hash.get(content_hash, ())
            if record.source == file.source and not os.path.lexists(record.path)
        )
        for record in (relocated_record, *missing_records):
            if record and self._unmatched_records.pop(record.path, None):
                return record
        return None

    def _get_relative_path(self, canonical_path: str) -> str:
        try:
            return Path(os.path.relpath(canonical_path, self._database_directory)).as_posix()
        except ValueError:  # the paths are on different Windows drives
            return canonical_path
