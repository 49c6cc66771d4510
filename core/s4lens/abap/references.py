"""Extraction of object references from statements, and detection of indirect references."""

import re
from collections.abc import Callable, Iterator

from s4lens.abap import sql
from s4lens.abap.calls import BATCH_INPUT_PARAMETER_BY_FUNCTION, iter_call_references
from s4lens.abap.program import Program
from s4lens.abap.reference import Reference, UnresolvedReference
from s4lens.abap.source import Dialect
from s4lens.abap.statements import Statement
from s4lens.abap.type_references import iter_cast_references, iter_type_references

# Each pattern has a literal prefix, which the regex engine scans for efficiently.
_INDIRECT_REFERENCE_PATTERNS = tuple(
    map(
        re.compile,
        (
            r"\((?<=[MNETYO\s]\s\()[^\s(),\d][^\s(),]*+\)",
            r"FUNCTION\s++[^\s'`]",
            r"PERFORM\s++\w*?(?:TRANS|TCODE|CALL_|BDC_INSERT)",
        ),
    )
)
_TRANSACTION_CALL_WORDS = ("TRANSACTION", *BATCH_INPUT_PARAMETER_BY_FUNCTION)
_SQL_LITERAL_PATTERN = re.compile(r"(?:FROM|JOIN|UPDATE|INTO)[a-z]")


def iter_statement_references(
    program: Program, statement: Statement
) -> Iterator[Reference | UnresolvedReference]:
    """Yield the references to tables, called objects and types in `statement` of `program`.

    They include names that a local symbol may shadow; filter those with `is_global`.
    """
    if sql.is_native(program, statement):
        yield from sql.iter_native_tables(program, statement)
        if program.source.dialect is Dialect.CDS:
            yield from iter_cast_references(statement)
        return
    yield from sql.iter_open_sql_tables(program, statement)
    yield from iter_call_references(program, statement)
    yield from iter_type_references(statement)
    if _uses_adbc(program):
        yield from sql.iter_tables_in_literals(program, statement)


def is_global(program: Program, reference: Reference) -> bool:
    """Return whether no local symbol of `program` shadows `reference`.

    This may load the program's other files, so evaluate cheaper conditions first.
    """
    namespace, statement = reference.shadowing_namespace, reference.statement
    return not namespace or not program.is_local(reference.name, namespace, statement.start)


def iter_global_references(
    program: Program, predicate: Callable[[Reference], object]
) -> Iterator[Reference]:
    """Yield the resolved global references in `program.unit` that satisfy `predicate`.

    This parses every statement. A name in a macro body is yielded only at the macro definition.
    """
    for source_statement in program.unit.statements:
        for statement in program.expand_macros(source_statement):
            for reference in iter_statement_references(program, statement):
                if isinstance(reference, UnresolvedReference) or reference.offset is None:
                    continue
                if predicate(reference) and is_global(program, reference):
                    yield reference


def iter_indirect_reference_offsets(program: Program) -> Iterator[int]:
    """Yield offsets in the statements of `program` that may reference an object indirectly.

    In these statements the object's name need not appear as a separate word.
    """
    patterns = (
        (*_INDIRECT_REFERENCE_PATTERNS, _SQL_LITERAL_PATTERN)
        if _uses_adbc(program)
        else _INDIRECT_REFERENCE_PATTERNS
    )
    for word in _TRANSACTION_CALL_WORDS:
        yield from program.source.find_word_offsets(word)
    for pattern in patterns:
        yield from (match.start() for match in pattern.finditer(program.source.code))


def _uses_adbc(program: Program) -> bool:
    return not sql.ADBC_CLASSES.isdisjoint(program.source.words)
