"""Extraction of references to dictionary types, classes and interfaces."""

import re
from collections.abc import Iterator

from s4lens.abap.declarations import DECLARATION_KEYWORD_REGEX, TYPE_PREFIX_REGEX, SymbolNamespace
from s4lens.abap.reference import Reference
from s4lens.abap.statements import IDENTIFIER_REGEX, TOKEN_START_REGEX, Statement
from s4lens.domain.verdicts import Access, Kind

BUILTIN_TYPES = frozenset(
    """
    B C D F I N P S T X INT8 STRING XSTRING DECFLOAT DECFLOAT16 DECFLOAT34 UTCLONG ANY DATA OBJECT
    SIMPLE CLIKE CSEQUENCE XSEQUENCE NUMERIC SY SYST
    """.split()  # noqa: SIM905
)
_TYPED_STATEMENT_KEYWORD_PATTERN = re.compile(
    rf"{DECLARATION_KEYWORD_REGEX}|INCLUDE|FORM|FUNCTION|(?:CLASS-)?(?:METHODS|EVENTS)|CREATE|ASSIGN|RAISE|NODES"
)
_TYPING_PATTERN = re.compile(
    rf"{TOKEN_START_REGEX}(?P<word>TYPE|LIKE|STRUCTURE|FOR)\s++(?P<prefix>{TYPE_PREFIX_REGEX})"
    rf"\*?(?P<name>{IDENTIFIER_REGEX})(?!=>|->)"
)
_CAST_TYPE_PATTERN = re.compile(rf"\sAS\s++({IDENTIFIER_REGEX})(?:\s++PRESERVING\s++TYPE)?\s*+\)")
_TABLE_WORK_AREA_PATTERN = re.compile(rf"(?:TABLES|NODES)\s++\*?({IDENTIFIER_REGEX})")
_INSTANTIATION_PATTERN = re.compile(r"(?:RAISE\s++(?:RESUMABLE\s++)?EXCEPTION|CREATE\s++OBJECT)\s")
_STATIC_ACCESS_PATTERN = re.compile(rf"{TOKEN_START_REGEX}({IDENTIFIER_REGEX})=>")
_CLASS_REFERENCE_PATTERN = re.compile(
    rf"(?:^INTERFACES|\sINHERITING\s++FROM|\sINSTANCE\s++OF|\sFOR\s++EVENT\s++\S++\s++OF)"
    rf"\s++({IDENTIFIER_REGEX})"
)
_CLASS_LIST_PATTERN = re.compile(
    r"(?:^CATCH(?!\s++SYSTEM-)|\sRAISING|\sFRIENDS)\s++(?!=)(.*?)(?:\sINTO\s|$)", re.S
)
_CLASS_LIST_ITEM_PATTERN = re.compile(
    rf"(?!(?:BEFORE|UNWIND|RESUMABLE)\b)(?<![\w/])({IDENTIFIER_REGEX})"
)
_CONSTRUCTOR_EXPRESSION_PATTERN = re.compile(
    rf"{TOKEN_START_REGEX}(NEW|CAST|THROW|VALUE|CONV|CORRESPONDING|COND|SWITCH|REDUCE|FILTER|EXACT|REF)"
    rf"\s++({IDENTIFIER_REGEX})(?:-[\w/-]++)?\("
)


def iter_type_references(statement: Statement) -> Iterator[Reference]:
    """Yield the references to dictionary types, classes and interfaces in `statement`."""
    code, keyword = statement.code, statement.keyword
    if work_area_match := _TABLE_WORK_AREA_PATTERN.match(code):
        yield Reference(
            work_area_match[1], Kind.TABLE, Access.TYPE, statement, work_area_match.span(1)
        )
    elif _TYPED_STATEMENT_KEYWORD_PATTERN.fullmatch(keyword):
        yield from _iter_typing_references(statement)
    if "=>" in code:
        yield from (
            _create_class_reference(statement, match, Access.CALL)
            for match in _STATIC_ACCESS_PATTERN.finditer(code)
        )
    if keyword in ("CLASS", "INTERFACES", "METHODS", "CLASS-METHODS") or "INSTANCE" in code:
        yield from (
            _create_class_reference(statement, match, Access.CALL)
            for match in _CLASS_REFERENCE_PATTERN.finditer(code)
        )
    if keyword in ("CATCH", "CLASS", "METHODS", "CLASS-METHODS", "FORM") and (
        list_match := _CLASS_LIST_PATTERN.search(code)
    ):
        item_matches = _CLASS_LIST_ITEM_PATTERN.finditer(code, *list_match.span(1))
        yield from (
            _create_class_reference(statement, match, Access.TYPE) for match in item_matches
        )
    if "(" in code:
        yield from _iter_constructor_references(statement)


def iter_cast_references(view: Statement) -> Iterator[Reference]:
    """Yield references to the data elements that are cast targets in the CDS `view`."""
    for match in _CAST_TYPE_PATTERN.finditer(view.code):
        yield Reference(match[1], Kind.TABLE, Access.TYPE, view, match.span(1))


def _iter_typing_references(statement: Statement) -> Iterator[Reference]:
    code = statement.code
    is_instantiation = _INSTANTIATION_PATTERN.match(code)
    has_for_typing = statement.keyword in ("SELECT-OPTIONS", "RANGES")
    for match in _TYPING_PATTERN.finditer(code):
        if match["name"] in BUILTIN_TYPES or (match["word"] == "FOR" and not has_for_typing):
            continue
        kind = Kind.UNKNOWN if "REF" in match["prefix"] else Kind.TABLE
        kind, access = (Kind.CLASS, Access.CALL) if is_instantiation else (kind, Access.TYPE)
        namespace = SymbolNamespace.TYPE if match["word"] == "TYPE" else SymbolNamespace.DATA
        yield Reference(match["name"], kind, access, statement, match.span("name"), "", namespace)


def _iter_constructor_references(statement: Statement) -> Iterator[Reference]:
    for match in _CONSTRUCTOR_EXPRESSION_PATTERN.finditer(statement.code):
        if match[2] not in BUILTIN_TYPES:
            kind = Kind.UNKNOWN if match[1] in ("NEW", "CAST", "THROW") else Kind.TABLE
            access = Access.CALL if match[1] in ("NEW", "THROW") else Access.TYPE
            yield Reference(
                match[2], kind, access, statement, match.span(2), "", SymbolNamespace.TYPE
            )


def _create_class_reference(
    statement: Statement, match: re.Match[str], access: Access
) -> Reference:
    return Reference(
        match[1], Kind.CLASS, access, statement, match.span(1), "", SymbolNamespace.TYPE
    )
