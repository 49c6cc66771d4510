"""Source changes as a unified diff."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from click import style

from s4lens.reports.line_diff import LineChange, iter_line_changes
from s4lens.reports.serialization import sanitize_text

_COLORS_BY_PREFIX = {"+": "green", "-": "red", "@": "cyan"}
_CONTEXT_LINE_COUNT = 3
_LINE_PATTERN = re.compile(r"[^\n]*\n|[^\n]+")  # like git, split only on LF


def render_diff(
    changes: Iterable[tuple[str, str, str]], *, is_terminal: bool = False
) -> Iterator[str]:
    """Yield the unified diff lines for `changes`, which are (path, old text, new text) tuples.

    The output is valid for `git apply` unless `is_terminal` is set, which colors and sanitizes it.
    """
    for path, old_text, new_text in changes:
        display_path = Path(
            os.path.relpath(path) if Path(path).is_relative_to(Path.cwd()) else path
        )
        path_label = display_path.as_posix().removeprefix("/") + "\t" * (
            " " in display_path.as_posix()
        )
        old_lines, new_lines = _LINE_PATTERN.findall(old_text), _LINE_PATTERN.findall(new_text)
        for line in _iter_diff_lines(old_lines, new_lines, path_label):
            if is_terminal:
                yield (
                    style(sanitize_text(line.rstrip("\r\n")), fg=_COLORS_BY_PREFIX.get(line[0]))
                    + "\n"
                )
            else:
                yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _iter_diff_lines(old_lines: list[str], new_lines: list[str], path_label: str) -> Iterator[str]:
    # difflib takes quadratic time on a file with thousands of changes.
    hunks: list[list[LineChange]] = []
    for change in iter_line_changes(old_lines, new_lines):
        if not hunks or change.old_start - hunks[-1][-1].old_end > 2 * _CONTEXT_LINE_COUNT:
            hunks.append([])
        hunks[-1].append(change)
    if hunks:
        yield from (f"--- a/{path_label}\n", f"+++ b/{path_label}\n")
    for hunk in hunks:
        first_change, last_change = hunk[0], hunk[-1]
        leading_count = min(_CONTEXT_LINE_COUNT, first_change.old_start)
        trailing_count = min(_CONTEXT_LINE_COUNT, len(old_lines) - last_change.old_end)
        index, end = first_change.old_start - leading_count, last_change.old_end + trailing_count
        new_range = _format_range(
            first_change.new_start - leading_count, last_change.new_end + trailing_count
        )
        yield f"@@ -{_format_range(index, end)} +{new_range} @@\n"
        for change in hunk:
            yield from (f" {line}" for line in old_lines[index : change.old_start])
            yield from (f"-{line}" for line in old_lines[change.old_start : change.old_end])
            yield from (f"+{line}" for line in new_lines[change.new_start : change.new_end])
            index = change.old_end
        yield from (f" {line}" for line in old_lines[index:end])


def _format_range(start: int, end: int) -> str:
    """Format the 0-based line range from `start` to the exclusive `end` for a hunk header."""
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"
