"""Constant propagation for the operands of dynamic statements."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from s4lens.abap.declarations import Declaration, SymbolNamespace
from s4lens.abap.masking import literal_value
from s4lens.abap.program import Program
from s4lens.abap.reference import Reference, UnresolvedReference
from s4lens.abap.statements import Statement
from s4lens.domain.verdicts import Access, Kind

_INITIAL_VALUE_PATTERN = re.compile(r"\b(?:VALUE|DEFAULT)\s++(\S++)")
_INITIALIZER_PATTERN = re.compile(r"[^.,]{1,300}?\s(?:VALUE|DEFAULT)\s")
_ASSIGNMENT_PATTERN = re.compile(
    r"(?:MOVE\s++(?P<moved>\S++)\s++TO\s++(?P<to>\S++)"
    r"|(?:(?:DATA|FINAL)\()?(?P<target>[^\s()]++)\)?\s++=\s++(?P<source>.*))",
    re.S,
)
_CLASS_QUALIFIER_PATTERN = re.compile(r"^.*(?:[=-]>|~)")
_IGNORED_SYSTEM_OPERANDS = ("SY-TCODE", "SY-REPID", "SY-CPROG", "SPACE")
_MAX_VALUE_COUNT = 30


@dataclass(frozen=True, slots=True)
class _PossibleValues:
    names: tuple[str, ...] = ()
    is_exhaustive: bool = False


def resolve_operand_references(
    program: Program, statement: Statement, span: tuple[int, int], kind: Kind, access: Access
) -> Iterator[Reference | UnresolvedReference]:
    """Yield a reference for each known value of the operand at `span` in `statement`.

    Each has the given `kind` and `access`. Constants and variables are resolved in `program`; if
    other values are possible, also yield an `UnresolvedReference`. Yield nothing for a macro
    placeholder or one of `_IGNORED_SYSTEM_OPERANDS`.
    """
    operand = statement.code[span[0] : span[1]]
    # A macro placeholder is resolved at each call site, after expansion.
    if "&" in operand or operand in _IGNORED_SYSTEM_OPERANDS:
        return
    if (name := literal_value(operand)) is not None:
        yield Reference(name, kind, access, statement, (span[0] + 1, span[1] - 1))
        return
    values = _resolve_possible_values(program, operand, statement.start)
    caveat = "" if values.is_exhaustive else f"{operand} may hold another name here."
    for name in values.names:
        yield Reference(name, kind, access, statement, span, caveat)
    if not values.is_exhaustive:
        yield UnresolvedReference(statement, span[0], kind, operand)


def _resolve_possible_values(program: Program, operand: str, offset: int) -> _PossibleValues:
    if constant := _resolve_constant(program, operand, offset):
        return _PossibleValues((constant,), is_exhaustive=True)
    variable_analysis = _get_variable_analysis(program, operand)
    if reaching_values := variable_analysis.find_reaching_values(offset):
        return _PossibleValues(
            tuple(dict.fromkeys(filter(None, reaching_values))), is_exhaustive=all(reaching_values)
        )
    declaration, assigned_values = (
        _find_initialized_declaration(program, operand, offset),
        variable_analysis.assigned_values,
    )
    # Assignments in other procedures do not apply to a procedure-local variable.
    if assigned_values and program.unit.declarations.is_procedure_local(
        operand.partition("-")[0], offset
    ):
        assigned_values = []
    candidate_values = [
        _parse_initial_value(declaration) if declaration else None,
        *assigned_values,
    ]
    return _PossibleValues(tuple(dict.fromkeys(filter(None, candidate_values))))


class _VariableOccurrence(NamedTuple):
    offset: int
    is_assignment: bool
    value: str | None = None  # None if the assigned value is not constant


class _VariableAnalysis:
    def __init__(self, program: Program, name: str) -> None:
        self._program = program
        offsets = program.source.find_word_offsets(name.rpartition("-")[2].strip("<>"))
        statements = (
            statement
            for offset in offsets
            for statement in program.unit.statements.get_statements_at(offset)
        )
        self._occurrences = [
            self._parse_occurrence(statement, name)
            for statement in dict.fromkeys(statements)
            if name in statement.code
        ]
        values = dict.fromkeys(occurrence.value for occurrence in self._occurrences)
        self.assigned_values = list(filter(None, values))[:_MAX_VALUE_COUNT]

    def find_reaching_values(self, offset: int) -> list[str | None]:
        """Return the values of the last consecutive assignments before `offset` in its procedure.

        There may be several, as in the branches of an IF. A non-constant value is None. Only the
        last `_MAX_VALUE_COUNT` statements that contain the variable are searched.
        """
        procedures, end_index = (
            self._program.unit.procedures,
            bisect_left(self._occurrences, (offset,)),
        )
        values: list[str | None] = []
        for occurrence in reversed(
            self._occurrences[max(0, end_index - _MAX_VALUE_COUNT) : end_index]
        ):
            if procedures.find_procedure_at(occurrence.offset) != procedures.find_procedure_at(
                offset
            ):
                break
            if occurrence.is_assignment:
                values.append(occurrence.value)
            elif values:
                break
        return values

    def _parse_occurrence(self, statement: Statement, name: str) -> _VariableOccurrence:
        match = _ASSIGNMENT_PATTERN.fullmatch(statement.code)
        if not match or (match["to"] or match["target"]) != name:
            return _VariableOccurrence(statement.start, is_assignment=False)
        value = _resolve_constant(self._program, match["moved"] or match["source"], statement.start)
        return _VariableOccurrence(statement.start, is_assignment=True, value=value)


_get_variable_analysis = lru_cache(8)(_VariableAnalysis)


def _resolve_constant(program: Program, operand: str, offset: int) -> str | None:
    if len(operand.split()) != 1:
        return None
    if (value := literal_value(operand)) is not None:
        return value
    declaration = _find_initialized_declaration(program, operand, offset)
    is_constant = declaration and declaration.keyword == "CONSTANTS"
    return _parse_initial_value(declaration) if declaration and is_constant else None


def _find_initialized_declaration(
    program: Program, operand: str, offset: int
) -> Declaration | None:
    root_name, *component_path = _CLASS_QUALIFIER_PATTERN.sub("", operand).split("-")
    if not _can_have_initial_value(program, (root_name, *component_path)[-1]):
        return None
    resolution = program.find_declaration(root_name, SymbolNamespace.DATA, offset)
    declaration = resolution[1] if resolution else None
    for component in component_path:
        declaration = (declaration.components or {}).get(component) if declaration else None
    return declaration


@lru_cache(8)
def _can_have_initial_value(program: Program, word: str) -> bool:
    """Return whether VALUE or DEFAULT closely follows `word` in a statement of `program`.

    This prefilter avoids building the symbol table for most files.
    """
    return any(
        _INITIALIZER_PATTERN.match(unit.source.code, offset)
        for unit in program.iter_units()
        for offset in unit.source.find_word_offsets(word)
    )


def _parse_initial_value(declaration: Declaration) -> str | None:
    match = _INITIAL_VALUE_PATTERN.search(declaration.additions)
    return literal_value(match[1]) if match else None
