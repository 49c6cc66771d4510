"""File outlines: the global objects that a file defines and calls, independent of verdicts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from s4lens.abap.files import parse_object_name
from s4lens.abap.loader import ProgramLoader
from s4lens.abap.program import Program
from s4lens.abap.reference import Reference
from s4lens.abap.references import iter_statement_references
from s4lens.abap.source import Dialect
from s4lens.abap.statements import IDENTIFIER_REGEX
from s4lens.domain.verdicts import Access, Kind
from s4lens.errors import InputError

ObjectKey = tuple[Kind, str]

_KINDS_BY_KEYWORD = {"FUNCTION": Kind.FUNCTION, "CLASS": Kind.CLASS, "INTERFACE": Kind.CLASS}
# A table reference can lead to custom code only if the table is a view.
_CALLEE_KINDS = {Kind.UNKNOWN: Kind.CLASS, Kind.TABLE: Kind.VIEW}
# Only statements matching these patterns can call custom code; skipping the others is much faster.
_CALL_PREFILTER_PATTERNS = tuple(
    map(
        re.compile,
        (
            *("FUNCTION", "TRANSACTION", "SUBMIT", "INCLUDE", "PROGRAM", r"PERFORM\s++[\w/]++\("),
            *("=>", r"REF\s", r"NEW\s", r"OBJECT\s", "INHERITING"),
            *(r"FROM\s++[YZ/]", r"JOIN\s++[YZ/]"),
        ),
    )
)
_DEFINITION_PATTERN = re.compile(rf"\s++({IDENTIFIER_REGEX})(\s++(?:DEFINITION\s++)?PUBLIC\b)?")
_VIEW_NAME_PATTERN = re.compile(rf"\bVIEW\s++(?:ENTITY\s++)?({IDENTIFIER_REGEX})")
_ROUTINE_NAME_PATTERN = re.compile(r"[\s:]++([\w/-]++)")
_TRANSACTION_PROGRAM_PATTERN = re.compile(rb"<PGMNA>([\w/]++)<")
_CLASS_SUFFIXES = {"clas", "intf", "aclass", "aint"}


class FileOutline(NamedTuple):
    """The object that a file belongs to, and the objects that it defines and calls."""

    key: ObjectKey
    definitions: frozenset[ObjectKey] = frozenset()
    calls: frozenset[ObjectKey] = frozenset()


def build_outlines(files: Sequence[Path]) -> list[FileOutline]:
    """Return the outline of each of `files`, in order.

    An unreadable file is outlined as a program without definitions or calls.
    """
    loader = ProgramLoader()
    return [_build_outline(loader, file) for file in files]


def build_transaction_outline(file: Path) -> FileOutline:
    """Return the outline of the transaction in `file`, an abapGit `NAME.tran.xml`.

    The calls are the transaction's programs, or empty if `file` is unreadable.
    """
    programs = []
    with suppress(OSError):
        programs = _TRANSACTION_PROGRAM_PATTERN.findall(file.read_bytes())
    calls = frozenset((Kind.PROGRAM, program.decode()) for program in programs)
    return FileOutline((Kind.TRANSACTION, parse_object_name(file.name)), calls=calls)


def _build_outline(loader: ProgramLoader, file: Path) -> FileOutline:
    try:
        program = loader.load_program(file)
        definitions, calls = set(_iter_definitions(program)), _find_calls(program)
    except OSError, InputError:  # the review reports this file as skipped
        return FileOutline((Kind.PROGRAM, parse_object_name(file.name)))
    key = _get_object_key(file, program.source.dialect, definitions)
    function_group, is_in_function_group, _ = file.name.upper().partition(".FUGR.")
    if is_in_function_group:
        # A function module depends on an include of its group only by calling a routine in it.
        local_routines = _find_routines(program, "FORM", function_group)
        definitions |= local_routines
        calls |= _find_routines(program, "PERFORM", function_group) - local_routines
    return FileOutline(key, frozenset(definitions), frozenset(calls))


def _get_object_key(file: Path, dialect: Dialect, definitions: set[ObjectKey]) -> ObjectKey:
    name = parse_object_name(file.name)
    if dialect is not Dialect.ABAP:
        return Kind.VIEW, name
    if (Kind.CLASS, name) in definitions or _CLASS_SUFFIXES & set(file.name.lower().split(".")[1:]):
        return Kind.CLASS, name
    return Kind.FUNCTION if (Kind.FUNCTION, name) in definitions else Kind.PROGRAM, name


def _iter_definitions(program: Program) -> Iterator[ObjectKey]:
    if program.source.dialect is Dialect.CDS and (
        view_match := _VIEW_NAME_PATTERN.search(program.source.code)
    ):
        yield Kind.VIEW, view_match[1]
    for _, keyword, remainder in program.unit.statements.iter_sentences(
        "|".join(_KINDS_BY_KEYWORD)
    ):
        if (match := _DEFINITION_PATTERN.match(remainder)) and (match[2] or keyword == "FUNCTION"):
            yield _KINDS_BY_KEYWORD[keyword], match[1]


def _find_calls(program: Program) -> set[ObjectKey]:
    offsets = (
        match.start()
        for pattern in _CALL_PREFILTER_PATTERNS
        for match in pattern.finditer(program.source.code)
    )
    statements = {
        statement
        for offset in offsets
        for statement in program.unit.statements.get_statements_at(offset)
    }
    # Ignore type references, except class references, which imply method calls.
    return {
        (_CALLEE_KINDS.get(reference.kind, reference.kind), reference.name)
        for statement in statements
        for reference in iter_statement_references(program, statement)
        if isinstance(reference, Reference)
        and (reference.access is not Access.TYPE or reference.kind is Kind.UNKNOWN)
    }


def _find_routines(program: Program, keyword: str, function_group: str) -> set[ObjectKey]:
    matches = (
        _ROUTINE_NAME_PATTERN.match(remainder)
        for _, _, remainder in program.unit.statements.iter_sentences(keyword)
    )
    return {(Kind.OTHER, f"{function_group} {match[1]}") for match in matches if match}
