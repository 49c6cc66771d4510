"""Parsing of macro definitions and expansion of macro calls."""

import re
from collections.abc import Callable, Iterator

from s4lens.abap.source import SourceCode
from s4lens.abap.statements import Statement, StatementIndex

MAX_EXPANSION_DEPTH = 10
MAX_EXPANSION_CHARS = 2_000_000

MacroBody = list[str]
# For each macro name: the offset at which each definition takes effect, and its body.
MacroDefinitions = dict[str, list[tuple[int, MacroBody]]]

_PLACEHOLDER_PATTERN = re.compile(r"&([1-9])")
_ARGUMENT_PATTERN = re.compile(r"\S+")
_MACRO_CALL_PATTERN = re.compile(r"[\w/%$-]++(?:\s++(?![-+*/_&]*+=)|$)")
# Statements with these keywords are never treated as macro calls, which avoids loading includes.
_COMMON_KEYWORDS = frozenset(
    """
    ADD APPEND ASSIGN AT AUTHORITY-CHECK CALL CASE CATCH CHECK CLASS CLASS-DATA CLASS-METHODS CLEAR
    COLLECT COMPUTE CONCATENATE CONDENSE CONSTANTS CREATE DATA DELETE DESCRIBE DO ELSEIF EXEC EXPORT
    FIELD-SYMBOLS FORM FREE FUNCTION GET IF IMPORT INCLUDE INSERT LEAVE LOOP MESSAGE METHOD METHODS
    MODIFY MOVE MOVE-CORRESPONDING ON OPEN PARAMETER PARAMETERS PERFORM RAISE RANGES READ REFRESH
    REPLACE SELECT SELECT-OPTIONS SELECTION-SCREEN SET SHIFT SORT SPLIT STATICS SUBMIT TABLES
    TRANSLATE TYPES UPDATE WHEN WHILE WITH WRITE
    """.split()  # noqa: SIM905
)


class MacroExpansionLimitError(Exception):
    """A macro is recursive, or its expansion exceeds the depth or size limit."""


def parse_definitions(source: SourceCode, statements: StatementIndex) -> MacroDefinitions:
    """Return the macro definitions among the `statements` of `source`, keyed by name."""
    definitions: MacroDefinitions = {}
    if "DEFINE" not in source.words:
        return definitions
    name, start = "", 0
    for offset, keyword, remainder in statements.iter_sentences("DEFINE|END-OF-DEFINITION"):
        if keyword == "DEFINE":
            name, start = remainder.strip(), offset + len(keyword) + len(remainder)
        elif name:
            body = [statement.code for statement in StatementIndex(source.code[start:offset])]
            definitions.setdefault(name, []).append((offset, body))
            name = ""
    return definitions


def is_call_candidate(statement: Statement) -> bool:
    """Return whether `statement` has macro call syntax and starts with no common ABAP keyword."""
    return statement.keyword not in _COMMON_KEYWORDS and bool(
        _MACRO_CALL_PATTERN.match(statement.code)
    )


class MacroExpander:
    """The macro expander of one file, whose calls share one `MAX_EXPANSION_CHARS` budget."""

    def __init__(self, find_body: Callable[[str, int], MacroBody | None]) -> None:
        self._find_body = find_body
        self._remaining_chars = MAX_EXPANSION_CHARS

    def expand_statement(self, statement: Statement, depth: int = 0) -> Iterator[Statement]:
        """Yield the expansion of `statement`, or `statement` itself if it calls no known macro.

        `depth` is the nesting level. Raise `MacroExpansionLimitError` if a limit is exceeded.
        """
        body = (
            self._find_body(statement.keyword, statement.start)
            if is_call_candidate(statement)
            else None
        )
        if body is None:
            yield statement
            return
        argument_matches = list(_ARGUMENT_PATTERN.finditer(statement.code))[1:]
        max_argument_length = max(
            (len(argument_match[0]) for argument_match in argument_matches), default=0
        )
        for template in body:
            self._remaining_chars -= len(template) + max_argument_length * template.count("&") + 1
            if self._remaining_chars < 0 or depth == MAX_EXPANSION_DEPTH:
                raise MacroExpansionLimitError
            yield from self.expand_statement(
                _substitute_arguments(template, argument_matches, statement), depth + 1
            )


def _substitute_arguments(
    template: str, argument_matches: list[re.Match[str]], call: Statement
) -> Statement:
    parts = _PLACEHOLDER_PATTERN.split(template)
    code = parts[0]
    segments: list[tuple[int, int | None]] = [(0, None)]
    for argument_number, trailing_code in zip(map(int, parts[1::2]), parts[2::2], strict=True):
        if argument_number <= len(argument_matches):
            argument_match = argument_matches[argument_number - 1]
            segments.append((len(code), call.to_source_offset(argument_match.start())))
            code += argument_match[0]
            segments.append((len(code), None))
        code += trailing_code
    return Statement(code, call.start, call.end, tuple(segments), call.is_chained)
