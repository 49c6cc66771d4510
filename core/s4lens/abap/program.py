"""Name resolution and macro expansion across the files of a program."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from s4lens.abap import macros
from s4lens.abap.declarations import DECLARATION_KEYWORD_REGEX, Declaration, SymbolNamespace
from s4lens.abap.source import Dialect
from s4lens.abap.statements import Statement
from s4lens.abap.unit import SourceUnit

_INTERNAL_TABLE_CONTEXT_PATTERN = re.compile(
    r"(?:^(?:LOOP\s++AT|READ\s++TABLE|DESCRIBE\s++TABLE|SORT|REFRESH)"
    r"|\b(?:ENTRIES\s++IN|(?:INTO|APPENDING|OF)\s++TABLE))\s++@?$"
)
_SECONDARY_CONNECTION_PATTERN = re.compile(r"CONNECT\s++TO\s|SET\s++CONNECTION\s++(?!DEFAULT)")
_DECLARATION_PREFIX_PATTERN = re.compile(
    rf"(?:{DECLARATION_KEYWORD_REGEX})\s++(?:BEGIN\s++OF\s++)?$"
)


class Program:
    """One source unit in the context of its program, whose other units are loaded lazily."""

    def __init__(
        self, unit: SourceUnit, find_related_units: Callable[[], Iterable[SourceUnit]] = tuple
    ) -> None:
        self.unit = unit
        self.source = unit.source
        self.unexpanded_macro_calls: list[Statement] = []  # calls that exceeded a macro limit
        self._find_related_units = find_related_units
        self._internal_table_cache: dict[str, bool] = {}
        self._expansion_cache: dict[Statement, list[Statement]] = {}

    @cached_property
    def related_units(self) -> list[SourceUnit]:
        """The other units of the same program that could be located."""
        return list(self._find_related_units())

    @cached_property
    def has_secondary_connection(self) -> bool:
        """Whether the program's Native SQL may run on a secondary database connection."""
        return any(
            _SECONDARY_CONNECTION_PATTERN.search(unit.source.code)
            for unit in self.iter_units()
            if "ENDEXEC" in unit.source.words
        )

    def iter_units(self) -> Iterator[SourceUnit]:
        """Yield `unit`, then `related_units`, which are loaded only if iteration continues."""
        yield self.unit
        yield from self.related_units

    def get_statements_at(self, offset: int) -> list[Statement]:
        """Return the statements at `offset`, with macros expanded."""
        return [
            statement
            for source_statement in self.unit.statements.get_statements_at(offset)
            for statement in self.expand_macros(source_statement)
        ]

    def expand_macros(self, statement: Statement) -> list[Statement]:
        """Return the expansion of `statement`, or only `statement` if it is not a macro call.

        A call that exceeds a limit expands to nothing and is added to `unexpanded_macro_calls`.
        """
        if self.source.dialect is not Dialect.ABAP or not macros.is_call_candidate(statement):
            return [statement]
        if statement not in self._expansion_cache:
            try:
                expansion = list(self._expander.expand_statement(statement))
            except macros.MacroExpansionLimitError:
                self.unexpanded_macro_calls.append(statement)
                expansion = []
            self._expansion_cache[statement] = expansion
        return self._expansion_cache[statement]

    def find_declaration(
        self, name: str, namespace: SymbolNamespace, offset: int, unit: SourceUnit | None = None
    ) -> tuple[SourceUnit, Declaration] | None:
        """Return the unit and declaration that `name` in `namespace` resolves to, or None.

        Search the scope at `offset` in `unit`, which defaults to this program's own unit, and then
        the global scope of the other units.
        """
        origin_unit = unit or self.unit
        if declaration := origin_unit.declarations.find_declaration(name, namespace, offset):
            return origin_unit, declaration
        for other_unit in self.iter_units():
            is_candidate = (
                other_unit is not origin_unit and name.strip("<>") in other_unit.source.words
            )
            if is_candidate and (
                declaration := other_unit.declarations.find_declaration(name, namespace, None)
            ):
                return other_unit, declaration
        return None

    def is_local(self, name: str, namespace: SymbolNamespace, offset: int) -> bool:
        """Return whether `name` in `namespace` refers to a symbol of this program at `offset`.

        A data object that is not in the symbol table is also local if a macro declares it, or if it
        is used as an internal table where no declaration is in scope.
        """
        if self.find_declaration(name, namespace, offset):
            return True
        if namespace is SymbolNamespace.DATA and name not in self._internal_table_cache:
            self._internal_table_cache[name] = any(self._iter_internal_table_flags(name))
        return namespace is SymbolNamespace.DATA and self._internal_table_cache[name]

    def _iter_internal_table_flags(self, name: str) -> Iterator[bool]:
        """Yield a boolean for each macro declaration of `name` and each use as an internal table.

        The value is False for a use that has a declaration in scope. This detects tables that are
        declared by a macro or in a missing include.
        """
        for offset in self.source.find_word_offsets(name):
            if self.source.code.startswith(("-", "~"), offset + len(name)):
                continue
            for statement in self.get_statements_at(offset):
                if (index := statement.to_code_index(offset)) is None:
                    continue
                if statement.is_expanded and _DECLARATION_PREFIX_PATTERN.match(
                    statement.code, 0, index
                ):
                    yield True
                elif _INTERNAL_TABLE_CONTEXT_PATTERN.search(
                    statement.code, max(0, index - 80), index
                ):
                    # A procedure-local table does not affect the name in other scopes.
                    yield not self.unit.declarations.find_declaration(
                        name, SymbolNamespace.DATA, offset
                    )

    @cached_property
    def _expander(self) -> macros.MacroExpander:
        return macros.MacroExpander(self._find_macro_body)

    def _find_macro_body(self, name: str, offset: int) -> macros.MacroBody | None:
        for unit in self.iter_units():
            definitions = unit.macros.get(name, [])
            visible_count = (
                bisect_left(definitions, (offset,)) if unit is self.unit else len(definitions)
            )
            if visible_count:
                return definitions[visible_count - 1][1]
        return None
