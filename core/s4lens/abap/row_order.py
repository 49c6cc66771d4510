"""Backward data-flow analysis from a use of an internal table to the SELECTs that order it.

The analysis is conservative: a SORT that may run between the two is assumed to run.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from math import inf
from typing import NamedTuple

from s4lens.abap.clauses import SqlClauses
from s4lens.abap.declarations import SymbolNamespace
from s4lens.abap.operand_types import resolve_operand_type
from s4lens.abap.order_uses import normalize_table_name
from s4lens.abap.program import Program
from s4lens.abap.statements import Statement

_SELECT_TARGET_PATTERN = re.compile(
    r"(?:TABLE|INTO|OF)\s++@?(?:(?:DATA|FINAL)\()?(?=([^\s,)\[]++))"
)
_CALL_OR_ALIASING_PATTERN = re.compile(r"(?:PERFORM|CALL|ASSIGN|GET|IMPORT)\s|.*\w\(\s", re.S)
_ASSIGNMENT_TARGET_PATTERN = re.compile(r"(\S++)\s++=\s|MOVE\s++\S++\s++TO\s++(\S++)")
_CALL_STATEMENT_PATTERN = re.compile(r"\.\s*+(?:PERFORM|CALL\s++(?:METHOD|SCREEN)|[\w/=>~-]++\(\s)")
_ALTERNATIVE_BRANCH_PATTERN = re.compile(r"\.\s*+(?:ELSE|ELSEIF|WHEN)[\s.]")
_NON_IDENTIFIER_PATTERN = re.compile(r"[^\w/]")
_ROW_INSERTION_PATTERN = re.compile(r"(?:APPEND|INSERT|COLLECT)\s|.*\sAPPENDING\s", re.S)
_ROW_UPDATE_PATTERN = re.compile(
    r"MODIFY\s|(?:LOOP|READ)\s.*\s(?:ASSIGNING|REFERENCE)\s|\S+\[\s.*\]\S*+\s++=\s", re.S
)
_ORDER_PRESERVING_KEYWORDS = frozenset(
    ("READ", "LOOP", "IF", "CHECK", "DELETE", "APPEND", "CLEAR", "MODIFY")
)
# Occurrences of the table to examine before a use. The character limit is 100 times this value.
_MAX_LOOKBEHIND_OCCURRENCES = 500
_MAX_REACHING_SELECTS = 20


class _TableWrite(NamedTuple):
    statement: Statement
    is_select: bool  # False for a SORT or any other statement that may change the row order


def collect_select_targets(program: Program) -> set[str]:
    """Return a superset of the SELECT target names in `program.unit`, without parsing clauses."""
    select_code = " ".join(
        remainder for _, _, remainder in program.unit.statements.iter_sentences("SELECT")
    )
    return set(map(normalize_table_name, _SELECT_TARGET_PATTERN.findall(select_code)))


def _has_offset_between(sorted_offsets: list[int], start: float, end: float) -> bool:
    return bisect_left(sorted_offsets, start) < bisect_left(sorted_offsets, end)


class RowOrderAnalysis:
    """The data-flow analysis of one internal table."""

    def __init__(self, program: Program, table: str) -> None:
        self._program, self._table = program, table
        self._identifier = _NON_IDENTIFIER_PATTERN.split(table.rstrip(">"))[-1]
        self._table_offsets = self._find_table_offsets(program)

    def find_reaching_selects(self, use: Statement) -> list[Statement]:
        """Return the SELECTs that determine the row order at `use`, up to `_MAX_REACHING_SELECTS`.

        Return an empty list if none is found, if other code may reorder the table before `use`, or
        if its declared type may not be a standard table.
        """
        selects = self._find_selects_in_procedure(use)
        if selects is None:
            selects = self._global_selects
            if selects and self._is_procedure_local(use.start):
                return []
        return selects if selects and self._has_insertion_order(use) else []

    def has_row_changes(self, select: Statement, use: Statement) -> bool:
        """Return whether rows may be added or modified after `select` and before `use` runs.

        Any insertion or update in the table's scope counts. If `use` follows `select` in the same
        procedure, the updates in this file count only between the two.
        """
        find_procedure = self._program.unit.procedures.find_procedure_at
        procedure = find_procedure(select.start)
        is_local = self._is_procedure_local(select.start)
        scope_span = (procedure.start, procedure.end) if procedure and is_local else (0, inf)
        is_sequential = procedure is find_procedure(use.start) and select.end <= use.start
        insertion_offsets, update_offsets = self._row_change_offsets
        return (
            _has_offset_between(insertion_offsets, *scope_span)
            or _has_offset_between(
                update_offsets, *((select.end, use.start) if is_sequential else scope_span)
            )
            or (not is_local and self._has_row_changes_in_related_units)
        )

    @cached_property
    def _row_change_offsets(self) -> tuple[list[int], list[int]]:
        return self._find_row_changes(self._program)

    @cached_property
    def _has_row_changes_in_related_units(self) -> bool:
        related_programs = map(Program, self._program.related_units)
        return any(any(self._find_row_changes(program)) for program in related_programs)

    def _find_row_changes(self, program: Program) -> tuple[list[int], list[int]]:
        """Return the offsets in `program` of row insertions and of row updates."""
        insertion_offsets, update_offsets = [], []
        for offset in self._find_table_offsets(program):
            for statement in program.get_statements_at(offset):
                if _ROW_INSERTION_PATTERN.match(statement.code):
                    insertion_offsets.append(offset)
                elif _ROW_UPDATE_PATTERN.match(statement.code):
                    update_offsets.append(offset)
        return insertion_offsets, update_offsets

    def _find_selects_in_procedure(self, use: Statement) -> list[Statement] | None:
        """Return the SELECTs that reach `use` in its procedure; empty if a sort may intervene.

        Return None if there is no preceding write, or the last one is a SELECT in another
        procedure.
        """
        code, end_index = self._program.source.code, bisect_left(self._table_offsets, use.start)
        selects: list[Statement] = []
        preceding_offsets = reversed(
            self._table_offsets[max(0, end_index - _MAX_LOOKBEHIND_OCCURRENCES) : end_index]
        )
        for statement, is_select in self._iter_table_writes(self._program, preceding_offsets):
            if selects and not self._can_reach_past_select(statement, selects[-1]):
                break
            if not is_select or len(selects) == _MAX_REACHING_SELECTS:
                return selects
            procedures = self._program.unit.procedures
            if procedures.find_procedure_at(statement.start) != procedures.find_procedure_at(
                use.start
            ):
                break
            selects.append(statement)
        if not selects:
            return None
        exceeds_lookbehind = use.start - selects[0].end > 100 * _MAX_LOOKBEHIND_OCCURRENCES
        has_calls = exceeds_lookbehind or _CALL_STATEMENT_PATTERN.search(
            code, selects[0].end, use.start
        )
        is_visible_to_callees = has_calls and not self._is_procedure_local(use.start)
        return [] if is_visible_to_callees and self._is_sorted_outside_procedure(use) else selects

    def _can_reach_past_select(self, preceding_statement: Statement, select: Statement) -> bool:
        """Return whether the effect of `preceding_statement` may survive `select`.

        It may if `select` appends to the table or is in an alternative branch.
        """
        start = max(preceding_statement.end, select.start - 100 * _MAX_LOOKBEHIND_OCCURRENCES)
        is_alternative = _ALTERNATIVE_BRANCH_PATTERN.search(
            self._program.source.code, start, select.start
        )
        return bool(is_alternative) or "APPENDING" in select.code

    @cached_property
    def _global_selects(self) -> list[Statement]:
        """The SELECTs into the global table; empty if it is undeclared or may be reordered."""
        selects = []
        for statement, is_select in self._iter_table_writes(self._program, self._table_offsets):
            if not is_select:
                return []
            selects.append(statement)
        global_selects = [
            select
            for select in selects[:_MAX_REACHING_SELECTS]
            if not self._is_procedure_local(select.start)
        ]
        is_declared = global_selects and self._program.find_declaration(
            self._table, SymbolNamespace.DATA, global_selects[0].start
        )
        return global_selects if is_declared and not self._is_sorted_in_related_units else []

    def _is_sorted_outside_procedure(self, use: Statement) -> bool:
        use_procedure = self._program.unit.procedures.find_procedure_at(use.start)
        return bool(self._sorting_procedures - {use_procedure}) or self._is_sorted_in_related_units

    @cached_property
    def _sorting_procedures(self) -> set[object]:
        writes, procedures = (
            self._iter_table_writes(self._program, self._table_offsets),
            self._program.unit.procedures,
        )
        return {
            procedures.find_procedure_at(statement.start)
            for statement, is_select in writes
            if not is_select
        }

    @cached_property
    def _is_sorted_in_related_units(self) -> bool:
        return any(
            not write.is_select
            for related_program in map(Program, self._program.related_units)
            for write in self._iter_table_writes(
                related_program, self._find_table_offsets(related_program)
            )
        )

    def _is_procedure_local(self, offset: int) -> bool:
        return self._program.unit.declarations.is_procedure_local(
            self._table.partition("-")[0], offset
        )

    def _has_insertion_order(self, use: Statement) -> bool:
        """Return whether the table keeps insertion order at `use`.

        Return False for a dictionary table type, which may be a sorted table, and True if the type
        is unknown.
        """
        operand_type = resolve_operand_type(self._program, self._table, use.start)
        if operand_type.table_kind:
            return operand_type.table_kind == "STANDARD"
        return not (operand_type.is_declared and operand_type.dictionary_name)

    def _find_table_offsets(self, program: Program) -> list[int]:
        code, length = program.source.code, len(self._identifier)
        offsets = program.source.find_word_offsets(self._identifier)
        return [offset for offset in offsets if not code.startswith("-", offset + length)]

    def _iter_table_writes(self, program: Program, offsets: Iterable[int]) -> Iterator[_TableWrite]:
        seen_statements = set()
        for offset in offsets:
            for statement in program.get_statements_at(offset):
                if (
                    statement.keyword not in _ORDER_PRESERVING_KEYWORDS
                    and statement not in seen_statements
                ):
                    seen_statements.add(statement)
                    if self._is_select_into_table(statement):
                        yield _TableWrite(statement, is_select=True)
                    elif self._table in map(
                        normalize_table_name, self._list_modified_operands(statement)
                    ):
                        yield _TableWrite(statement, is_select=False)

    def _is_select_into_table(self, statement: Statement) -> bool:
        if statement.keyword != "SELECT":
            return False
        clauses = SqlClauses(statement.code)
        target_name = normalize_table_name(clauses.target.name) if clauses.target else ""
        return target_name == self._table and "SINGLE" not in clauses.modifiers

    def _list_modified_operands(self, statement: Statement) -> list[str]:
        """Return a superset of the operands that `statement` sorts, overwrites or passes by a call.

        For a call or an aliasing statement, return all tokens. Assignment to the table's header
        line does not count.
        """
        code = statement.code
        if statement.keyword == "SORT":
            return code.split()[1:2]
        if statement.keyword != "SELECT" and _CALL_OR_ALIASING_PATTERN.match(code):
            return code.split()
        assignment_match = _ASSIGNMENT_TARGET_PATTERN.match(code)
        target = (assignment_match[1] or assignment_match[2]) if assignment_match else ""
        has_header_line = len(self._table_offsets) < len(
            self._program.source.find_word_offsets(self._identifier)
        )
        return [] if target == self._table and has_header_line else [target]
