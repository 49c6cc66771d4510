"""Resolution of identifiers in a statement to ABAP Dictionary fields."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from s4lens.abap import sql
from s4lens.abap.clauses import SqlClauses
from s4lens.abap.declarations import SymbolNamespace
from s4lens.abap.operand_types import resolve_operand_type
from s4lens.abap.program import Program
from s4lens.abap.reference import Reference
from s4lens.abap.statements import IDENTIFIER_REGEX, Statement, get_operand_prefix
from s4lens.domain.verdicts import Access, Kind

_TYPE_CONTEXT_PATTERN = re.compile(r"\bTYPE\s++(?:\w++\s++){0,3}$")
_NON_COLUMN_CONTEXT_PATTERN = re.compile(
    r"(?:[=<>@]|\b(?:AS|EQ|NE|LT|LE|GT|GE|IN|LIKE|BETWEEN(?:\s++\S++\s++AND)?)"
    r"|\bIN\s*+\((?!\s*+SELECT)[^()]*,)[\s(]*+$"
)
_NATIVE_NON_COLUMN_CONTEXT_PATTERN = re.compile(r"(?:@|\bAS\s)\s*+$")
_TABLE_ALIAS_PATTERN = re.compile(r"\s++(?:AS\s++)?(?!(?:ON|INNER|LEFT|JOIN|INTO|WHERE)\b)(\w++)")
_COLUMN_PATTERN = re.compile(rf"(?<![\w/@<>'`-])(?:({IDENTIFIER_REGEX})~)?({IDENTIFIER_REGEX})")
_SQL_KEYWORDS = frozenset(
    """
    AND OR NOT AS ON IN IS NULL INITIAL LIKE ESCAPE BETWEEN EQ NE LT LE GT GE INNER LEFT RIGHT OUTER
    JOIN DISTINCT ASCENDING DESCENDING PRIMARY KEY CASE WHEN THEN ELSE END EXISTS SELECT FROM WHERE
    """.split()  # noqa: SIM905
)
_COLUMN_CLAUSE_NAMES = ("SELECT", "FIELDS", "FROM", "WHERE", "GROUP", "HAVING", "ORDER", "SET")
_MAX_LOOKBEHIND_CHARS = 200  # preceding context used to classify an identifier


class SqlColumn(NamedTuple):
    qualifier: str  # table name or alias; empty if the column is unqualified
    name: str
    start: int


class FieldResolver:
    """A resolver for the identifiers of one statement, which it parses only once."""

    def __init__(self, program: Program, statement: Statement) -> None:
        self._program, self._statement = program, statement
        self._is_native = sql.is_native(program, statement)

    def iter_references_at(self, start: int, end: int) -> Iterator[Reference]:
        """Yield the field references for the identifier at code indexes `start` to `end`.

        An unqualified column yields one reference for each distinct table of the statement.
        """
        code = self._statement.code
        word, preceding_code = code[start:end], code[max(0, start - _MAX_LOOKBEHIND_CHARS) : start]
        is_non_column = (
            word in _SQL_KEYWORDS or word[0].isdigit() or preceding_code.endswith(("'", "`"))
        )
        if (is_non_column or code.startswith(("-", "~", "("), end)) and not preceding_code.endswith(
            "-"
        ):
            return
        if preceding_code.endswith("-"):
            if name := self._resolve_component(preceding_code[:-1], word):
                yield Reference(name, Kind.FIELD, Access.TYPE, self._statement, (start, end))
            return
        for table in self._find_candidate_tables(preceding_code, start):
            if table.span[0] != start:
                name = f"{table.name}-{word}"
                yield Reference(
                    name, Kind.FIELD, table.access, self._statement, (start, end), table.caveat
                )

    def iter_columns(self) -> Iterator[SqlColumn]:
        """Yield each column that the Open SQL statement references."""
        code = self._statement.code
        for match in _COLUMN_PATTERN.finditer(code):
            qualifier, name = match[1] or "", match[2]
            if qualifier or (
                name not in self._tables_by_qualifier
                and any(self.iter_references_at(*match.span(2)))
            ):
                yield SqlColumn(qualifier, name, match.start())

    def _resolve_component(self, preceding_code: str, component_name: str) -> str:
        structure_name = get_operand_prefix(preceding_code, len(preceding_code))
        if not structure_name or self._is_native:
            return ""
        is_type = _TYPE_CONTEXT_PATTERN.search(
            preceding_code, 0, len(preceding_code) - len(structure_name)
        )
        namespace = SymbolNamespace.TYPE if is_type else SymbolNamespace.DATA
        operand_type = resolve_operand_type(
            self._program, f"{structure_name}-{component_name}", self._statement.start, namespace
        )
        # A local component that is only typed like a dictionary field does not refer to it.
        return operand_type.dictionary_name if operand_type.is_dictionary_field else ""

    def _find_candidate_tables(self, preceding_code: str, start: int) -> list[Reference]:
        if preceding_code.endswith("~"):
            alias = get_operand_prefix(preceding_code, len(preceding_code) - 1)
            return [self._tables_by_qualifier[alias]] if alias in self._tables_by_qualifier else []
        if not self.tables:
            return []
        if self._is_native:
            return (
                []
                if _NATIVE_NON_COLUMN_CONTEXT_PATTERN.search(preceding_code)
                else self._distinct_tables
            )
        clause = self._clauses.find_clause_at(start)
        is_column = clause and clause.name in _COLUMN_CLAUSE_NAMES and start >= clause.body_start
        is_work_area = clause and clause.name == "FROM" and self.tables[0].access is Access.WRITE
        if not is_column or is_work_area or _NON_COLUMN_CONTEXT_PATTERN.search(preceding_code):
            return []
        return self._distinct_tables

    def get_alias(self, table: Reference) -> str:
        """Return the alias of `table` in the statement, or an empty string."""
        match = _TABLE_ALIAS_PATTERN.match(self._statement.code, table.span[1])
        return match[1] if match else ""

    @cached_property
    def tables(self) -> list[Reference]:
        """The resolved table references of the statement."""
        iter_tables = sql.iter_native_tables if self._is_native else sql.iter_open_sql_tables
        references = iter_tables(self._program, self._statement)
        return [reference for reference in references if isinstance(reference, Reference)]

    @cached_property
    def _distinct_tables(self) -> list[Reference]:
        return list({table.name: table for table in self.tables}.values())

    @cached_property
    def _tables_by_qualifier(self) -> dict[str, Reference]:
        return {
            name: table for table in self.tables for name in (table.name, self.get_alias(table))
        }

    @cached_property
    def _clauses(self) -> SqlClauses:
        return SqlClauses(self._statement.code)
