"""Content-based detection of s4lens's own output, which must not be ingested as a source.

Detection relies on headers and wording, because file names, archive comments and document
properties are lost when a user converts or saves a file.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import PurePath

from s4lens.documents.lines import TABLE_KINDS, DocumentLine
from s4lens.files.encoding import decode_bytes

OWN_OUTPUT_WARNING = (
    "Skipped, because it is s4lens's own output, which would confirm its own verdicts. "
    "Record decisions in a separate document or as overrides."
)
WORKLIST_SHEET_NAMES = frozenset(
    {"Worklist", "Topics", "Hit through calls", "Not judged", "Suppressed", "Summary", "ATC"}
)
_DISTINCTIVE_HEADERS = (
    {"s4lens verdict"},
    {"suppressed by", "finding"},
    {"matched by", "use instead"},
    {"safe fixes", "unsafe fixes"},
    {"custom objects", "what to do"},
    {"custom object", "inherits", "through"},
    {"custom object", "sap object", "use instead"},
    {"finding", "sap object", "use instead"},
    {"finding", "sap object", "severity"},
    {"finding", "custom object", "severity"},
    {"file", "line", "sap object", "use instead"},
    {"id", "name", "type", "source", "url", "page", "text"},  # nodes of `export`
    {"source", "target", "label", "relation", "negated"},  # edges of `export`
)
_SEVERITIES = frozenset({"error", "warning", "hint"})
_FIX_LABELS = frozenset({"safe", "unsafe", "by hand", "none needed"})
_WORK_STATUSES = frozenset({"open", "in progress", "done", "accepted", "unused code"})
_PRINTED_HEADER_PATTERN = re.compile(r"Status[ |]+Owner[ |]+Severity")

_TEXT_SUFFIXES = frozenset({".txt", ".md", ".markdown", ".html", ".htm", ".xhtml"})
_SIGNATURE_PATTERN = re.compile(
    r'<a class="brand" href="[^"]*">s4lens</a>'  # the HTML report
    r"|\A\s*## s4lens\s+\*\*"  # the Markdown review
    r"|\A\s*Object +Kind +Status +Origin +Note +Use instead\s"  # `facts`
    r'|\A\s*\{\s*"(?:findings|verdicts?)":'  # `--format json`
    r"|\n  Origin {2,}(?:project|catalog|builtin|extracted)\b"  # `explain`
    r"|\[1\]\r?\n\r?\nSources\r?\n  \[1\] "  # `ask`
)
_MARKDOWN_HEADING_PATTERN = re.compile(r"^#{1,6} +([^\r\n]{,200})", re.M)
_FINDING_HEADING_PATTERN = re.compile(r"(?:Error|Warning|Hint): (?:`.+` · )?[a-z]+(?:-[a-z]+)+")
_FINDING_LINE_PATTERN = re.compile(
    r".+:\d+:\d+: (?:error|warning|hint): .* \[[a-z-]+\]|::\w+ file=.*,title=s4lens .*"
)
_EXCERPT_LINE_PATTERN = re.compile(r"(?:\d+ )?\|.*|= .*")
_MAX_SAMPLE_CHARACTERS = 200_000


def is_own_table(rows: Iterable[Sequence[str]]) -> bool:
    """Return whether `rows`, the first rows of a table, belong to a worklist or a graph export."""
    value_sets = [{cell.strip().lower() for cell in cells} for cells in rows]
    for index, values in enumerate(value_sets):
        if any(headers <= values for headers in _DISTINCTIVE_HEADERS):
            return True
        if values & _SEVERITIES and values & _FIX_LABELS:  # the headers were renamed or deleted
            return True
        if {"sap object", "use instead"} <= values:  # most columns were deleted
            data_rows = value_sets[index + 1 :]
            task_count = sum(bool(row & (_WORK_STATUSES | _SEVERITIES)) for row in data_rows)
            return 2 * task_count > len(data_rows)
    return False


def is_own_text(source: str, data: bytes) -> bool:
    """Return whether `data`, the content of the file `source`, is saved s4lens output.

    Only text, Markdown and HTML files are examined.
    """
    if PurePath(source).suffix.lower() not in _TEXT_SUFFIXES:
        return False
    text = decode_bytes(data).text[:_MAX_SAMPLE_CHARACTERS]
    if _SIGNATURE_PATTERN.search(text):
        return True
    headings = _MARKDOWN_HEADING_PATTERN.findall(text)
    finding_heading_count = _count_matches(_FINDING_HEADING_PATTERN, headings)
    if finding_heading_count and 2 * finding_heading_count >= len(headings):
        return True
    lines = [line[:1000] for line in map(str.strip, text.splitlines()) if line]
    finding_count = _count_matches(_FINDING_LINE_PATTERN, lines)
    excerpt_count = _count_matches(_EXCERPT_LINE_PATTERN, lines)
    return finding_count > 0 and 2 * (finding_count + excerpt_count) >= len(lines) - 1


def _count_matches(pattern: re.Pattern[str], texts: Iterable[str]) -> int:
    return sum(pattern.fullmatch(text) is not None for text in texts)


def remove_own_tables(lines: Sequence[DocumentLine]) -> list[DocumentLine]:
    """Return `lines` without the tables that were copied from a worklist or a graph export.

    Return [] if `lines` appear to be a whole converted worklist, as when they start with such a
    table, because page breaks separate some worklist columns from their identifying headers.
    """
    if (
        lines
        and _PRINTED_HEADER_PATTERN.match(lines[0].text)
        and any("Use instead" in line.text for line in lines)
    ):
        return []
    remaining_lines: list[DocumentLine] = []
    for is_table, group in groupby(lines, lambda line: line.kind in TABLE_KINDS):
        group_lines = list(group)
        if not (is_table and is_own_table(line.content for line in group_lines[:5])):
            remaining_lines += group_lines
        elif not remaining_lines or "Unsafe fixes" in group_lines[0].content:
            return []
    return remaining_lines
