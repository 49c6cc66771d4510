"""Lookup of the trust and date of ingested sources, for merging claims."""

import re
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property, lru_cache

from s4lens.domain.ingestion import get_document_name
from s4lens.domain.verdicts import Origin
from s4lens.files.patterns import matches_path
from s4lens.store import facts
from s4lens.store.database import BUILTIN_GRAPH, Database
from s4lens.text.dates import find_date, find_date_line

_MAX_CACHE_ENTRIES = 4096
_CUSTOMER_OBJECT_PREFIXES = ("Y", "Z", "SAPLY", "SAPLZ", "SAPMY", "SAPMZ")
_CUSTOMER_FIELD_PREFIXES = ("YY", "ZZ")
_NAMESPACE_PATTERN = re.compile(r"/\w+/")


def get_row_date(fact: facts.StoredFact) -> str | None:
    """Return the date of the catalog row of `fact`, which its qualifier stores, or None."""
    return find_date(fact.qualifier) if fact.qualifier and fact.origin == Origin.CATALOG else None


class Provenance:
    """Cached properties of the ingested sources, valid for one graph revision."""

    def __init__(self, database: Database, trusted_patterns: Sequence[str]) -> None:
        self._database, self._trusted_patterns = database, trusted_patterns
        self._get_section_date = lru_cache(_MAX_CACHE_ENTRIES)(self._load_section_date)
        self._get_document_date = lru_cache(_MAX_CACHE_ENTRIES)(self._load_document_date)

    def is_trusted(self, source: str) -> bool:
        """Return whether a `trusted` pattern matches `source` or a directory in its path."""
        return bool(self._trusted_patterns) and matches_path(source, self._trusted_patterns)

    def is_retained(self, name: str) -> bool:
        """Return whether the built-in knowledge implies that `name` still exists in S/4HANA.

        A field counts only if its table is stated to be unaffected and it is not a customer field.
        """
        table, _, field = name.partition("-")
        is_customer_field = field.startswith(_CUSTOMER_FIELD_PREFIXES)
        return (
            table in self._retained_names
            and not is_customer_field
            and (not field or table in self._unaffected_names)
        )

    def is_standard(self, name: str) -> bool:
        """Return whether `name` is an SAP standard object or field, rather than a customer's.

        A namespace counts as SAP's only if the built-in knowledge has an object in it.
        """
        table, _, field = name.partition("-")
        return not (
            table.startswith(_CUSTOMER_OBJECT_PREFIXES)
            or field.startswith(_CUSTOMER_FIELD_PREFIXES)
            or any(match not in self._sap_namespaces for match in _NAMESPACE_PATTERN.findall(name))
        )

    def get_date(self, fact: facts.StoredFact) -> str | None:
        """Return the date that the section or catalog row of `fact` states, else its document's.

        A catalog's own date is taken only from its title and file name. Return None if there is no
        date.
        """
        if fact.origin == Origin.CATALOG:  # a date in a row belongs to that row
            return get_row_date(fact) or self._get_document_date(fact.source, False)
        return self._get_section_date(
            fact.source, fact.section_position, fact.title
        ) or self._get_document_date(fact.source, True)

    @cached_property
    def _retained_names(self) -> set[str]:
        return facts.get_retained_names(self._database) | self._unaffected_names

    @cached_property
    def _sap_namespaces(self) -> set[str]:
        if BUILTIN_GRAPH not in self._database.graphs:
            return set()
        with closing(Database(None)) as builtin_database:
            names = facts.get_affected_names(builtin_database)
        return set(_NAMESPACE_PATTERN.findall(" ".join(names)))

    @cached_property
    def _unaffected_names(self) -> set[str]:
        return facts.get_builtin_unaffected_names(self._database)

    def _load_section_date(self, source: str, position: int, title: str) -> str | None:
        document_title, text = facts.get_section_start(self._database, source, position)
        heading = title.rpartition(" > ")[2]
        return find_date_line(text) or (find_date(heading) if heading != document_title else None)

    def _load_document_date(self, source: str, should_read_text: bool) -> str | None:
        title, text = facts.get_section_start(self._database, source, 0)
        dates = (
            find_date_line(text) if should_read_text else None,
            # A file name often has the day where the title has only the month.
            max(find_date(title) or "", find_date(get_document_name(source)) or "", key=len),
        )
        return next(filter(None, dates), None)
