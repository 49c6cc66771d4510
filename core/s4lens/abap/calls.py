"""The function modules, transactions and programs that a statement starts."""

import re
from collections.abc import Iterator
from functools import lru_cache

from s4lens.abap.declarations import parse_parameter_names
from s4lens.abap.masking import literal_value
from s4lens.abap.program import Program
from s4lens.abap.reference import Reference, UnresolvedReference
from s4lens.abap.statements import IDENTIFIER_REGEX, TOKEN_START_REGEX, Statement
from s4lens.abap.unit import INCLUDE_PATTERN
from s4lens.abap.values import resolve_operand_references
from s4lens.domain.verdicts import Access, Kind

_OPERAND_REGEX = r"('[^']*+'|`[^`]*+`|[^\s'`]++)"
_FUNCTION_OR_TRANSACTION_CALL_PATTERN = re.compile(
    rf"(?:^|\n[ \t]*+)(?:CALL|LEAVE\s++TO|RECEIVE\s++RESULTS\s++FROM)\s++(FUNCTION|TRANSACTION)"
    rf"(?![\w-])\s*+{_OPERAND_REGEX}"
)
_PROGRAM_CALL_PATTERN = re.compile(
    rf"(?:SUBMIT\s++|PERFORM\s++\S++\s++IN\s++PROGRAM\s++(?!IF\s|USING\s|TABLES\s|CHANGING\s)"
    rf"|PERFORM\s++{IDENTIFIER_REGEX}\((?!\)))(?:\(([^\s()]++)\)|({IDENTIFIER_REGEX}))"
)
_REMOTE_DESTINATION_PATTERN = re.compile(r"\sDESTINATION\s++(?!'NONE'|SPACE\b|IN\s++GROUP|=)")
_BATCH_INPUT_ADDITION_PATTERN = re.compile(rf"{TOKEN_START_REGEX}USING\s")
_TRANSACTION_PARAMETER_PATTERN = re.compile(
    rf"\s(?:TCODE|TRANSACTION_CODE)\s++=\s++{_OPERAND_REGEX}"
)
# SAP's function modules that start the transaction they are given, and what makes it batch input.
BATCH_INPUT_PARAMETER_BY_FUNCTION = {
    "BDC_INSERT": "DYNPROTAB",
    "ABAP4_CALL_TRANSACTION": "USING_TAB",
    "RFC_CALL_TRANSACTION_USING": "BT_DATA",
    "CALL_TRANSACTION_FROM_TABLE": "DYNPROTAB",
}
# The subroutine that the batch input recorder generates a call of.
_BATCH_INPUT_RECORDER_FORM = "BDC_TRANSACTION"
_PERFORM_PATTERN = re.compile(r"PERFORM\s++([\w/-]++)")
_TRANSACTION_OPERAND_PATTERN = re.compile(
    r"(?:(CALL\s++TRANSACTION)|'BDC_INSERT'\s++EXPORTING\s++TCODE\s++=)\s++([^\s.]++)([^.]*+)"
)
_PARAMETER_SECTION_KEYWORDS = frozenset(("USING", "CHANGING", "TABLES"))
_LITERAL_PATTERN = re.compile(r"'[^']*+'|`[^`]*+`")
_PRECEDING_FIELD_PATTERN = re.compile(
    r"(?<!\S)(\S++(?:\s++(?:TYPE|LIKE)\s++\S++)?)"
    r"\s++(?:=|<>|EQ|NE|VALUE|DEFAULT|FIELD|IN\s*+\([^()]*+)\s*+$"
)
_FOLLOWING_FIELD_PATTERN = re.compile(r"\s++TO\s++(\S++)")
_TRANSACTION_FIELD_PATTERN = re.compile(r"TCOD|T_CODE|TRAN|TCD")
_GENERIC_FIELD_PATTERN = re.compile(r"-LOW|-HIGH|VAL|\bTYPE\s++(?:C\b|CHAR|STRING)")
_TOKEN_PATTERN = re.compile(r"\S++")


def iter_call_references(
    program: Program, statement: Statement
) -> Iterator[Reference | UnresolvedReference]:
    code, keyword = statement.code, statement.keyword
    if ("FUNCTION" in code or "TRANSACTION" in code) and (
        call_match := _FUNCTION_OR_TRANSACTION_CALL_PATTERN.search(code)
    ):
        if call_match[1] == "FUNCTION":
            yield from _iter_function_references(program, statement, call_match)
        else:
            access = (
                Access.BATCH_INPUT
                if _BATCH_INPUT_ADDITION_PATTERN.search(code, call_match.end())
                else Access.CALL
            )
            yield from resolve_operand_references(
                program, statement, call_match.span(2), Kind.TRANSACTION, access
            )
    elif keyword == "INCLUDE" and (include_match := INCLUDE_PATTERN.match(code)):
        yield Reference(
            include_match[1], Kind.PROGRAM, Access.CALL, statement, include_match.span(1)
        )
    elif keyword in ("SUBMIT", "PERFORM") and (program_match := _PROGRAM_CALL_PATTERN.match(code)):
        if program_match[1]:
            yield from resolve_operand_references(
                program, statement, program_match.span(1), Kind.PROGRAM, Access.CALL
            )
        else:
            yield Reference(
                program_match[2], Kind.PROGRAM, Access.CALL, statement, program_match.span(2)
            )
    elif perform_match := _PERFORM_PATTERN.match(code):
        yield from _iter_transaction_arguments(program, statement, perform_match)


def iter_transaction_mentions(statement: Statement) -> Iterator[Reference]:
    """Each literal as the code of a transaction, unless it meets a field of another meaning."""
    code = statement.code
    for literal in _LITERAL_PATTERN.finditer(code):
        start, end = literal.span()
        if name := literal_value(literal[0]):
            field_match = _PRECEDING_FIELD_PATTERN.search(code, max(0, start - 100), start)
            field_match = field_match or _FOLLOWING_FIELD_PATTERN.match(code, end)
            if _is_transaction_candidate(name, field_match[1] if field_match else ""):
                yield Reference(name, Kind.TRANSACTION, None, statement, (start + 1, end - 1))


def _is_transaction_candidate(name: str, field: str) -> bool:
    # Many codes are plain words, which a literal may hold for any reason.
    is_generic_field = not field or _GENERIC_FIELD_PATTERN.search(field)
    return bool(
        _TRANSACTION_FIELD_PATTERN.search(field) or (is_generic_field and not name.isalpha())
    )


def _iter_function_references(
    program: Program, statement: Statement, call_match: re.Match[str]
) -> Iterator[Reference | UnresolvedReference]:
    code = statement.code
    references = list(
        resolve_operand_references(
            program, statement, call_match.span(2), Kind.FUNCTION, Access.CALL
        )
    )
    batch_input_parameter = BATCH_INPUT_PARAMETER_BY_FUNCTION.get(
        literal_value(call_match[2]) or ""
    )
    if batch_input_parameter and (parameter_match := _TRANSACTION_PARAMETER_PATTERN.search(code)):
        access = Access.BATCH_INPUT if batch_input_parameter in code else Access.CALL
        references += resolve_operand_references(
            program, statement, parameter_match.span(1), Kind.TRANSACTION, access
        )
    is_remote = "DESTINATION" in code and _REMOTE_DESTINATION_PATTERN.search(code)
    for reference in references:
        if is_remote and isinstance(reference, Reference):
            reference.caveat = "It may run in another system."
        yield reference


def _iter_transaction_arguments(
    program: Program, statement: Statement, perform_match: re.Match[str]
) -> Iterator[Reference]:
    """A transaction that a subroutine is given in order to start it."""
    tokens = _TOKEN_PATTERN.finditer(statement.code, perform_match.end())
    argument_spans = [
        token.span() for token in tokens if token[0] not in _PARAMETER_SECTION_KEYWORDS
    ]
    transaction_parameter = (
        _find_transaction_parameter(program, perform_match[1]) if argument_spans else None
    )
    if transaction_parameter and transaction_parameter[0] < len(argument_spans):
        references = resolve_operand_references(
            program,
            statement,
            argument_spans[transaction_parameter[0]],
            Kind.TRANSACTION,
            transaction_parameter[1],
        )
        yield from (reference for reference in references if isinstance(reference, Reference))


@lru_cache(8)
def _find_transaction_parameter(program: Program, form_name: str) -> tuple[int, Access] | None:
    """The position of the parameter that a subroutine starts as a transaction, and how."""
    unit = next(
        (unit for unit in program.iter_units() if form_name in unit.procedures.forms_by_name), None
    )
    if unit is None:
        return (0, Access.BATCH_INPUT) if form_name == _BATCH_INPUT_RECORDER_FORM else None
    procedure = unit.procedures.forms_by_name[form_name]
    body = unit.source.code[procedure.start : procedure.end]
    if "TRANSACTION" not in body and "TCODE" not in body:
        return None
    signature_names = parse_parameter_names(body.partition(".")[0].removeprefix("FORM"))
    parameters = [name for name in signature_names if name not in _PARAMETER_SECTION_KEYWORDS]
    for match in _TRANSACTION_OPERAND_PATTERN.finditer(body):
        if match[2] in parameters:
            is_batch_input = not match[1] or _BATCH_INPUT_ADDITION_PATTERN.search(match[3])
            return parameters.index(match[2]), Access.BATCH_INPUT if is_batch_input else Access.CALL
    return None
