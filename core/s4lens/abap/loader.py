"""Loading of programs, whose related files are located in the same directory."""

import os
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, islice
from pathlib import Path

from s4lens.abap import files
from s4lens.abap.program import Program
from s4lens.abap.source import MAX_SOURCE_SIZE, Dialect
from s4lens.abap.unit import SourceUnit
from s4lens.errors import InputError

MAX_RELATED_UNITS = 200
_MAX_CACHED_CHARS = 2_000_000
# A TTL is needed because adding an INCLUDE to a file does not change the directory's mtime.
_DIRECTORY_INDEX_TTL_SECONDS = 30
_INCLUDE_PATTERN = re.compile(rb"INCLUDE[\s:]++(?!STRUCTURE|TYPE)([^.]{1,2000}+)")
_IDENTIFIER_PATTERN = re.compile(rb"[\w/]++")
_POOL_PREFIX_PATTERN = re.compile(r"[^.]++\.(?:fugr|clas)\.", re.I)


class ProgramLoader:
    """A thread-safe loader with an LRU cache of units, invalidated when a file changes."""

    def __init__(self) -> None:
        self._directory_indexes: dict[Path, _DirectoryIndex] = {}
        self._unit_cache: dict[str, tuple[object, SourceUnit]] = {}  # in LRU order
        self._cached_char_count = 0
        # The cache limit grows by the last program's size, so that its units are not evicted.
        self._related_char_count = 0
        self._lock = threading.RLock()

    def load_program(self, path: Path) -> Program:
        """Return the program for the file at `path`, reusing the cached unit of an unchanged file.

        Raise `OSError` if the file is unreadable, and `InputError` if its content is rejected.
        """
        return self.create_program(self._load_unit(str(path)), path)

    def create_program(self, unit: SourceUnit, path: Path) -> Program:
        """Return a program that uses `unit` as the content of `path`, ignoring the file on disk."""
        return Program(unit, partial(self._list_related_units, unit, path))

    def _load_unit(self, path: str) -> SourceUnit:
        """Return the unit of `path`, reading the file unless it is cached and unchanged.

        `path` is a string because a `Path` is slow to hash.
        """
        fingerprint = _get_fingerprint(path)
        with self._lock:
            cached_fingerprint, unit = self._pop_cache_entry(path)
            if unit is None or fingerprint != cached_fingerprint:
                file = Path(path)
                unit = files.create_unit(files.read_source_text(file), file.name)
            while self._cached_char_count > _MAX_CACHED_CHARS + self._related_char_count:
                self._pop_cache_entry(next(iter(self._unit_cache)))
            self._unit_cache[path] = fingerprint, unit
            self._cached_char_count += len(unit.source.text)
        return unit

    def _pop_cache_entry(self, path: str) -> tuple[object, SourceUnit | None]:
        fingerprint, unit = self._unit_cache.pop(path, (None, None))
        self._cached_char_count -= len(unit.source.text) if unit else 0
        return fingerprint, unit

    def _list_related_units(self, unit: SourceUnit, path: Path) -> list[SourceUnit]:
        related_units = list(islice(self._iter_related_units(unit, path), MAX_RELATED_UNITS))
        self._related_char_count = sum(
            len(related_unit.source.text) for related_unit in related_units
        )
        return related_units

    def _iter_related_units(self, unit: SourceUnit, path: Path) -> Iterator[SourceUnit]:
        """Yield the units related to `unit` at `path`, breadth first, loading each on demand."""
        directory_index = self._directory_indexes.get(path.parent)
        if directory_index is None or directory_index.is_stale():
            directory_index = self._directory_indexes[path.parent] = _DirectoryIndex(path.parent)
        load_unit = cache(partial(self._try_load_unit, directory_index))
        pending_iterators = [
            iter(directory_index.list_pool_files(path.name)),
            directory_index.iter_file_names(unit.include_names),
        ]
        if not _POOL_PREFIX_PATTERN.match(path.name) and not unit.is_main_program:
            pending_iterators.append(_iter_including_files(directory_index, path.name, load_unit))
        visited_files = {path.name}
        for file_name in chain.from_iterable(pending_iterators):
            if file_name not in visited_files:
                visited_files.add(file_name)
                if related_unit := load_unit(file_name):
                    pending_iterators.append(
                        directory_index.iter_file_names(related_unit.include_names)
                    )
                    yield related_unit

    def _try_load_unit(self, directory_index: _DirectoryIndex, file_name: str) -> SourceUnit | None:
        try:
            return self._load_unit(directory_index.file_paths[file_name])
        except OSError, InputError:  # reported when that file itself is reviewed
            return None


def _iter_including_files(
    directory_index: _DirectoryIndex, file_name: str, load_unit: Callable[[str], SourceUnit | None]
) -> Iterator[str]:
    """Yield a file that includes `file_name`, then one that includes that file, and so on."""
    visited_files = {file_name}
    include_name = files.parse_object_name(file_name)
    while True:
        for including_file in directory_index.files_by_include.get(include_name, ()):
            unit = None if including_file in visited_files else load_unit(including_file)
            if unit and include_name in unit.include_names:
                break
        else:
            return
        visited_files.add(including_file)
        include_name = directory_index.object_names[including_file]
        yield including_file


class _DirectoryIndex:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._fingerprint, self._expiration_time = (
            _get_fingerprint(path),
            time.monotonic() + _DIRECTORY_INDEX_TTL_SECONDS,
        )
        self.file_paths: dict[str, str] = {}  # by file name
        self.object_names: dict[str, str] = {}  # by file name
        self._files_by_object: dict[str, str] = {}
        self._files_by_pool: defaultdict[str, list[str]] = defaultdict(list)
        with suppress(OSError):
            for file_name in sorted(
                entry.name for entry in os.scandir(path) if _is_abap_file(entry)
            ):
                self.file_paths[file_name] = os.path.join(path, file_name)
                self.object_names[file_name] = files.parse_object_name(file_name)
                self._files_by_object.setdefault(self.object_names[file_name], file_name)
                if pool_match := _POOL_PREFIX_PATTERN.match(file_name):
                    self._files_by_pool[pool_match[0]].append(file_name)
        for pool_files in self._files_by_pool.values():
            pool_files.sort(key=lambda pool_file: not pool_file.lower().endswith("top.abap"))

    def is_stale(self) -> bool:
        return (
            time.monotonic() > self._expiration_time
            or _get_fingerprint(self.path) != self._fingerprint
        )

    def iter_file_names(self, object_names: list[str]) -> Iterator[str]:
        return filter(None, map(self._files_by_object.get, object_names))

    def list_pool_files(self, file_name: str) -> list[str]:
        """Return the files of the function group or class of `file_name`, TOP include first."""
        pool_match = _POOL_PREFIX_PATTERN.match(file_name)
        return self._files_by_pool.get(pool_match[0], []) if pool_match else []

    @cached_property
    def files_by_include(self) -> dict[str, list[str]]:
        """The file names for each include name, from a byte scan that has false positives."""
        files_by_include = defaultdict(list)
        for file_name in self._files_by_object.values():
            with suppress(OSError):
                stat_result = os.stat(path := self.file_paths[file_name])
                if stat_result.st_size <= MAX_SOURCE_SIZE:
                    for include_name in _scan_include_names(
                        path, stat_result.st_mtime_ns, stat_result.st_size
                    ):
                        files_by_include[include_name].append(file_name)
        return files_by_include


def _get_fingerprint(path: Path | str) -> tuple[int, int] | None:
    try:
        stat_result = os.stat(path)
    except OSError:
        return None
    return stat_result.st_mtime_ns, stat_result.st_size


def _is_abap_file(entry: os.DirEntry[str]) -> bool:
    is_download = entry.name.lower().endswith(files.DOWNLOAD_SUFFIX)
    return (
        is_download or files.detect_dialect_by_name(entry.name) is Dialect.ABAP
    ) and entry.is_file()


@lru_cache(maxsize=50_000)
def _scan_include_names(path: str, *_fingerprint: int) -> tuple[str, ...]:
    """Return a superset of the include names in the file at `path`.

    Scan raw bytes for speed, since every file of a directory is searched. Removing NUL bytes
    handles UTF-16. `_fingerprint` only serves as part of the cache key.
    """
    with open(path, "rb") as file:
        data = file.read().replace(b"\0", b"").upper()
    return tuple(
        {
            word.decode()
            for word in _IDENTIFIER_PATTERN.findall(b" ".join(_INCLUDE_PATTERN.findall(data)))
        }
    )
