"""The parsed representation of one source file."""

import re
from functools import cached_property

from s4lens.abap import macros
from s4lens.abap.declarations import ProcedureIndex, SymbolTable
from s4lens.abap.source import SourceCode
from s4lens.abap.statements import IDENTIFIER_REGEX, StatementIndex

INCLUDE_PATTERN = re.compile(rf"INCLUDE\s++(?!(?:STRUCTURE|TYPE|METHODS)\s)({IDENTIFIER_REGEX})")


class SourceUnit:
    """One source file. Its indexes are built lazily, since most files need few of them."""

    def __init__(self, source: SourceCode) -> None:
        self.source = source

    @cached_property
    def statements(self) -> StatementIndex:
        """The statements of the file, without macro expansion."""
        return StatementIndex(self.source.code)

    @cached_property
    def procedures(self) -> ProcedureIndex:
        """The subroutines, methods and function modules of the file."""
        return ProcedureIndex(self.source, self.statements)

    @cached_property
    def declarations(self) -> SymbolTable:
        """The symbol table of the file."""
        return SymbolTable(self.source, self.statements, self.procedures)

    @cached_property
    def macros(self) -> macros.MacroDefinitions:
        """The macro definitions of the file, keyed by name."""
        return macros.parse_definitions(self.source, self.statements)

    @cached_property
    def include_names(self) -> list[str]:
        """The names of the programs that the file includes."""
        statements = self.statements.iter_statements_by_keyword("INCLUDE")
        return [
            match[1] for statement in statements if (match := INCLUDE_PATTERN.match(statement.code))
        ]

    @cached_property
    def is_main_program(self) -> bool:
        """Whether the file has a REPORT or PROGRAM statement."""
        return any(self.statements.iter_sentences("REPORT|PROGRAM"))
