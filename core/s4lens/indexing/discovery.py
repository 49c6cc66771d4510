"""Expansion of input paths into the files to ingest."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from s4lens.documents.reader import DOCUMENT_SUFFIXES
from s4lens.domain.ingestion import Failure
from s4lens.indexing.tasks import CATALOG_SUFFIXES

_SUPPORTED_SUFFIXES = DOCUMENT_SUFFIXES | CATALOG_SUFFIXES
_SKIPPED_DIRECTORIES = frozenset({"node_modules", "__pycache__", "__MACOSX", "site-packages"})
_SKIPPED_PREFIXES = (".", "~$")  # hidden files and Office lock files


@dataclass(frozen=True, slots=True)
class DiscoveredFile:
    path: Path
    canonical_path: str  # identical for all paths that resolve to the file
    is_explicit: bool  # passed as an argument, not found by directory traversal

    @property
    def source(self) -> str:
        """The POSIX form of `path`, which citations show."""
        return escape_surrogates(self.path.as_posix())


@dataclass
class DiscoveryResult:
    files: dict[str, DiscoveredFile] = field(default_factory=dict)
    directories: list[str] = field(default_factory=list)  # canonical paths of input directories
    failures: list[Failure] = field(default_factory=list)
    skipped_suffixes: set[str] = field(default_factory=set)  # of unsupported files


def discover_files(paths: Iterable[Path]) -> DiscoveryResult:
    """Return the files in `paths`, deduplicated by canonical path, and any traversal errors.

    Search directories recursively for supported formats, skipping entries such as hidden files and
    dependency directories. Include any other path without checking that it exists or is supported.
    """
    discovery = DiscoveryResult()
    for path in paths:
        is_directory = os.path.isdir(path)
        if is_directory:
            discovery.directories.append(get_canonical_path(path))
        for file_path in _walk_directory(path, discovery) if is_directory else [path]:
            discovered_file = DiscoveredFile(
                file_path, get_canonical_path(file_path), is_explicit=not is_directory
            )
            discovery.files.setdefault(discovered_file.canonical_path, discovered_file)
    return discovery


def get_canonical_path(path: Path | str) -> str:
    """Return the absolute form of `path` with symlinks resolved.

    A symlink to a file is not resolved: it belongs to the directory that contains it.
    """
    if os.path.islink(path) and not os.path.isdir(path):
        directory, name = os.path.split(path)
        return escape_surrogates(os.path.join(os.path.realpath(directory), name))
    return escape_surrogates(os.path.realpath(path))


def is_within_directory(path: str, directory: str) -> bool:
    """Return whether `path` is `directory` or is below it."""
    return PurePath(path).is_relative_to(directory)


def escape_surrogates(name: str) -> str:
    """Backslash-escape the surrogates that represent undecodable bytes in the file name `name`."""
    return name.encode(errors="backslashreplace").decode()


def _walk_directory(directory: Path, discovery: DiscoveryResult) -> Iterator[Path]:
    """Yield the supported files below `directory`, without following directory symlinks.

    Skip hidden entries, Office lock files and `_SKIPPED_DIRECTORIES`. Record errors and unsupported
    suffixes in `discovery`.
    """

    def record_error(error: OSError) -> None:
        source = escape_surrogates(Path(error.filename).as_posix())
        discovery.failures.append(Failure(source, f"{error.strerror}."))

    for parent, subdirectories, file_names in os.walk(directory, onerror=record_error):
        subdirectories[:] = sorted(
            name
            for name in subdirectories
            if not name.startswith(".") and name not in _SKIPPED_DIRECTORIES
        )
        for name in sorted(file_names):
            if not name.startswith(_SKIPPED_PREFIXES):
                path = Path(parent, name)
                if (suffix := path.suffix.lower()) in _SUPPORTED_SUFFIXES:
                    yield path
                else:
                    discovery.skipped_suffixes.add(suffix)
