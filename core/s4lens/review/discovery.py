"""Discovery of the ABAP and CDS source files under the given paths."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from s4lens.abap.files import detect_dialect_by_name, is_source_code, read_source_text
from s4lens.domain.findings import Skipped
from s4lens.errors import InputError
from s4lens.files.patterns import matches_path
from s4lens.review.unread_files import UnreadType, classify_file
from s4lens.settings import Settings

_SKIPPED_DIRECTORIES = ("node_modules", "__MACOSX")
_TYPES_READ_IF_EXPLICIT = (UnreadType.UNKNOWN_SUFFIX, UnreadType.MIXED_TEXT)
_LINKED_DIRECTORY_REASON = "A linked directory is read only if passed as a path."
_BROKEN_LINK_REASON = "The target of the link does not exist."


class SourceFiles(NamedTuple):
    """The files to review, and the files and directories with code that are not read."""

    files: list[Path]
    unread: list[Skipped]


def find_source_files(paths: Sequence[Path], settings: Settings) -> SourceFiles:
    """Return the distinct source and unread files under `paths`, unless `settings` excludes them.

    Directory walks skip hidden entries and `_SKIPPED_DIRECTORIES`. An explicitly listed file is
    source regardless of its extension, unless it has an unsupported format, such as an archive or a
    Smart Form.
    """
    files_by_key: dict[str, Path] = {}
    unread_by_key: dict[str, Skipped] = {}
    for entry in _iter_entries(paths, settings):
        path = str(entry) if isinstance(entry, Path) else entry.path
        if not is_excluded(path, settings):
            key = os.path.normcase(os.path.abspath(path))
            if isinstance(entry, Path):
                files_by_key.setdefault(key, entry)
            else:
                unread_by_key.setdefault(key, entry)
    unread_entries = [entry for key, entry in unread_by_key.items() if key not in files_by_key]
    return SourceFiles(list(files_by_key.values()), unread_entries)


def contains_source(paths: Sequence[Path], settings: Settings) -> bool:
    """Return whether one of `paths` contains source code or is excluded by `settings`.

    Source files that `settings` excludes count too.
    """
    return any(is_excluded(path, settings) and path.exists() for path in paths) or any(
        isinstance(entry, Path) and _is_source_file(entry)
        for entry in _iter_entries(paths, replace(settings, exclude=()))
    )


def is_excluded(path: str | Path, settings: Settings) -> bool:
    """Return whether `path` matches a pattern in `settings.exclude`, or is another project's root.

    A pattern matches a file or directory at any depth below the project root.
    """
    if settings.nested_roots and Path(os.path.abspath(path)) in settings.nested_roots:
        return True
    if not settings.exclude:
        return False
    absolute_path = Path(os.path.abspath(path))
    relative_path = (
        absolute_path.relative_to(settings.root)
        if absolute_path.is_relative_to(settings.root)
        else absolute_path
    )
    return matches_path(relative_path.as_posix(), settings.exclude)


def _iter_entries(paths: Sequence[Path], settings: Settings) -> Iterator[Path | Skipped]:
    """Yield a path for each source file under `paths`, and a `Skipped` for each unread one."""
    real_directories = [path.resolve() for path in paths if os.path.isdir(path)]
    for path in paths:
        if os.path.isdir(path):
            yield from _walk_directory(path, settings, real_directories)
        else:
            yield _classify_explicit_file(path)


def _classify_explicit_file(path: Path) -> Path | Skipped:
    if not detect_dialect_by_name(path.name) and os.path.isfile(path):
        with suppress(OSError):  # the review reports the error
            file_type = classify_file(str(path))
            if isinstance(file_type, UnreadType) and file_type not in _TYPES_READ_IF_EXPLICIT:
                is_binary = file_type in (UnreadType.ARCHIVE, UnreadType.TRANSPORT)
                return Skipped(str(path), None, file_type.value, unreadable=is_binary)
    return path


def _is_source_file(path: Path) -> bool:
    # A pipe, as from process substitution, cannot be read a second time.
    if detect_dialect_by_name(path.name) or not os.path.isfile(path):
        return True
    with suppress(OSError, InputError):
        return is_source_code(read_source_text(path))
    return True  # the review reports the error


def _walk_directory(
    directory: Path, settings: Settings, real_directories: Iterable[Path]
) -> Iterator[Path | Skipped]:
    """Yield the source paths and `Skipped` entries under `directory`, recursively.

    Hidden entries, `_SKIPPED_DIRECTORIES` and directories that `settings` excludes are ignored. A
    directory symlink is never followed. It yields a `Skipped` unless a walk of one of
    `real_directories` visits its target.
    """
    try:
        with os.scandir(directory) as iterator:
            entries = sorted(iterator, key=lambda entry: entry.name)
    except OSError as error:
        yield Skipped(str(directory), None, f"{error.strerror}.", unreadable=True)
        return
    subdirectories = []
    for entry in entries:
        if entry.name.startswith(".") or entry.name in _SKIPPED_DIRECTORIES:
            continue
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
            subdirectories.append(entry)
        elif detect_dialect_by_name(entry.name):
            yield directory / entry.name
        elif result := _classify_entry(directory, entry):
            yield result
    for entry in subdirectories:
        if is_excluded(path := directory / entry.name, settings):
            continue
        if not entry.is_symlink():
            yield from _walk_directory(path, settings, real_directories)
        elif not any(_is_visited(path.resolve(), root, settings) for root in real_directories):
            yield Skipped(str(path), None, _LINKED_DIRECTORY_REASON)


def _is_visited(directory: Path, root: Path, settings: Settings) -> bool:
    """Return whether a walk of `root` with `settings` visits `directory`."""
    return (
        directory.is_relative_to(root)
        and not is_excluded(directory, settings)
        and not any(
            name.startswith(".") or name in _SKIPPED_DIRECTORIES
            for name in directory.relative_to(root).parts
        )
    )


def _classify_entry(directory: Path, entry: os.DirEntry[str]) -> Path | Skipped | None:
    """Return the path of `entry` if it is source, a `Skipped` if it is unread, else None."""
    if entry.is_symlink() and not os.path.exists(entry):
        reason = _BROKEN_LINK_REASON
    else:
        try:
            file_type = classify_file(entry.path)
        except OSError as error:
            reason = f"{error.strerror}."
        else:
            if isinstance(file_type, bool):
                return directory / entry.name if file_type else None
            reason = file_type.value
    return Skipped(entry.path.removeprefix(f"{os.curdir}{os.sep}"), None, reason)
