"""Validation and atomic writing of output files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from s4lens.errors import InputError
from s4lens.files.atomic_write import replace_atomically
from s4lens.projects import SETTINGS_FILE_NAME

_SQLITE_HEADER = b"SQLite format 3\0"
_SIDE_FILE_SUFFIX_PATTERN = re.compile(r"(?:-wal|-shm|-journal|\.lock|-\w+\.npz)$", re.IGNORECASE)
_DESCRIPTOR_PATH_PATTERN = re.compile(r"/dev/std(?:out|err)|/(?:dev|proc/\w+)/fd/\d+")


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """Yield a binary stream whose content atomically replaces `path` if the block succeeds.

    Create missing directories. Append directly to a device, pipe or file descriptor. Raise
    `InputError` if `path` is a SQLite database, one of its side files or a settings file;
    `Assistant.validate_output` applies the other rules.
    """
    validate_replaceable(path)
    if is_stream(path):
        # Append, because /dev/stdout may be a file that the shell opened with `>>`.
        with path.open("ab") as stream:
            yield stream
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with replace_atomically(path) as temporary_path, temporary_path.open("wb") as stream:
        yield stream


def is_stream(path: Path) -> bool:
    """Return whether `path` is a device, a pipe or an open file descriptor."""
    if _DESCRIPTOR_PATH_PATTERN.fullmatch(os.path.abspath(path)):
        return True
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def validate_replaceable(path: Path, protected_paths: Mapping[Path, str] | None = None) -> None:
    """Raise `InputError` if writing `path` would destroy a database, settings or another input.

    `protected_paths` maps further files, which need not exist, to their descriptions.
    """
    if is_stream(path):
        return
    target_path = _resolve_path(path)
    owner_path = Path(_SIDE_FILE_SUFFIX_PATTERN.sub("", str(target_path)))
    description = next(
        (text for file, text in (protected_paths or {}).items() if is_same_file(file, path)), None
    )
    if description is None:
        if _is_sqlite_file(target_path):
            description = "a database"
        elif owner_path != target_path and _is_sqlite_file(owner_path):
            description = f"a side file of the database {owner_path.name}"
        elif SETTINGS_FILE_NAME in (path.name.lower(), target_path.name.lower()):
            description = "a settings file"
    if description:
        raise InputError(f"Cannot write {path}: it is {description}. Choose another path.")


def validate_confined(path: Path, root: Path, advice: str) -> None:
    """Raise `InputError` if `path` is a symbolic link, or resolves outside `root` or into `.git`.

    Use this check for a path that a repository controls: a default name or a value in its settings
    file. `advice` ends the error message.
    """
    target_path, real_root = _resolve_path(path), _resolve_path(root)
    if os.path.islink(path):
        problem = f"it is a symbolic link to {target_path}"
    elif not target_path.is_relative_to(real_root):
        problem = f"{target_path} is outside the project {root}"
    elif ".git" in (part.lower() for part in target_path.relative_to(real_root).parts):
        problem = "it is inside a .git directory"
    else:
        return
    raise InputError(f"Cannot write {path}: {problem}. {advice}")


def validate_link_target(path: Path, roots: Iterable[Path]) -> None:
    """Raise `InputError` if a symbolic link in `path` leads out of all directories in `roots`.

    A link to a directory counts only if the link itself is inside one of `roots`.
    """
    real_roots = [_resolve_path(root) for root in roots]

    def is_inside_roots(candidate: Path) -> bool:
        return any(map(_resolve_path(candidate).is_relative_to, real_roots))

    if is_inside_roots(path):
        return
    links = filter(os.path.islink, path.absolute().parents)
    if os.path.islink(path) or any(is_inside_roots(link.parent) for link in links):
        raise InputError(
            f"A symbolic link leads outside the project, to {_resolve_path(path)}. "
            "To write that file, pass its own path."
        )


def is_same_file(first_path: Path, second_path: Path) -> bool:
    """Return whether `first_path` and `second_path` name one file, which need not exist."""
    try:
        return os.path.samefile(first_path, second_path)
    except OSError:
        return _resolve_path(first_path) == _resolve_path(second_path)


def _resolve_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_sqlite_file(path: Path) -> bool:
    if not os.path.isfile(path):
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
