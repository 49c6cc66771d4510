"""The catalog row type and the parsers of individual cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from s4lens.domain.verdicts import Attribute, Kind
from s4lens.extraction.column_labels import normalize_cell

_KIND_ALIASES = {
    Kind.TABLE: "tabl, table, db table, database table, transparent table, tabelle, "
    "tabellen, datenbanktabelle, db tabelle, transparente tabelle",
    Kind.VIEW: "view, ddls, cds stob, cds, cds view, database view, sicht, datenbankview",
    Kind.FIELD: "field, table field, column, feld, tabellenfeld",
    Kind.STRUCTURE: "structure, stru, ttyp, table type, struktur, tabellentyp",
    Kind.DATA_ELEMENT: "dtel, doma, data element, domain, type, datenelement, domaene",
    Kind.TRANSACTION: "tran, transaction, transaction code, tcode, t code, transaktion, "
    "transaktionen, transaktionscode",
    Kind.FUNCTION: "func, function, function module, fm, bapi, rfc, fuba, funktionsbaustein, "
    "funktionsbausteine, baustein, funktion",
    Kind.CLASS: "clas, intf, class, interface, klasse, klassen, schnittstelle",
    Kind.PROGRAM: "prog, reps, program, report, include, programm, programme",
}
_KIND_BY_ALIAS = {
    alias: kind for kind, aliases in _KIND_ALIASES.items() for alias in aliases.split(", ")
}
_TYPE_CODE_PATTERN = re.compile(r"\w{4}( def)?")
_OBJECT_NAME_PATTERN = re.compile(r"[A-Z0-9/_$][^\s,;|]{0,119}")
_FIELD_NAME_PATTERN = re.compile(r"[A-Z/][\w/]{2,}-[A-Z/][\w/]+")


@dataclass(frozen=True, slots=True)
class CatalogEntry:
    """A parsed catalog row. A row without `attributes` is stored as text and yields no facts."""

    cells: Sequence[str]
    names: Sequence[str] = ()
    kind: Kind = Kind.UNKNOWN
    attributes: Sequence[tuple[Attribute, str]] = ()
    date: str = ""  # the ISO 8601 day or month of the row's statement

    def get_attributes(self, name: str) -> Sequence[tuple[Attribute, str]]:
        """Return the attributes of the object `name`, which is never its own successor.

        A row without a status that maps `name` only to itself states nothing about it.
        """
        self_reference = (Attribute.SUCCESSOR, name)
        if self_reference not in self.attributes:
            return self.attributes
        attributes = [pair for pair in self.attributes if pair != self_reference]
        has_statement = any(
            attribute in (Attribute.STATUS, Attribute.SUCCESSOR) for attribute, _ in attributes
        )
        return attributes if has_statement else ()


@lru_cache(maxsize=1024)
def parse_object_kind(cell: str) -> Kind:
    """Return the object kind that `cell` denotes.

    An unrecognized four-character word is taken as a type code and maps to `Kind.OTHER`. Other
    unrecognized text maps to `Kind.UNKNOWN`.
    """
    type_name = normalize_cell(cell).removeprefix("r3tr ").removeprefix("limu ")
    kind = _KIND_BY_ALIAS.get(type_name) or _KIND_BY_ALIAS.get(type_name.removesuffix("s"))
    return kind or (Kind.OTHER if _TYPE_CODE_PATTERN.fullmatch(type_name) else Kind.UNKNOWN)


def is_object_name(text: str) -> bool:
    """Return whether `text` is acceptable as an object name in a catalog.

    The check is lenient: it tests only the first character, the length, and the absence of
    whitespace and list separators.
    """
    return _OBJECT_NAME_PATTERN.fullmatch(text) is not None


def is_field_name(name: str) -> bool:
    """Return whether `name` has the form `TABLE-FIELD`."""
    return _FIELD_NAME_PATTERN.fullmatch(name) is not None
