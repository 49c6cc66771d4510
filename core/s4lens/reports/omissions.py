"""Lists of what a review omits: unread files, unjudged statements and suppressed findings."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from s4lens.domain.findings import Review, Skipped, SuppressedFinding, Suppression
from s4lens.reports.messages import format_count

_MAX_DEFAULT_ROWS = 10
_MAX_UNGROUPED_FILES = 3
_LABELS_BY_SUPPRESSION = {
    Suppression.PSEUDO_COMMENT: "a pseudo-comment",
    Suppression.OVERRIDE: "an override",
    Suppression.IGNORED_RULE: "ignore_rules",
    Suppression.BASELINE: "the baseline",
}


class OmissionRow(NamedTuple):
    """One omitted item, or the first of several files that are unread for the same reason."""

    path: str
    line: int | None
    reason: str
    other_file_count: int = 0

    def format_location(self, format_path: Callable[[str], str] = str) -> str:
        """Return the path, converted by `format_path`, with any line or count of other files."""
        line_suffix = f":{self.line}" if self.line else ""
        other_files_suffix = f" and {self.other_file_count:,} more" if self.other_file_count else ""
        return f"{format_path(self.path)}{line_suffix}{other_files_suffix}"


class OmissionSection(NamedTuple):
    """A heading, its rows, and the number of further rows that are not shown."""

    heading: str
    rows: list[OmissionRow]
    hidden_row_count: int


def iter_omission_sections(review: Review, *, show_all: bool) -> Iterator[OmissionSection]:
    """Yield a section each for any unread files, unjudged statements and suppressions in `review`.

    Unless `show_all` is set, merge more than `_MAX_UNGROUPED_FILES` unread files with the same
    reason into one row, truncate each list, and omit the suppressed findings.
    """
    unread_files, statements = review.unread_files, review.unjudged_statements
    suppressed_findings = review.suppressed if show_all else ()
    rows_by_heading = {
        f"{format_count(len(unread_files), 'file')} not read:": (
            list(map(_to_row, unread_files)) if show_all else _group_by_reason(unread_files)
        ),
        f"{format_count(len(statements), 'statement')} not judged:": list(map(_to_row, statements)),
        f"{format_count(len(suppressed_findings), 'finding')} suppressed:": [
            OmissionRow(entry.finding.path, entry.finding.line, format_suppression(entry))
            for entry in suppressed_findings
        ],
    }
    for heading, rows in rows_by_heading.items():
        if rows:
            visible_rows = rows if show_all else rows[:_MAX_DEFAULT_ROWS]
            yield OmissionSection(heading, visible_rows, len(rows) - len(visible_rows))


def iter_omission_lines(
    review: Review, *, show_all: bool, format_path: Callable[[str], str] = str
) -> Iterator[str]:
    """Yield the omissions of `review` as lines of plain text, with paths from `format_path`.

    `show_all` is as in `iter_omission_sections`.
    """
    for section in iter_omission_sections(review, show_all=show_all):
        yield section.heading
        yield from (f"  {row.format_location(format_path)}: {row.reason}" for row in section.rows)
        if section.hidden_row_count:
            yield f"  and {section.hidden_row_count:,} more"


def format_suppression(entry: SuppressedFinding) -> str:
    """Return a line with the severity, suppression, reason, message and rule of `entry`."""
    finding, reason = entry.finding, f" ({entry.reason})" if entry.reason else ""
    return (
        f"{finding.severity.title()} suppressed by {_LABELS_BY_SUPPRESSION[entry.suppressed_by]}"
        f"{reason}: {finding.message} [{finding.rule}]"
    )


def _to_row(entry: Skipped) -> OmissionRow:
    return OmissionRow(entry.path, entry.line, entry.reason)


def _group_by_reason(entries: list[Skipped]) -> list[OmissionRow]:
    rows_by_reason = defaultdict(list)
    for entry in entries:
        rows_by_reason[entry.reason].append(_to_row(entry))
    grouped_rows = []
    for rows in rows_by_reason.values():
        is_grouped = len(rows) > _MAX_UNGROUPED_FILES
        grouped_rows += [rows[0]._replace(other_file_count=len(rows) - 1)] if is_grouped else rows
    return sorted(grouped_rows, key=lambda row: -row.other_file_count)
