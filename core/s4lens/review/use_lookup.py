"""Lookup of the global object, field or note number at a source position."""

import re
from collections.abc import Iterator

from s4lens.abap.calls import iter_transaction_mentions
from s4lens.abap.declarations import SymbolNamespace
from s4lens.abap.fields import FieldResolver
from s4lens.abap.program import Program
from s4lens.abap.reference import Reference
from s4lens.abap.references import is_global, iter_statement_references
from s4lens.abap.statements import Statement
from s4lens.domain.findings import Use
from s4lens.domain.verdicts import Access, Kind, Status
from s4lens.verdicts.repository import VerdictRepository

_NOTE_REFERENCE_PATTERN = re.compile(
    r"(?:_OK ?\[ ?|\b(?:notes?|notas?|hinweis|oss|snote)\b\W{0,3}(?:(?:no|nr|number)\b\W{0,3})?"
    r"(?:\d{5,10}(?:,? and |, ?| ?/ ?))*)(\d{5,10})\b",
    re.I,
)
_NUMBER_PATTERN = re.compile(r"\d++")
_MAX_STATEMENT_CHARS = 1000


def find_use_at(
    program: Program, repository: VerdictRepository, line: int, column: int
) -> Use | None:
    """Return the object, field or note number at the 1-based `line` and `column` of `program`.

    Return None if there is none. If the name is ambiguous, return the reference that has a verdict
    in `repository`, if any.
    """
    source = program.source
    line_start, line_end = source.get_line_span(line)
    offset = line_start + column - 1
    if not line_start <= offset <= line_end:
        return None
    start, end = source.get_word_span(offset)
    if start >= end:
        line_text = source.text[line_start:line_end]
        return _find_note_at(line_text, line, column)
    for statement in program.get_statements_at(start):
        index = statement.to_code_index(start)
        if index is not None and (
            reference := _find_reference_at(program, repository, statement, index, end - start)
        ):
            start_column = column + (reference.offset or 0) - offset
            end_column = start_column + reference.span[1] - reference.span[0]
            statement_text = source.text[
                statement.start : min(statement.end, statement.start + _MAX_STATEMENT_CHARS)
            ]
            return Use(
                reference.name,
                reference.kind,
                reference.access,
                line,
                start_column,
                end_column,
                " ".join(statement_text.split()),
            )
    return None


def _find_note_at(line_text: str, line: int, column: int) -> Use | None:
    """Return the SAP Note number at `column` of `line_text`, or None.

    The number must follow a word such as "note", or be the argument of a pseudo-comment.
    """
    for number_match in _NUMBER_PATTERN.finditer(line_text):
        if number_match.start() < column <= number_match.end() + 1 and any(
            note_match.end() == number_match.end()
            for note_match in _NOTE_REFERENCE_PATTERN.finditer(line_text, 0, number_match.end())
        ):
            start_column, end_column = number_match.start() + 1, number_match.end() + 1
            return Use(
                number_match[0].lstrip("0"),
                Kind.NOTE,
                None,
                line,
                start_column,
                end_column,
                line_text.strip(),
            )
    return None


def _find_reference_at(
    program: Program, repository: VerdictRepository, statement: Statement, index: int, length: int
) -> Reference | None:
    def is_known(reference: Reference) -> bool:
        return repository.get_verdict(reference.name, reference.kind).status is not Status.UNKNOWN

    def select_reference(references: Iterator[Reference]) -> Reference | None:
        overlapping_references = [
            candidate_reference
            for candidate_reference in references
            if candidate_reference.span[0] <= index < candidate_reference.span[1]
        ]
        return next(
            filter(is_known, overlapping_references),
            overlapping_references[0] if len(overlapping_references) == 1 else None,
        )

    static_references = (
        candidate_reference
        for candidate_reference in iter_statement_references(program, statement)
        if isinstance(candidate_reference, Reference)
    )
    if reference := select_reference(
        candidate_reference
        for candidate_reference in static_references
        if candidate_reference.offset is not None
    ):
        return reference if is_global(program, reference) else None
    if reference := select_reference(
        FieldResolver(program, statement).iter_references_at(index, index + length)
    ):
        return reference
    return select_reference(
        filter(is_known, _iter_fallback_references(program, statement, index, length))
    )


def _iter_fallback_references(
    program: Program, statement: Statement, index: int, length: int
) -> Iterator[Reference]:
    """Yield transaction literals, and the word at `index` as a table if it qualifies a field.

    A word that names local data is not yielded.
    """
    yield from iter_transaction_mentions(statement)
    code, span = statement.code, (index, index + length)
    name, previous_character = (
        code[index : index + length],
        code[index - 1 : index] if index else "",
    )
    is_qualifier = code.startswith(("-", "~"), span[1]) and previous_character not in (
        "-",
        ">",
        "<",
    )
    if is_qualifier and not program.is_local(name, SymbolNamespace.DATA, statement.start):
        yield Reference(name, Kind.TABLE, Access.TYPE, statement, span)
