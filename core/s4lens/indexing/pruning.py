"""Distinction between deleted files and files on a volume that is not mounted.

An empty directory is either a mount point or a directory whose last file was deleted. Only the
latter has the device and inode number of a directory that contained ingested files.
"""

import os
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from s4lens.domain.ingestion import Failure
from s4lens.indexing.discovery import get_canonical_path, is_within_directory


@dataclass
class MissingFiles:
    """The stored files that no longer exist under the input directories."""

    deleted_paths: set[str] = field(default_factory=set)  # stored paths, which may be pruned
    # The number of missing files that must not be pruned, per empty or unlistable directory.
    unavailable_counts: Counter[str] = field(default_factory=Counter)

    def describe_unavailable_directories(self) -> list[Failure]:
        """Return one "not pruned" failure for each directory in `unavailable_counts`."""
        return [
            Failure(
                _format_directory(directory),
                "The directory is empty or cannot be listed, as when a share is not mounted. "
                f"Ingested files that were not pruned: {file_count:,}. If they were deleted, pass "
                "the directory to `s4lens remove`.",
            )
            for directory, file_count in sorted(self.unavailable_counts.items())
        ]


def find_missing_files(
    path_pairs: Iterable[tuple[str, str]], directories: Sequence[str], known_directory_ids: Set[str]
) -> MissingFiles:
    """Classify the files that are missing from `directories` as deleted or unavailable.

    `path_pairs` has each file's stored path and its path if the project was moved. `directories`
    are canonical paths. `known_directory_ids` are the results of `collect_directory_ids` in earlier
    ingests.
    """

    @cache
    def is_available(directory: str) -> bool:
        try:
            with os.scandir(directory) as entries:
                has_entries = next(entries, None) is not None
        except OSError:
            return os.path.isfile(directory)  # a file has replaced it
        return has_entries or (
            directory not in directories and _get_directory_id(directory) in known_directory_ids
        )

    missing_files = MissingFiles()
    for stored_path, relocated_path in path_pairs:
        parents = [
            _find_existing_parent(path)
            for path in (stored_path, relocated_path)
            if any(is_within_directory(path, directory) for directory in directories)
            and _is_missing(path)
        ]
        if unavailable_parents := [parent for parent in parents if not is_available(parent)]:
            missing_files.unavailable_counts[unavailable_parents[0]] += 1
        elif parents:
            missing_files.deleted_paths.add(stored_path)
    return missing_files


def collect_directory_ids(file_paths: Iterable[str]) -> set[str]:
    """Return the `device:inode` IDs of the accessible ancestors of the absolute `file_paths`."""
    parents = {Path(path).parent for path in file_paths}
    ancestors = parents.union(*(parent.parents for parent in parents))
    return set(filter(None, map(_get_directory_id, ancestors)))


def _get_directory_id(directory: str | Path) -> str | None:
    try:
        directory_stat = os.stat(directory)
    except OSError:
        return None
    return f"{directory_stat.st_dev}:{directory_stat.st_ino}" if directory_stat.st_ino else None


def _is_missing(path: str | Path) -> bool:
    """Return whether `path` does not exist. A permission error does not count as missing."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _find_existing_parent(path: str) -> str:
    parents = Path(path).parents
    return str(next((parent for parent in parents if not _is_missing(parent)), parents[-1]))


def _format_directory(directory: str) -> str:
    path, working_directory = Path(directory), Path(get_canonical_path("."))
    if working_directory in path.parents:
        path = path.relative_to(working_directory)
    return path.as_posix()
