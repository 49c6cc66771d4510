"""References from source code to repository objects."""

from dataclasses import dataclass

from s4lens.abap.declarations import SymbolNamespace
from s4lens.abap.statements import Statement
from s4lens.domain.verdicts import Access, Kind


@dataclass(slots=True)
class Reference:
    name: str
    kind: Kind  # UNKNOWN after REF TO, which accepts both classes and types
    access: Access | None  # None for a literal that only mentions the name
    statement: Statement
    span: tuple[int, int]  # indexes in `statement.code`
    caveat: str = ""  # a sentence explaining why the reference may not resolve to the object
    # A local symbol with the same name in this namespace shadows the object.
    shadowing_namespace: SymbolNamespace | None = None

    @property
    def offset(self) -> int | None:
        """The source offset, or None if the name comes from the body of an expanded macro.

        Such a name is analyzed at the macro definition instead.
        """
        return self.statement.to_source_offset(self.span[0])


@dataclass(slots=True)
class UnresolvedReference:
    """A dynamic reference whose target is only known at run time."""

    statement: Statement
    index: int
    kind: Kind
    operand: str
