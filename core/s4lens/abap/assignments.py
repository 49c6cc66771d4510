"""Parsing of statements that assign a single value to a variable."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from s4lens.abap.clauses import SqlClauses
from s4lens.abap.program import Program
from s4lens.abap.statements import Statement

_OPERAND_END_PATTERN = re.compile(r"\s*+[.,]|\s++(?:TO|INTO|FROM|\+)\s")
_ASSIGNMENT_PATTERNS = tuple(
    map(
        re.compile,
        (
            r"(?:COMPUTE\s++)?(?P<target>\S++)\s++\+?=\s++(?:(?P=target)\s++[-+]\s++)?"
            r"(?P<source>\S++)(?:\s++\+\s++(?P=target))?",
            r"(?:MOVE|WRITE|ADD)\s++(?P<source>\S++)\s++TO\s++(?P<target>\S++)",
        ),
    )
)
_SINGLE_COLUMN_SELECT_PATTERN = re.compile(r"SELECT\s++(?:SINGLE\s++)?[\w/~]++\s++(?:INTO|FROM)\s")


class Assignment(NamedTuple):
    statement: Statement
    source: str  # a variable, or TABLE-COLUMN in a SELECT
    target: str
    target_start: int  # index in `statement.code`


def iter_assignments_from(program: Program, words: Iterable[str]) -> Iterator[Assignment]:
    """Yield the assignments in `program` in which one of `words` ends an operand.

    Increments such as ADD and single-column SELECTs count as assignments. The word may also end the
    target, so callers must check `Assignment.source`.
    """
    source = program.source
    statements: dict[Statement, None] = {}
    for word in words:
        for offset in source.find_word_offsets(word):
            if _OPERAND_END_PATTERN.match(source.code, offset + len(word)):
                statements.update(dict.fromkeys(program.get_statements_at(offset)))
    for statement in statements:
        if (
            assignment := _parse_select_assignment(statement)
            if statement.keyword == "SELECT"
            else _parse_assignment(statement)
        ):
            yield assignment


def _parse_assignment(statement: Statement) -> Assignment | None:
    for pattern in _ASSIGNMENT_PATTERNS:
        if match := pattern.fullmatch(statement.code):
            return Assignment(statement, match["source"], match["target"], match.start("target"))
    return None


def _parse_select_assignment(statement: Statement) -> Assignment | None:
    if not _SINGLE_COLUMN_SELECT_PATTERN.match(statement.code):
        return None
    clauses = SqlClauses(statement.code)
    target, table_names = clauses.target, clauses.get_body("FROM").split()[:1]
    if not target or not table_names or target.is_table or target.is_corresponding:
        return None
    column = clauses.columns.rpartition("~")[2]
    return Assignment(statement, f"{table_names[0]}-{column}", target.name, target.span[0])
