"""Lookup of the project directory that a path belongs to. The lookup never crosses a git root."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

SETTINGS_FILE_NAME = "s4lens.toml"
STATE_DIRECTORY = ".s4lens"
DEFAULT_DATABASE_PATH = Path(STATE_DIRECTORY, "graph.db")
DEFAULT_BASELINE_PATH = Path("s4lens-baseline.json")
_GIT_ENTRY_NAME = ".git"  # a directory, or a file in worktrees and submodules
_ROOT_ENTRY_NAMES = frozenset({SETTINGS_FILE_NAME, STATE_DIRECTORY, _GIT_ENTRY_NAME})


def find_project_root(start_directory: Path, default: Path | None = None) -> Path:
    """Return the nearest directory at or above `start_directory` with a settings file or database.

    A settings file takes precedence over a nearer database, and the search stops at a git root. If
    there is neither file, return `default`, or the absolute `start_directory` if `default` is None.
    If `start_directory` is in a repository and `default` is not in the same one, the git root
    replaces `default`.
    """
    directory = Path(os.path.abspath(start_directory))
    if root := _search_through_links(directory, _find_marked_directory):
        return root
    if default is None:
        return directory
    git_root = _search_through_links(directory, find_git_root)
    if git_root and git_root.resolve() != find_git_root(default.resolve()):
        return git_root
    return default


def find_git_root(directory: Path) -> Path | None:
    """Return the root of the git working tree that contains the absolute `directory`, or None."""
    return next(filter(_is_git_root, (directory, *directory.parents)), None)


def get_start_directory(path: Path) -> Path:
    """Return the absolute directory from which the project of `path` is looked up."""
    return Path(os.path.abspath(path if os.path.isdir(path) else path.parent))


def iter_nested_roots(path: Path) -> Iterator[Path]:
    """Yield the outermost directories below `path` that contain `s4lens.toml`, `.s4lens` or `.git`.

    Skip hidden directories and `node_modules`.
    """
    for parent, subdirectories, file_names in os.walk(path):
        if parent != str(path) and _ROOT_ENTRY_NAMES & {*subdirectories, *file_names}:
            yield Path(parent)
            subdirectories.clear()
        subdirectories[:] = sorted(
            name for name in subdirectories if name[0] != "." and name != "node_modules"
        )


def _search_through_links(directory: Path, search: Callable[[Path], Path | None]) -> Path | None:
    """Return the result of `search` for `directory` with its symbolic links resolved.

    If that is None and the resolved path is in no repository, search the unresolved `directory`. A
    result that is an ancestor of `directory` is returned in its unresolved form.
    """
    real_directory = Path(os.path.realpath(directory))
    if root := search(real_directory):
        ancestors = (directory, *directory.parents)
        return next((path for path in ancestors if Path(os.path.realpath(path)) == root), root)
    is_linked = real_directory != directory
    return search(directory) if is_linked and not find_git_root(real_directory) else None


def _find_marked_directory(directory: Path) -> Path | None:
    git_root = find_git_root(directory)
    for marker in (SETTINGS_FILE_NAME, DEFAULT_DATABASE_PATH):
        for parent in (directory, *directory.parents):
            if os.path.isfile(parent / marker):
                return parent
            if parent == git_root:
                break
    return None


def _is_git_root(directory: Path) -> bool:
    return os.path.exists(directory / _GIT_ENTRY_NAME)
