"""Warnings about a database, settings file or baseline that exists but does not apply."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from s4lens.projects import (
    DEFAULT_BASELINE_PATH,
    DEFAULT_DATABASE_PATH,
    SETTINGS_FILE_NAME,
    find_git_root,
)


def describe_unused_database(root: Path, database_path: Path, directory: Path) -> Iterator[str]:
    """Yield a warning if the nearest database at or above `directory` is not `database_path`.

    `database_path` is the database that the project at `root` uses.
    """
    for parent in (directory, *directory.parents):
        nearest_database_path = parent / _read_database_setting(parent / SETTINGS_FILE_NAME)
        if os.path.isfile(nearest_database_path):
            if os.path.realpath(nearest_database_path) != os.path.realpath(database_path):
                yield (
                    f"The database {nearest_database_path} is not used for {root}, because "
                    f"{_describe_boundary(root, parent)}. "
                    f"To keep it, pass it with --db or S4LENS_DB, or, for reading, set db in "
                    f"{SETTINGS_FILE_NAME}."
                )
            return


def describe_unused_settings(root: Path, directory: Path) -> Iterator[str]:
    """Yield a warning if a settings file is at or above `directory`, and `root` has none."""
    settings_file = _find_nearest_file(directory, SETTINGS_FILE_NAME)
    if settings_file and not os.path.isfile(root / SETTINGS_FILE_NAME):
        yield (
            f"The settings in {settings_file} are not used for {root}, because "
            f"{_describe_boundary(root, settings_file.parent)}. To keep them, copy the file there."
        )


def describe_unused_baseline(baseline_path: Path, directory: Path) -> Iterator[str]:
    """Yield a warning if `baseline_path` is missing but a baseline is at or above `directory`."""
    nearest_baseline_path = _find_nearest_file(directory, DEFAULT_BASELINE_PATH)
    if nearest_baseline_path and not os.path.isfile(baseline_path):
        yield (
            f"The baseline {nearest_baseline_path} is not used for {baseline_path.parent}, "
            "which is another project. To create a baseline there, run check with --write-baseline."
        )


def _read_database_setting(settings_file: Path) -> Path:
    """Return the `db` path in `settings_file`, or the default if it is unavailable or UNC."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if os.path.isfile(settings_file):
            path = Path(tomllib.loads(settings_file.read_text(encoding="utf-8-sig"))["db"])
            if not PureWindowsPath(path).drive.startswith("\\\\"):  # a UNC path
                return Path(os.path.expanduser(path))
    return DEFAULT_DATABASE_PATH


def _describe_boundary(root: Path, other_root: Path) -> str:
    """Return why a file in `other_root` does not belong to the project at `root`."""
    git_root = find_git_root(root)
    if git_root and git_root != find_git_root(other_root):
        return "the lookup stops at its git root"
    if os.path.isfile(root / SETTINGS_FILE_NAME):
        return f"the {SETTINGS_FILE_NAME} there defines the project"
    return "that is another project"


def _find_nearest_file(directory: Path, relative_path: Path | str) -> Path | None:
    """Return the nearest file `relative_path` at or above `directory`, even above a git root."""
    candidate_paths = (parent / relative_path for parent in (directory, *directory.parents))
    return next(filter(os.path.isfile, candidate_paths), None)
