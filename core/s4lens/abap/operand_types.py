"""Resolution of an operand's type through the program's local declarations."""

import re
from dataclasses import dataclass

from s4lens.abap.clauses import SqlClauses
from s4lens.abap.declarations import TYPE_PREFIX_REGEX, Declaration, SymbolNamespace
from s4lens.abap.program import Program
from s4lens.abap.type_references import BUILTIN_TYPES
from s4lens.abap.unit import SourceUnit

_MAX_RESOLUTION_STEPS = 40
_TYPING_PATTERN = re.compile(
    rf"(?<![\w-])(TYPE|LIKE|STRUCTURE|FOR)\s++({TYPE_PREFIX_REGEX})\*?([\w/<>=~-]++)?"
)
_LENGTH_PATTERN = re.compile(r"^\((\d{1,6})\)|\sLENGTH\s++'?(\d{1,6})\b")
_INLINE_SOURCE_PATTERN = re.compile(
    r"(?:LOOP\s++AT|READ\s++TABLE)\s++(\S++)|\w++\(\S++\s++=\s++([\w/<>-]++)$"
)
_COMPONENT_SELECTOR_PATTERN = re.compile(r"->?\*?")
_DEFAULT_LENGTHS = {"C": 1, "N": 1, "P": 8}


@dataclass(frozen=True, slots=True)
class OperandType:
    """A resolved type: a dictionary type, a built-in type or a local structure.

    It is unknown if `dictionary_name`, `builtin_type` and `components` are all empty.
    """

    dictionary_name: str = ""  # such as MATNR or MARA-MATNR
    builtin_type: str = ""  # such as C
    length: int = 0
    table_kind: str = ""  # STANDARD, SORTED or HASHED, if it is declared as an internal table
    is_declared: bool = False
    is_dictionary_field: bool = False  # False if the operand is only typed like the field
    components: tuple[str, ...] = ()  # in order, for a local structure that includes no other


def resolve_operand_type(
    program: Program, operand: str, offset: int, namespace: SymbolNamespace = SymbolNamespace.DATA
) -> OperandType:
    """Return the type of `operand`, looked up in `namespace` at `offset` of `program`.

    An internal table also resolves to its row type, as if it had a header line. An undeclared
    operand is assumed to be a dictionary name.
    """
    root_name, *component_path = _COMPONENT_SELECTOR_PATTERN.split(
        operand.removeprefix("ME->").removeprefix("*")
    )
    if resolution := program.find_declaration(root_name, namespace, offset):
        return resolve_declared_type(program, *resolution, component_path)
    # Treat an undeclared name as the work area of a TABLES statement.
    return OperandType(
        "-".join((root_name, *component_path)), is_dictionary_field=len(component_path) == 1
    )


def resolve_declared_type(
    program: Program, unit: SourceUnit, declaration: Declaration, component_path: list[str]
) -> OperandType:
    """Return the type of `declaration` in `unit`, or of its component at `component_path`.

    Follow TYPE and LIKE references through `program` for up to `_MAX_RESOLUTION_STEPS` steps.
    """
    table_kind = ""
    namespaces: tuple[SymbolNamespace, ...]
    for _ in range(_MAX_RESOLUTION_STEPS):
        additions = declaration.additions or _infer_inline_typing(unit, declaration)
        if not component_path and not table_kind:
            table_kind = _parse_table_kind(additions)
        if declaration.components is not None:
            if component_path and component_path[0] in declaration.components:
                declaration, component_path = (
                    declaration.components[component_path[0]],
                    component_path[1:],
                )
                continue
            if not component_path and not declaration.included_structures:
                components = tuple(declaration.components or ())
                return OperandType(table_kind=table_kind, is_declared=True, components=components)
            if not component_path or len(declaration.included_structures) != 1:
                break
            namespaces, type_name = (
                (SymbolNamespace.DATA, SymbolNamespace.TYPE),
                declaration.included_structures[0],
            )
        else:
            typing_match = _TYPING_PATTERN.search(additions)
            type_name = (typing_match[3] or "") if typing_match else _get_default_type(declaration)
            namespaces = (
                (SymbolNamespace.DATA,)
                if typing_match and typing_match[1] != "TYPE"
                else (SymbolNamespace.TYPE,)
            )
            if not type_name or (type_name in BUILTIN_TYPES and SymbolNamespace.TYPE in namespaces):
                length_match = _LENGTH_PATTERN.search(additions)
                length = (
                    int(length_match[1] or length_match[2])
                    if length_match
                    else _DEFAULT_LENGTHS.get(type_name, 0)
                )
                return OperandType(
                    "", "" if component_path else type_name, length, table_kind, is_declared=True
                )
        is_component = len(component_path) == 1 and "-" not in type_name
        root_name, *component_path = (*type_name.rpartition("=>")[2].split("-"), *component_path)
        resolutions = (
            program.find_declaration(root_name, namespace, declaration.offset, unit)
            for namespace in namespaces
        )
        if not (resolution := next(filter(None, resolutions), None)):
            return OperandType(
                "-".join((root_name, *component_path)), "", 0, table_kind, True, is_component
            )
        unit, declaration = resolution
    return OperandType(table_kind=table_kind, is_declared=True)


def _infer_inline_typing(unit: SourceUnit, declaration: Declaration) -> str:
    """Return the TYPE or LIKE addition implied by an inline `declaration`, or an empty string."""
    if declaration.keyword != "INLINE":
        return ""
    code = unit.statements.get_statements_at(declaration.offset)[0].code
    if source_match := _INLINE_SOURCE_PATTERN.match(code):
        return f" LIKE {source_match[1] or source_match[2]}"
    clauses = SqlClauses(code)
    target, from_tokens = clauses.target, clauses.get_body("FROM").split()
    if not target or clauses.columns != "*" or not from_tokens or "JOIN" in from_tokens:
        return ""
    return f" TYPE {'TABLE OF ' * target.is_table}{from_tokens[0]}"


def _get_default_type(declaration: Declaration) -> str:
    """Return the implicit type of `declaration`: C for DATA, TYPES and the like, else empty.

    Untyped formal parameters and field symbols are generic, so they have no implicit type.
    """
    is_variable = declaration.keyword in ("DATA", "TYPES", "STATICS", "CLASS-DATA", "PARAMETERS")
    return "C" if is_variable else ""


def _parse_table_kind(additions: str) -> str:
    tokens = additions.split()
    if "TABLE" in tokens:
        return next((kind for kind in ("SORTED", "HASHED") if kind in tokens), "STANDARD")
    return "STANDARD" if "OCCURS" in tokens or "STRUCTURE" in tokens else ""
