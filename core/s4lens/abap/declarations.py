"""The symbol table of one file, and the procedures that define its scopes."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from operator import attrgetter

from s4lens.abap.source import SourceCode
from s4lens.abap.statements import IDENTIFIER_REGEX, StatementIndex

DECLARATION_KEYWORD_REGEX = (
    "DATA|TYPES|CONSTANTS|STATICS|CLASS-DATA|PARAMETERS?|SELECT-OPTIONS|RANGES|FIELD-SYMBOLS"
)
_SIGNATURE_KEYWORDS = ("FORM", "FUNCTION", "METHODS", "CLASS-METHODS")
_SCANNED_KEYWORD_REGEX = "|".join(
    (DECLARATION_KEYWORD_REGEX, *_SIGNATURE_KEYWORDS, "INCLUDE|CLASS|INTERFACE")
)
_TYPE_KEYWORDS = ("TYPES", "CLASS", "INTERFACE")
_END_OFFSET_KEY = attrgetter("offset")

_DECLARED_NAME_PATTERN = re.compile(
    r"\s*+(?:(BEGIN|END)\s++OF\s++(?:ENUM\s++|MESH\s++)?)?([\w/<>%$*-]++)"
)
_INLINE_DECLARATION_PATTERN = re.compile(
    rf"\((?:(?<=\bDATA\()|(?<=\bFINAL\()|(?<=-SYMBOL\())(<?{IDENTIFIER_REGEX}>?)\)"
)
_INCLUDED_STRUCTURE_PATTERN = re.compile(rf"[\s:]*+(?:STRUCTURE|TYPE)[\s:]++({IDENTIFIER_REGEX})")
TYPE_PREFIX_REGEX = (
    r"(?:(?:REF\s++TO|(?:LINE|RANGE)\s++OF"
    r"|(?:(?:STANDARD|SORTED|HASHED|ANY|INDEX)\s++)?TABLE(?:\s++OF)?)(?:\s++|$))*+"
)
_PARAMETER_PATTERN = re.compile(
    r"(?:(?:VALUE|REFERENCE)\(\s*+)?([\w/-]++)(?:\s*+\))?"
    rf"((?:\s++(?:TYPE|LIKE|STRUCTURE)\s++{TYPE_PREFIX_REGEX}"
    r"(?!(?:USING|CHANGING|EXPORTING)\s)[^\s,]*+)?)"
)
# The Function Builder stores a function module's parameters in comments below its header.
_INTERFACE_COMMENT_PATTERN = re.compile(r'\s*+((?:\*"[^\r\n]*+\s*+)++)')


class SymbolNamespace(Enum):
    """The namespace of a symbol. A data object and a type may have the same name."""

    DATA = "data"
    TYPE = "type"


@dataclass(slots=True, eq=False)
class Declaration:
    name: str
    keyword: str
    offset: int  # source offset of the end of the declaration
    additions: str  # the code after the name
    is_component: bool = False
    components: dict[str, Declaration] | None = None
    included_structures: tuple[str, ...] = ()  # names from INCLUDE STRUCTURE and INCLUDE TYPE


@dataclass(slots=True, eq=False)
class Procedure:
    keyword: str
    name: str
    start: int
    end: int


class ProcedureIndex:
    """The subroutines, methods and function modules of a file, searchable by offset."""

    def __init__(self, source: SourceCode, statements: StatementIndex) -> None:
        boundaries = list(statements.iter_sentences("(?:END)?(?:FORM|METHOD|FUNCTION)"))
        end_offsets = [offset for offset, _, _ in boundaries[1:]] + [len(source.code)]
        self.procedure_list = [
            Procedure(keyword, remainder.split(None, 1)[0], offset, end)
            for (offset, keyword, remainder), end in zip(boundaries, end_offsets, strict=False)
            if not keyword.startswith("END") and remainder.strip()
        ]
        self.forms_by_name = {
            procedure.name: procedure
            for procedure in self.procedure_list
            if procedure.keyword == "FORM"
        }
        self._start_offsets = [procedure.start for procedure in self.procedure_list]

    def find_procedure_at(self, offset: int) -> Procedure | None:
        """Return the procedure that contains `offset`, or None."""
        preceding_count = bisect_right(self._start_offsets, offset)
        return (
            self.procedure_list[preceding_count - 1]
            if preceding_count and offset < self.procedure_list[preceding_count - 1].end
            else None
        )


class SymbolTable:
    """The declarations of a file, indexed by scope, name and namespace."""

    def __init__(
        self, source: SourceCode, statements: StatementIndex, procedures: ProcedureIndex
    ) -> None:
        self._procedures = procedures
        self._declarations_by_key: dict[tuple[Procedure | None, str, bool], list[Declaration]] = {}
        self.explicit_declarations: list[Declaration] = []  # includes structure components
        for declaration in self._parse_declarations(source, statements):
            key = (
                procedures.find_procedure_at(declaration.offset),
                declaration.name,
                declaration.keyword in _TYPE_KEYWORDS,
            )
            self._declarations_by_key.setdefault(key, []).append(declaration)

    def find_declaration(
        self, name: str, namespace: SymbolNamespace, offset: int | None
    ) -> Declaration | None:
        """Return the declaration of `name` in `namespace` that is in scope at `offset`, or None.

        If `offset` is None, search the global scope only, as for a reference from another file.
        """
        procedure = None if offset is None else self._procedures.find_procedure_at(offset)
        for scope in (procedure, None):
            candidates = self._declarations_by_key.get(
                (scope, name, namespace is SymbolNamespace.TYPE), []
            )
            # If several classes declare the name, prefer the nearest preceding declaration.
            visible_count = (
                len(candidates)
                if offset is None
                else bisect_left(candidates, offset, key=_END_OFFSET_KEY)
            )
            if visible_count:
                return candidates[visible_count - 1]
        return None

    def find_declaration_ending_at(self, offset: int) -> Declaration | None:
        """Return the declaration terminated by the period or comma at `offset`, or None.

        Formal parameters and inline declarations are not searched.
        """
        index = bisect_left(self.explicit_declarations, offset, key=_END_OFFSET_KEY)
        return next(
            (
                declaration
                for declaration in self.explicit_declarations[index : index + 1]
                if declaration.offset == offset
            ),
            None,
        )

    def is_procedure_local(self, name: str, offset: int) -> bool:
        """Return whether the procedure that contains `offset` declares the data object `name`."""
        procedure = self._procedures.find_procedure_at(offset)
        return procedure is not None and (procedure, name, False) in self._declarations_by_key

    def _parse_declarations(
        self, source: SourceCode, statements: StatementIndex
    ) -> Iterator[Declaration]:
        structure_stack: list[Declaration] = []
        for offset, keyword, remainder in statements.iter_sentences(_SCANNED_KEYWORD_REGEX):
            start = offset + len(keyword)
            if keyword in _SIGNATURE_KEYWORDS:
                structure_stack.clear()
                yield from _iter_parameter_declarations(source, keyword, start, remainder)
            elif keyword != "INCLUDE":
                yield from self._parse_declaration_chain(
                    keyword, start, remainder.replace(":", " "), structure_stack
                )
            elif structure_stack and (
                include_match := _INCLUDED_STRUCTURE_PATTERN.match(remainder)
            ):
                structure_stack[-1].included_structures += (include_match[1],)
        for inline_match in _INLINE_DECLARATION_PATTERN.finditer(source.code):
            yield Declaration(inline_match[1], "INLINE", inline_match.start(), "")

    def _parse_declaration_chain(
        self, keyword: str, offset: int, remainder: str, structure_stack: list[Declaration]
    ) -> Iterator[Declaration]:
        for part in remainder.split(","):
            # A name is not in scope in its own additions: DATA konv LIKE konv.
            offset += len(part) + 1
            if not (name_match := _DECLARED_NAME_PATTERN.match(part)):
                continue
            block_keyword, name = name_match.groups()
            if block_keyword and name == "COMMON":
                continue
            if block_keyword == "END":
                del structure_stack[-1:]
                continue
            declaration = Declaration(name, keyword, offset - 1, part[name_match.end() :])
            self.explicit_declarations.append(declaration)
            if structure_stack and (components := structure_stack[-1].components) is not None:
                components[name] = declaration
                declaration.is_component = True
            else:
                yield declaration
            if block_keyword:
                declaration.components = {}
                structure_stack.append(declaration)


def parse_parameter_names(signature: str) -> list[str]:
    """Return the words in `signature` after the procedure name, excluding type specifications.

    Section keywords such as USING are included.
    """
    return [name for name, _ in _PARAMETER_PATTERN.findall(signature)[1:]]


def _iter_parameter_declarations(
    source: SourceCode, keyword: str, start: int, signature: str
) -> Iterator[Declaration]:
    end = start + len(signature)
    if keyword == "FUNCTION" and (
        comment_match := _INTERFACE_COMMENT_PATTERN.match(source.text, end + 1)
    ):
        signature += " " + comment_match[1].upper().replace('*"', "")
    # Keywords such as USING are also parsed as parameters, which is harmless.
    for name, additions in _PARAMETER_PATTERN.findall(signature)[1:]:
        yield Declaration(name, keyword, end, additions)
