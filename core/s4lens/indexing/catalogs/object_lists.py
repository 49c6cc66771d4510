"""Parser for user-maintained object lists and exports of the Simplification Database."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from unicodedata import normalize

from s4lens.documents.atc_columns import find_atc_columns
from s4lens.documents.tables import WorksheetRow
from s4lens.domain.verdicts import RELEASES, Attribute, Kind, Status
from s4lens.extraction.column_labels import normalize_cell
from s4lens.extraction.status_cells import parse_status_cell
from s4lens.indexing.catalogs.columns import find_columns
from s4lens.indexing.catalogs.entries import (
    CatalogEntry,
    is_field_name,
    is_object_name,
    parse_object_kind,
)
from s4lens.indexing.catalogs.row_metadata import find_date_index, find_state_indexes, is_rejection
from s4lens.indexing.catalogs.successors import parse_successor_cell
from s4lens.text.abap_names import is_abap_name
from s4lens.text.dates import find_date

_TOTAL_ROW_LABELS = frozenset({"TOTAL", "TOTAL:", "GRAND TOTAL", "SUM", "SUMME", "GESAMT"})
_NAME_SEPARATOR_PATTERN = re.compile(r"\s*[,;|]\s*|\s+(?:OR|AND|ODER|UND|/|&|\+)\s+")
_NOTE_NUMBER_PATTERN = re.compile(r"(?<![\w/.-])0*([1-9]\d{4,6})(?:\.0)?(?![\w/-])")
_RELEASE_PATTERN = re.compile(
    r"(?:(?:since|from|as of|ab|seit|sap|s ?4 ?(?:hana)?|op|on premises?|release|version) ?)*"
    r"(\d) ?(\d{3})(?: 00?)?(?: ?(?:fps|sps?) ?\d+| op| on premises?| (?:and|or) (?:later|higher))*"
)
_EMPTY_CELLS = frozenset({"", "-", "--", "–", "—"})
_MAX_LISTED_VALUES = 5
_REASON_BY_COLUMN = {
    "status": "of usage or workflow, which give no status",
    "successor": "that name no object, which give no successor",
    "release": "that are no S/4HANA release, which do not date a verdict",
    "date": "that are no unambiguous date, which do not date a row",
}


class ObjectListParser:
    """A row parser for the table with `header`, configured from its first rows, `sample_rows`.

    `hidden_headers` are the headers of the columns that the workbook reader omitted.
    """

    def __init__(
        self,
        header: WorksheetRow,
        sample_rows: Sequence[Sequence[str]],
        hidden_headers: Sequence[str] = (),
    ) -> None:
        self._header, self._sample_rows = header.cells, sample_rows
        self._indexes, self._default_kind = find_columns(header.original_cells, sample_rows)
        if (date_index := find_date_index(header.original_cells)) is not None:
            self._indexes["date"] = date_index
        self._state_indexes = find_state_indexes(header.original_cells)
        self._has_hidden_status = bool(find_state_indexes(hidden_headers))
        key_columns = ("name", "field", "status" if "status" in self._indexes else "successor")
        # A row yields no facts if one of these cells is struck through.
        self.key_indexes = {self._indexes[name] for name in key_columns if name in self._indexes}
        self._is_atc_export = bool(find_atc_columns(header.original_cells).keys() - {"note"})
        self._ignored_values: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._rejected_row_count = 0
        category_counts = Counter(
            map(_classify_status_cell, filter(None, self._get_sample_values("status")))
        )
        # A tracker has arbitrary workflow states, so an unknown one is not an error.
        self._is_tracker = "progress" in self._indexes or (
            category_counts["workflow"] > 0
            and (
                not category_counts["status"]
                or category_counts["workflow"] + category_counts["unknown"]
                >= category_counts["status"] + category_counts["ambiguous"]
            )
        )
        self._should_ignore_ambiguous = self._is_tracker and not category_counts["status"]

    def has_object_column(self) -> bool:
        """Return whether the name column appears to contain objects.

        It does if, in the sample rows, either the ABAP names or the known object kinds number more
        than half of the non-empty name cells.
        """
        names = list(filter(None, self._get_sample_values("name")))
        kinds = [
            kind
            for kind in map(parse_object_kind, self._get_sample_values("kind"))
            if kind not in (Kind.UNKNOWN, Kind.OTHER)
        ]
        name_count = sum(is_abap_name(_NAME_SEPARATOR_PATTERN.split(name)[0]) for name in names)
        return 2 * max(name_count, len(kinds)) > len(names) > 0

    def is_object_list(self) -> bool:
        """Return whether the table is a catalog, task tracker, usage inventory or ATC export.

        Each needs a name column. A catalog has verdicts in its sample rows, with at most two
        invalid rows per verdict row, or has an object column and a hidden status column. Call this
        method before `parse_row`, because it can reset the state that `build_warnings` reports.
        """
        if "name" not in self._indexes:
            return False
        may_lack_verdicts = self._is_tracker or self._has_hidden_status
        if self._is_atc_export or (may_lack_verdicts and self.has_object_column()):
            return True
        verdict_row_count = invalid_row_count = 0
        for cells in self._sample_rows:
            try:
                entry = self.parse_row(cells)
            except ValueError:
                invalid_row_count += 1
            else:
                verdict_row_count += any(
                    attribute is not Attribute.LISTED for attribute, _ in entry.attributes
                )
        self._ignored_values.clear()  # the sample can contain strikethrough text
        self._rejected_row_count = 0
        return verdict_row_count > 0 and 2 * verdict_row_count >= invalid_row_count

    def parse_row(self, cells: Sequence[str]) -> CatalogEntry:
        """Return the entry for the row `cells`. Raise ValueError if the row is invalid.

        A row that states nothing about an object, such as a caption or a rejected row, gives an
        entry without attributes. Record ignored cell values and rejected rows for `build_warnings`.
        """
        if self._is_atc_export:  # its rows name custom objects, not affected SAP objects
            return CatalogEntry(cells)
        cells_by_column = {
            column: normalize("NFKC", cells[index])
            for column, index in self._indexes.items()
            if index < len(cells) and cells[index] not in _EMPTY_CELLS
        }
        try:
            names, kind = _parse_names(cells_by_column, self._default_kind)
        except ValueError:
            if _is_caption(cells) or (
                self._is_tracker and not self._parse_attributes(cells, cells_by_column)
            ):
                return CatalogEntry(cells)
            raise
        if not names:
            return CatalogEntry(cells)
        attributes = self._parse_attributes(cells, cells_by_column)
        date = self._parse_date(cells_by_column.get("date", "")) if attributes else ""
        return CatalogEntry(cells, names, kind, attributes, date)

    def get_ignored_headers(self) -> list[str]:
        """Return the headers of the unrecognized columns.

        A column with a blank header is returned as "column N", or omitted if it has no sample
        values.
        """
        used_indexes = set(self._indexes.values())
        return [
            header or f"column {index + 1}"
            for index, header in enumerate(self._header)
            if index not in used_indexes and (header or self._has_values(index))
        ]

    def build_warnings(self) -> list[str]:
        """Return warnings about how the table is interpreted and what has been ignored so far.

        For an ATC export, the only warning is that it gives no verdicts.
        """
        if self._is_atc_export:
            return ["An ATC result gives no verdicts. Pass it to `s4lens report --atc`."]
        warnings = []
        if self._is_tracker:
            header = self._header[self._indexes.get("status", self._indexes.get("progress", 0))]
            warnings.append(
                f'Read as a tracker or usage inventory because of column "{header}": '
                "a row gives a verdict only if it has a status or a successor."
            )
        if self._has_hidden_status:
            warnings.append(
                "A status column is hidden, so a row without a visible status gives no verdict."
            )
        if self._rejected_row_count:
            warnings.append(
                f"Rejected or canceled rows, which give no verdicts: {self._rejected_row_count:,}."
            )
        if headers := self.get_ignored_headers():
            warnings.append(f"Ignored columns, which give no verdicts: {quote_values(headers)}.")
        for column, values in self._ignored_values.items():
            header = self._header[self._indexes[column]]
            value_list = quote_values(list(values), _MAX_LISTED_VALUES)
            warnings.append(
                f'Column "{header}" has values {_REASON_BY_COLUMN[column]}: {value_list}.'
            )
        return warnings

    def _has_values(self, column_index: int) -> bool:
        rows = (row for row in self._sample_rows if column_index < len(row))
        return any(normalize_cell(row[column_index]) for row in rows if not _is_caption(row))

    def _get_sample_values(self, column: str) -> list[str]:
        if (index := self._indexes.get(column)) is None:
            return []
        cells = (row[index] for row in self._sample_rows if index < len(row))
        return [normalize("NFKC", cell) for cell in cells if cell not in _EMPTY_CELLS]

    def _parse_attributes(
        self, cells: Sequence[str], cells_by_column: dict[str, str]
    ) -> list[tuple[Attribute, str]]:
        if any(is_rejection(cells[index]) for index in self._state_indexes if index < len(cells)):
            self._rejected_row_count += 1
            return []
        status_cell = cells_by_column.get("status", "")
        status = self._parse_status(status_cell) if status_cell else None
        if status is None and self._has_hidden_status:
            return []
        successors: Sequence[str] = ()
        if (cell := cells_by_column.get("successor")) and not (
            successors := parse_successor_cell(cell)
        ):
            self._ignored_values["successor"][cell] = None
        # A note number alone does not make a task a verdict.
        is_task = status_cell or self._is_tracker
        if status is None and ("?" in status_cell or (is_task and not successors)):
            return []
        attributes = [(Attribute.STATUS, status.value) if status else (Attribute.LISTED, "")]
        attributes += [(Attribute.SUCCESSOR, name) for name in successors]
        if cell := cells_by_column.get("note"):
            attributes += [(Attribute.NOTE, note) for note in _parse_note_numbers(cell)]
        if cell := cells_by_column.get("release"):
            if release := _parse_release(cell):
                attributes.append((Attribute.RELEASE, release))
            else:
                self._ignored_values["release"][cell] = None
        return attributes

    def _parse_date(self, cell: str) -> str:
        date = find_date(cell) if cell else ""
        if date is None:
            self._ignored_values["date"][cell] = None
        return date or ""

    def _parse_status(self, cell: str) -> Status | None:
        try:
            status, is_ambiguous, is_keep_decision = parse_status_cell(cell)
        except ValueError:
            if not self._is_tracker:
                raise
        else:
            if is_keep_decision or (
                status and not (is_ambiguous and self._should_ignore_ambiguous)
            ):
                return status
        self._ignored_values["status"][cell] = None
        return None


def quote_values(values: Sequence[str], max_count: int = 30) -> str:
    """Join the first `max_count` of `values`, each quoted and truncated to 40 characters.

    Append "and N more" if values were omitted.
    """
    text = ", ".join(f'"{value[:40]}"' for value in values[:max_count])
    return text if len(values) <= max_count else f"{text} and {len(values) - max_count:,} more"


def _is_caption(cells: Sequence[str]) -> bool:
    """Return whether exactly one of `cells` is non-empty, as in a heading or footer row."""
    return sum(map(bool, cells)) == 1


def _classify_status_cell(cell: str) -> str:
    if is_rejection(cell):
        return "workflow"
    with suppress(ValueError):
        status, is_ambiguous, _ = parse_status_cell(cell)
        return "workflow" if status is None else "ambiguous" if is_ambiguous else "status"
    return "unknown"


def _parse_names(cells_by_column: dict[str, str], default_kind: Kind) -> tuple[list[str], Kind]:
    """Return the object names and the kind in `cells_by_column`.

    The names are empty for an invalid name of `Kind.OTHER`, and for a blank or totals name cell in
    a row without a kind, status or successor. Raise ValueError for any other missing or invalid
    name.
    """
    kind_cell = cells_by_column.get("kind")
    kind = parse_object_kind(kind_cell) if kind_cell else default_kind
    name_cell = cells_by_column.get("name", "").upper()
    names = list(filter(None, _NAME_SEPARATOR_PATTERN.split(name_cell)))
    if _TOTAL_ROW_LABELS.issuperset(names) and cells_by_column.keys().isdisjoint(
        ("kind", "status", "successor")
    ):
        return [], kind
    if not names:
        raise ValueError("the object name is empty.")
    if field := cells_by_column.get("field", "").upper().strip("-"):
        names, kind = [f"{name}-{field}" for name in names], Kind.FIELD
    if invalid_name := next((name for name in names if not is_object_name(name)), None):
        if kind is Kind.OTHER:  # the key of a method or a message has several parts
            return [], kind
        raise ValueError(f'"{invalid_name[:40]}" is not a valid object name.')
    if kind in (Kind.UNKNOWN, Kind.TABLE) and all(map(is_field_name, names)):
        kind = Kind.FIELD
    return names, kind


@lru_cache(maxsize=1024)
def _parse_release(cell: str) -> str | None:
    """Return the release that `cell` consists of, or None for a date or any other text."""
    match = _RELEASE_PATTERN.fullmatch(normalize_cell(cell))
    return release if match and (release := match[1] + match[2]) in RELEASES else None


@lru_cache(maxsize=1024)
def _parse_note_numbers(cell: str) -> tuple[str, ...]:
    """Return the SAP Note numbers in `cell`.

    Accept thousands separators and scientific notation, which spreadsheets apply to numeric cells.
    Raise ValueError if the notation has lost digits.
    """
    if re.fullmatch(r"\d{1,3}([,. ']\d{3})+", cell):
        cell = re.sub(r"\D", "", cell)
    elif scientific_match := re.fullmatch(r"\d[.,](\d+)[eE]\+?0*(\d)", cell):
        if len(scientific_match[1]) < int(scientific_match[2]):
            raise ValueError(f"note number {cell} is rounded. Format the column as text.")
        cell = f"{float(cell.replace(',', '.')):.0f}"
    return tuple(_NOTE_NUMBER_PATTERN.findall(cell))
