"""Extraction of table references from Open SQL, Native SQL, SQLScript and views."""

import re
from collections.abc import Iterator
from functools import lru_cache

from s4lens.abap.declarations import SymbolNamespace
from s4lens.abap.masking import escape_literal_text
from s4lens.abap.program import Program
from s4lens.abap.reference import Reference, UnresolvedReference
from s4lens.abap.source import Dialect
from s4lens.abap.statements import IDENTIFIER_REGEX, TOKEN_START_REGEX, Statement
from s4lens.abap.values import resolve_operand_references
from s4lens.domain.verdicts import Access, Kind

OTHER_DATABASE_CAVEAT = "It may go to another database or schema."
ADBC_CLASSES = frozenset(("CL_SQL_STATEMENT", "CL_SQL_PREPARED_STATEMENT", "CL_SQL_CONNECTION"))

_WRITE_KEYWORDS = ("INSERT", "UPDATE", "MODIFY", "DELETE")
_OPEN_SQL_KEYWORDS = frozenset(("SELECT", "OPEN", "WITH", *_WRITE_KEYWORDS))
_SELECT_PATTERN = re.compile(r"SELECT(?<![^\s(]SELECT)\s(?!\s*+=)")
# Matches a SELECT that is merged with the previous statement because a period is missing.
_SELECT_ON_NEW_LINE_PATTERN = re.compile(r"\n[ \t]*+SELECT\s(?!\s*+=)")
_TABLE_OPERAND_REGEX = (
    rf"(?:\((?P<operand>[^\s()]++)\)|\*?(?P<name>{IDENTIFIER_REGEX})(?![\[>=&-]))"
)
_DATA_SOURCE_PATTERN = re.compile(
    rf"{TOKEN_START_REGEX}(?:FROM|JOIN)\s++(?:\((?![^\s()]++\))\s*+)*+(?!SELECT\s){_TABLE_OPERAND_REGEX}"
)
_WRITE_STATEMENT_PATTERN = re.compile(
    rf"(?P<verb>INSERT\s++INTO|DELETE\s++FROM|{'|'.join(_WRITE_KEYWORDS)})\s++{_TABLE_OPERAND_REGEX}"
    r"(?:\s++CLIENT\s++SPECIFIED|\s++USING\s++(?:ALL\s++CLIENTS|CLIENT\s++\S++)"
    r"|\s++CONNECTION\s++\S++)*+(?P<rest>.*)",
    re.S,
)
# The valid additions after the table name in the short form, which internal tables also use.
_SHORT_WRITE_SUFFIX_PATTERN = re.compile(
    r"\s++FROM\s++(?:TABLE\s.*+|@.*+|\(\s.*+|\S++)|\s++VERSION\s++\S++|", re.S
)
_NON_TABLE_KEYWORDS = frozenset(
    ("SCREEN", "TABLE", "DATASET", "REPORT", "TEXTPOOL", "DYNPRO", "LINE", "MEMORY", "ENTITY")
)
_CLUSTER_TABLE_PATTERN = re.compile(
    rf"(?:TO|FROM)\s++(?:DATABASE|SHARED\s++(?:BUFFER|MEMORY))\s++(?P<name>{IDENTIFIER_REGEX})"
)
_SECONDARY_CONNECTION_PATTERN = re.compile(rf"{TOKEN_START_REGEX}CONNECTION\s++(?!DEFAULT\b|R/3\*)")
_SELECT_FOR_UPDATE_PATTERN = re.compile(r"SELECT\s++SINGLE\s++FOR\s++UPDATE\b")

_NATIVE_BLOCK_HEADER_PATTERN = re.compile(r"EXEC\s++SQL\b|METHOD\s++\S++\s++BY\s++DATABASE\b")
_NATIVE_TABLE_KEYWORD_PATTERN = re.compile(
    rf"{TOKEN_START_REGEX}(?:(?P<write>UPDATE|UPSERT|(?:INSERT|MERGE)\s++INTO|DELETE\s++FROM"
    r"|TRUNCATE\s++TABLE)|FROM|JOIN|PROJECTION\s++ON"
    r"|(?:ASSOCIATION|COMPOSITION)\s*+(?:\[[^\]\[]*+\]\s*+)?(?:OF\s++(?:EXACT\s++)?(?:ONE|MANY)\s++)?"
    r"(?:TO|OF)(?:\s++(?:EXACT\s++)?(?:ONE|MANY|PARENT)(?=\s))?)(?![\w/])[\s(]*+"
)
_NATIVE_TABLE_NAME_PATTERN = re.compile(
    rf"(?:(?P<schema>\w++)\s*+~\s*+)?(?!SELECT\s)(?P<name>{IDENTIFIER_REGEX})(?P<link>@)?"
)
_TABLE_LIST_SEPARATOR_PATTERN = re.compile(r"(?:@[\w~]*+)?(?:\s++AS)?(?:\s++\w++)?\s*+,\s*+")
_SUBQUERY_NAME_PATTERN = re.compile(r"\b(\w++)\s++AS\s*+\(\s*+SELECT")
_ESCAPED_SPACE, _ESCAPED_PERIOD, _ESCAPED_QUOTE = (
    escape_literal_text(" "),
    escape_literal_text("."),
    escape_literal_text('"'),
)
_SQL_LITERAL_TABLE_PATTERN = re.compile(
    rf"(?<![A-Z0-9_])(?:(?P<write>UPDATE|INSERT{_ESCAPED_SPACE}++INTO|DELETE{_ESCAPED_SPACE}++FROM)|FROM|JOIN)"
    rf"{_ESCAPED_SPACE}++(?:[A-Z0-9_{_ESCAPED_QUOTE}]++{_ESCAPED_PERIOD})?{_ESCAPED_QUOTE}?(?P<name>[A-Z0-9_/]++)"
)
_DYNAMIC_SOURCE_TABLE_PATTERN = re.compile(r"(?:^|JOIN\s)[\s(]*+([\w/]++)")


def is_native(program: Program, statement: Statement) -> bool:
    """Return whether `statement` of `program` is Native SQL, SQLScript or a view definition."""
    return program.source.dialect is not Dialect.ABAP or bool(
        _NATIVE_BLOCK_HEADER_PATTERN.match(statement.code)
    )


def iter_open_sql_tables(
    program: Program, statement: Statement
) -> Iterator[Reference | UnresolvedReference]:
    """Yield the tables that `statement` reads or writes with Open SQL or as data clusters.

    A dynamic table name is resolved in `program`, and may result in an `UnresolvedReference`.
    """
    code, keyword = statement.code, statement.keyword
    if keyword in ("IMPORT", "EXPORT", "DELETE") and (
        cluster_match := _CLUSTER_TABLE_PATTERN.search(code)
    ):
        access = Access.READ if keyword == "IMPORT" else Access.WRITE
        yield Reference(
            cluster_match["name"], Kind.TABLE, access, statement, cluster_match.span("name")
        )
        return
    if keyword in _WRITE_KEYWORDS and (write_match := _WRITE_STATEMENT_PATTERN.match(code)):
        yield from _iter_write_references(program, statement, write_match)
    if "SELECT" in code and (
        select_match := (
            _SELECT_PATTERN if keyword in _OPEN_SQL_KEYWORDS else _SELECT_ON_NEW_LINE_PATTERN
        ).search(code)
    ):
        # FOR UPDATE locks the physical table, so it is not redirected to a compatibility view.
        access = Access.NATIVE if _SELECT_FOR_UPDATE_PATTERN.match(code) else Access.READ
        for source_match in _DATA_SOURCE_PATTERN.finditer(code, select_match.start()):
            yield from _iter_table_references(program, statement, source_match, access)


def iter_native_tables(program: Program, statement: Statement) -> Iterator[Reference]:
    """Yield the tables accessed by `statement`, which is native SQL or a view in `program`."""
    code = statement.code
    read_access = Access.NATIVE if program.source.dialect is Dialect.ABAP else Access.VIEW
    subquery_names = set(_SUBQUERY_NAME_PATTERN.findall(code) if "WITH" in code else ())
    has_secondary_connection = statement.keyword == "EXEC" and program.has_secondary_connection
    for keyword_match in _NATIVE_TABLE_KEYWORD_PATTERN.finditer(code):
        access, position = (
            Access.WRITE if keyword_match["write"] else read_access,
            keyword_match.end(),
        )
        while table_match := _NATIVE_TABLE_NAME_PATTERN.match(code, position):
            if table_match["name"] not in subquery_names:
                is_external = table_match["link"] or not (
                    table_match["schema"] or "SAP"
                ).startswith("SAP")
                caveat = OTHER_DATABASE_CAVEAT if has_secondary_connection or is_external else ""
                yield Reference(
                    table_match["name"],
                    Kind.TABLE,
                    access,
                    statement,
                    table_match.span("name"),
                    caveat,
                )
            is_list = keyword_match[0].startswith("FROM") and read_access is Access.NATIVE
            if not is_list or not (
                separator_match := _TABLE_LIST_SEPARATOR_PATTERN.match(
                    code, table_match.end("name")
                )
            ):
                break
            position = separator_match.end()


def iter_tables_in_literals(program: Program, statement: Statement) -> Iterator[Reference]:
    """Yield the tables named by SQL in the literals of `statement`, for a `program` using ADBC."""
    caveat = OTHER_DATABASE_CAVEAT if "GET_CONNECTION" in program.source.words else ""
    is_query = "SELECT" in statement.code
    for table_match in _SQL_LITERAL_TABLE_PATTERN.finditer(statement.code):
        if table_match["write"] or is_query:
            access = Access.WRITE if table_match["write"] else Access.NATIVE
            yield Reference(
                table_match["name"], Kind.TABLE, access, statement, table_match.span("name"), caveat
            )


def _iter_write_references(
    program: Program, statement: Statement, write_match: re.Match[str]
) -> Iterator[Reference | UnresolvedReference]:
    name, remainder = write_match["name"], write_match["rest"]
    if write_match["verb"] not in ("INSERT", "MODIFY", "DELETE"):
        is_non_database_statement = name in _NON_TABLE_KEYWORDS or remainder.lstrip().startswith(
            "="
        )
        if not is_non_database_statement:
            yield from _iter_table_references(program, statement, write_match, Access.WRITE)
    elif name not in _NON_TABLE_KEYWORDS and _SHORT_WRITE_SUFFIX_PATTERN.fullmatch(remainder):
        yield from _iter_table_references(
            program, statement, write_match, Access.WRITE, SymbolNamespace.DATA
        )


def _iter_table_references(
    program: Program,
    statement: Statement,
    table_match: re.Match[str],
    access: Access,
    shadowing_namespace: SymbolNamespace | None = None,
) -> Iterator[Reference | UnresolvedReference]:
    caveat = OTHER_DATABASE_CAVEAT if _has_secondary_connection(statement.code) else ""
    if name := table_match["name"]:
        yield Reference(
            name,
            Kind.TABLE,
            access,
            statement,
            table_match.span("name"),
            caveat,
            shadowing_namespace,
        )
        return
    for reference in resolve_operand_references(
        program, statement, table_match.span("operand"), Kind.TABLE, access
    ):
        if isinstance(reference, UnresolvedReference):
            yield reference
        else:  # the dynamic token may contain a join expression
            for table in _DYNAMIC_SOURCE_TABLE_PATTERN.findall(reference.name):
                yield Reference(
                    table,
                    reference.kind,
                    access,
                    statement,
                    reference.span,
                    reference.caveat or caveat,
                )


@lru_cache(1)
def _has_secondary_connection(code: str) -> bool:
    return "CONNECTION" in code and bool(_SECONDARY_CONNECTION_PATTERN.search(code))
