"""A line diff that runs in linear time, for texts that differ by many local edits."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class LineChange(NamedTuple):
    """A range of old lines and the range of new lines that replaces it. Ends are exclusive."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def iter_line_changes(old_lines: Sequence[str], new_lines: Sequence[str]) -> Iterator[LineChange]:
    """Yield the changes that turn `old_lines` into `new_lines`, in order.

    Each change ends at the nearest pair of equal lines, so the diff is not always minimal.
    """
    old_index = new_index = 0
    while old_index < len(old_lines) or new_index < len(new_lines):
        old_end, new_end = _find_next_match(old_lines, new_lines, old_index, new_index)
        if (old_end, new_end) != (old_index, new_index):
            yield LineChange(old_index, old_end, new_index, new_end)
        old_index, new_index = old_end + 1, new_end + 1


def _find_next_match(
    old_lines: Sequence[str], new_lines: Sequence[str], old_start: int, new_start: int
) -> tuple[int, int]:
    """Return the indexes of the nearest equal lines at or after `old_start` and `new_start`.

    Return the lengths of `old_lines` and `new_lines` if there are none.
    """
    old_indexes: dict[str, int] = {}
    new_indexes: dict[str, int] = {}
    for distance in range(max(len(old_lines) - old_start, len(new_lines) - new_start)):
        old_index, new_index = old_start + distance, new_start + distance
        old_line = old_lines[old_index] if old_index < len(old_lines) else None
        new_line = new_lines[new_index] if new_index < len(new_lines) else None
        if old_line == new_line:
            return old_index, new_index
        if old_line is not None:
            if old_line in new_indexes:
                return old_index, new_indexes[old_line]
            old_indexes.setdefault(old_line, old_index)
        if new_line is not None:
            if new_line in old_indexes:
                return old_indexes[new_line], new_index
            new_indexes.setdefault(new_line, new_index)
    return len(old_lines), len(new_lines)
