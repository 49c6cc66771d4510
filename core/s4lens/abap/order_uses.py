"""Detection of statements that depend on the row order of an internal table or SELECT loop."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from s4lens.abap.program import Program
from s4lens.abap.statements import Statement, get_operand_prefix

_TRIGGER_REGEX_BY_KEYWORD = {
    "BINARY": r"BINARY\s",
    "ADJACENT": r"ADJACENT\s",
    "INDEX": r"INDEX\s++1(?![^\s.,])",
}
_READ_TABLE_PATTERN = re.compile(r"READ\s++TABLE\s++(\S++)")
_DELETE_DUPLICATES_PATTERN = re.compile(
    r"DELETE\s++ADJACENT\s++DUPLICATES\s++FROM\s++(\S++)(?:\s++COMPARING\s(.*))?", re.S
)
_SEARCH_KEY_PATTERN = re.compile(r"(?<!\S)(\S++)\s++=\s")
_EXPLICIT_TABLE_KEY_PATTERN = re.compile(r"\s(?:USING|TABLE)\s++KEY\s|\sCOMPONENTS\s")
_FIRST_ROW_INDEX_PATTERN = re.compile(r"\sINDEX\s++1(?!\S)")
_RETURN_CODE_CHECK_PATTERN = re.compile(r"\.\s*+(?:IF|CHECK)\s++(?:NOT\s++)?SY-SUBRC\b")
_WORK_AREA_PATTERN = re.compile(r"\s(?:INTO|ASSIGNING)\s++(?:[\w-]++\()?<?([\w/]++)")
_PROCEDURE_END_PATTERN = re.compile(r"\.\s*+END(?:FORM|METHOD|FUNCTION|MODULE)\b")
_OVERWRITING_KEYWORDS = (
    "LOOP",
    "READ",
    "SORT",
    "CLEAR",
    "REFRESH",
    "FREE",
    "SELECT",
    "DESCRIBE",
    "DELETE",
)
_MAX_LOOKAHEAD_CHARS = 10_000
_FIRST_ROW_EXPRESSION_PATTERN = re.compile(r"\[\s++1\s++\]")
_LOOP_TABLE_PATTERN = re.compile(r"\s++AT\s++(\S++)")
_CONTROL_BREAK_PATTERN = re.compile(r"\s++(NEW|END\s++OF|CHANGE\s++OF)\s++(\S++)")
_NON_LOOP_SELECT_PATTERN = re.compile(
    r"\s++(?:SINGLE\s|(?:COUNT|SUM|MAX|MIN|AVG)\s*+\()|.*\sTABLE\s", re.S
)


@dataclass(frozen=True, slots=True)
class OrderDependentUse:
    statement: Statement
    construct: str  # such as BINARY SEARCH
    table: str = ""
    sort_key: tuple[str, ...] = ()  # the components by which the rows must be sorted, if specified
    control_break_field: str = ""  # the component whose change triggers the control break
    select_loop: Statement | None = None  # the enclosing SELECT loop, if there is no `table`
    reads_first_row: bool = False
    compares_table_key: bool = False  # DELETE ADJACENT DUPLICATES without COMPARING
    compares_all_fields: bool = False


def normalize_table_name(operand: str) -> str:
    """Return `operand` without the `@` and `ME->` prefixes and the `[]` suffix."""
    return operand.removeprefix("@").removeprefix("ME->").removesuffix("[]")


def iter_order_dependent_uses(program: Program) -> Iterator[OrderDependentUse]:
    """Yield the uses of internal tables and SELECT loops in `program` that depend on row order.

    These are BINARY SEARCH, DELETE ADJACENT DUPLICATES, first-row reads and control breaks.
    Existence checks and statements with an explicit table key are skipped.
    """
    code, words = program.source.code, program.source.words
    trigger_regexes = (regex for word, regex in _TRIGGER_REGEX_BY_KEYWORD.items() if word in words)
    offsets = sorted(
        match.start() for regex in trigger_regexes for match in re.finditer(regex, code)
    )
    for statement in {
        statement: None for offset in offsets for statement in program.get_statements_at(offset)
    }:
        if not _EXPLICIT_TABLE_KEY_PATTERN.search(statement.code) and (
            use := _parse_order_dependent_use(program, statement)
        ):
            yield use
    for first_row_match in _FIRST_ROW_EXPRESSION_PATTERN.finditer(code):
        table = normalize_table_name(get_operand_prefix(code, first_row_match.start()))
        if not code.endswith("LINE_EXISTS( " + table, 0, first_row_match.start()):
            statement = program.unit.statements.get_statements_at(first_row_match.start())[0]
            yield OrderDependentUse(statement, f"{table}[ 1 ]", table, reads_first_row=True)
    if "ENDAT" in words or "ENDON" in words:
        yield from _iter_control_breaks(program)


def _parse_order_dependent_use(program: Program, statement: Statement) -> OrderDependentUse | None:
    code = statement.code
    if delete_match := _DELETE_DUPLICATES_PATTERN.match(code):
        compared_fields = (delete_match[2] or "").split()
        compares_all_fields = compared_fields[:1] == ["ALL"]
        return OrderDependentUse(
            statement,
            "DELETE ADJACENT DUPLICATES",
            normalize_table_name(delete_match[1]),
            () if compares_all_fields else tuple(compared_fields),
            compares_table_key=not compared_fields,
            compares_all_fields=compares_all_fields,
        )
    if not (read_match := _READ_TABLE_PATTERN.match(code)):
        return None
    if "BINARY" in code.split():
        sort_key = tuple(_SEARCH_KEY_PATTERN.findall(code))
        return OrderDependentUse(
            statement, "BINARY SEARCH", normalize_table_name(read_match[1]), sort_key
        )
    if _FIRST_ROW_INDEX_PATTERN.search(code) and not _is_existence_check(
        program, statement, read_match[1]
    ):
        return OrderDependentUse(
            statement,
            "READ TABLE INDEX 1",
            normalize_table_name(read_match[1]),
            reads_first_row=True,
        )
    return None


def _is_existence_check(program: Program, read_statement: Statement, table: str) -> bool:
    """Return whether `read_statement` only tests that `table` is not empty.

    That is the case if it transports no fields, or if SY-SUBRC is checked next and the work area is
    not read before it is overwritten.
    """
    if read_statement.code.split()[-2:] == ["NO", "FIELDS"]:
        return True
    source = program.source
    if not _RETURN_CODE_CHECK_PATTERN.match(source.code, read_statement.end):
        return False
    work_area_match = _WORK_AREA_PATTERN.search(read_statement.code)
    offsets = source.find_word_offsets(work_area_match[1] if work_area_match else table)
    next_index = bisect_left(offsets, read_statement.end)
    procedure_end = _PROCEDURE_END_PATTERN.search(
        source.code, read_statement.end, read_statement.end + _MAX_LOOKAHEAD_CHARS
    )
    if next_index == len(offsets) or (
        procedure_end and procedure_end.start() < offsets[next_index]
    ):
        return bool(offsets)
    next_statement = program.unit.statements.get_statements_at(offsets[next_index])[0]
    is_component = source.code.startswith(("-", ">-"), source.get_word_span(offsets[next_index])[1])
    return next_statement.keyword in _OVERWRITING_KEYWORDS and not is_component


def _iter_control_breaks(program: Program) -> Iterator[OrderDependentUse]:
    statements = program.unit.statements
    loop_stack: list[tuple[str, int, str]] = []
    for offset, keyword, remainder in statements.iter_sentences(
        "(?:END)?(?:LOOP|SELECT|FORM|METHOD)|AT|ON"
    ):
        if keyword == "LOOP" or (
            keyword == "SELECT" and not _NON_LOOP_SELECT_PATTERN.match(remainder)
        ):
            loop_stack.append((keyword, offset, remainder))
        elif keyword in ("ENDLOOP", "ENDSELECT"):
            while loop_stack and loop_stack.pop()[0] != keyword.removeprefix("END"):
                pass
        elif keyword not in ("AT", "ON", "SELECT"):
            loop_stack.clear()
        elif (
            keyword != "SELECT"
            and loop_stack
            and (break_match := _CONTROL_BREAK_PATTERN.match(remainder))
        ):
            construct, statement = (
                " ".join((keyword, *break_match[1].split())),
                statements.get_statements_at(offset)[0],
            )
            (loop_keyword, loop_start, loop_header), control_break_field = (
                loop_stack[-1],
                break_match[2].rpartition("-")[2],
            )
            if loop_keyword == "SELECT" and keyword == "ON":
                yield OrderDependentUse(
                    statement,
                    construct,
                    control_break_field=control_break_field,
                    select_loop=statements.get_statements_at(loop_start)[0],
                )
            elif (
                loop_keyword == "LOOP"
                and (table_match := _LOOP_TABLE_PATTERN.match(loop_header))
                and not _EXPLICIT_TABLE_KEY_PATTERN.search(loop_header)
            ):
                yield OrderDependentUse(
                    statement,
                    construct,
                    normalize_table_name(table_match[1]),
                    control_break_field=control_break_field,
                )
