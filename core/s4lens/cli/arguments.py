"""Argument expansion on Windows, where the shell passes `*` and `~` to the program unchanged.

click's own expansion applies to every argument, including option values and questions. Programs
disable it, and only the parameters declared with these classes are expanded.
"""

import glob
import os
import sys
from typing import Any, override

import click

IS_WINDOWS = sys.platform == "win32"


class PathArgument(click.Argument):
    """A positional argument that expands `~` and wildcards on Windows."""

    @override
    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        if IS_WINDOWS and isinstance(value, tuple | list):
            value = tuple(path for pattern in value for path in _expand_pattern(pattern))
        elif IS_WINDOWS and isinstance(value, str):
            paths = _expand_pattern(value)
            if len(paths) > 1:
                message = f"{value} matches {len(paths)} paths; expected one."
                raise click.BadParameter(message, ctx, self)
            value = paths[0]
        return super().type_cast_value(ctx, value)


class PathOption(click.Option):
    """An option that expands only a leading `~` on Windows, as the path settings do."""

    @override
    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        if IS_WINDOWS and isinstance(value, str):
            value = _expand_home(value)
        return super().type_cast_value(ctx, value)


def _expand_pattern(pattern: str) -> list[str]:
    """Return the sorted matches of `pattern`, or the path itself if it exists or has no match."""
    path = _expand_home(pattern)
    if os.path.lexists(path):
        return [path]
    # Brackets are valid in Windows file names, so try them as literal characters first.
    matches = glob.glob(path.replace("[", "[[]"), recursive=True)
    return sorted(matches or glob.glob(path, recursive=True)) or [path]


def _expand_home(path: str) -> str:
    """Expand `~` as a whole path component only: `~$notes.docx` is a file name."""
    return os.path.expanduser(path) if path[:2] in ("~", "~/", "~\\") else path
