"""Parsing and generation of the ATC pseudo-comments that suppress findings."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from s4lens.abap.masking import find_comment_start, mask_abap
from s4lens.abap.source import SourceCode
from s4lens.abap.statements import Statement
from s4lens.domain.findings import MAX_ABAP_LINE_CHARACTERS, Edit, Finding, Fix

USAGE_CHECK = "CI_USAGE_OK"
DB_OPERATION_CHECK = "CI_DB_OPERATION_OK"
FIELD_LENGTH_CHECK = "CI_FLDEXT_OK"
NO_ORDER_CHECK = "CI_NOORDER"
EXEC_SQL_CHECK = "CI_EXECSQL"
DB_HINTS_CHECK = "CI_HINTS"
ADBC_CHECK = "CI_ADBC_US"
_CHECKS_WITH_NOTE = (USAGE_CHECK, DB_OPERATION_CHECK, FIELD_LENGTH_CHECK)

_MARKER_PATTERN = re.compile(r"#[Ee][Cc][ \t]")
_CHECK_PATTERN = re.compile(r"\b(CI_\w++)(?:[ \t]*+\[[ \t]*+(\d++)[ \t]*+\])?", re.I)
_NEXT_STATEMENT_PATTERN = re.compile(r"\.\s*+\S|,\s*+\S++\s++(?:TYPE|LIKE)\s")
_MAX_INDENTATION_CHARS = 80
_NON_WHITESPACE_PATTERN = re.compile(r"\S")


class _PseudoComment(NamedTuple):
    offset: int
    check: str
    note: str


class PseudoCommentIndex:
    """The pseudo-comments of one source file, sorted by offset."""

    def __init__(self, source: SourceCode) -> None:
        self._source = source
        self._comments = list(_iter_pseudo_comments(source))

    def is_suppressed(
        self, statement: Statement, checks: Sequence[str], notes: Sequence[str]
    ) -> bool:
        """Return whether `statement` has a pseudo-comment for one of `checks`.

        The comment must be between the start of `statement` and the next line of code. If its check
        takes a note number, that must be in `notes`, unless `notes` is empty.
        """
        if not self._comments:
            return False
        source = self._source
        next_code_match = _NON_WHITESPACE_PATTERN.search(source.code, statement.end + 1)
        line_end = source.get_line_span(source.get_position(statement.end)[0])[1]
        end = max(line_end, next_code_match.start() if next_code_match else len(source.code))
        start_index, end_index = (
            bisect_left(self._comments, (offset,)) for offset in (statement.start, end)
        )
        return any(
            comment.check in checks
            and (comment.check not in _CHECKS_WITH_NOTE or not notes or comment.note in notes)
            for comment in self._comments[start_index:end_index]
        )


def format_pseudo_comment(check: str, notes: Sequence[str]) -> str:
    """Return the pseudo-comment for `check`, with the first of `notes` if the check takes one."""
    return f'"#EC {check}[{notes[0]}]' if notes and check in _CHECKS_WITH_NOTE else f'"#EC {check}'


def build_suppression_fix(finding: Finding) -> Fix | None:
    """Return a fix that inserts `finding.pseudo_comment`, or None if `finding` has none.

    The comment goes on a new line if the finding's line already has a pseudo-comment or would
    become too long. In that case, return None if another statement follows on the line, because the
    comment would apply to that statement.
    """
    if not (comment := finding.pseudo_comment):
        return None
    line = finding.source_line
    comment_start = find_comment_start(line)
    column = len(line.rstrip()) if comment_start is None else comment_start
    text = f" {comment}" if comment_start is None else f"{comment} "
    has_pseudo_comment = comment_start is not None and _MARKER_PATTERN.search(line, comment_start)
    if has_pseudo_comment or len(line) + len(text) > MAX_ABAP_LINE_CHARACTERS:
        if _NEXT_STATEMENT_PATTERN.search(mask_abap(line), finding.column):
            return None
        indentation = line[: len(line) - len(line.lstrip())][:_MAX_INDENTATION_CHARS]
        column, text = len(line), f"\n{indentation}{comment}"
    edit = Edit(finding.line, column + 1, finding.line, column + 1, text)
    return Fix(f"Accept with {comment}", (edit,), safe=True)


def _iter_pseudo_comments(source: SourceCode) -> Iterator[_PseudoComment]:
    line_numbers = {
        source.get_position(marker.start())[0] for marker in _MARKER_PATTERN.finditer(source.text)
    }
    for start, end in map(source.get_line_span, sorted(line_numbers)):
        line = source.text[start:end]
        if (column := find_comment_start(line)) is None or not (
            marker := _MARKER_PATTERN.search(line, column)
        ):
            continue
        # Ignore a pseudo-comment that follows commented-out code.
        if source.code[start:end].strip() or not line[: marker.start()].strip(' \t"'):
            for match in _CHECK_PATTERN.finditer(line, marker.end()):
                yield _PseudoComment(start + column, match[1].upper(), (match[2] or "").lstrip("0"))
