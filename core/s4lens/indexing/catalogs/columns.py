"""Detection of the columns of an object list from its English or German header."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from s4lens.domain.verdicts import Kind
from s4lens.extraction.column_labels import LABELS_BY_COLUMN, normalize_header
from s4lens.extraction.status_cells import parse_status_cell
from s4lens.indexing.catalogs.entries import parse_object_kind

# Without these affixes, a header such as "Old transaction" is an object kind.
_HEADER_AFFIX_PATTERN = re.compile(
    r"^(old|ecc|legacy|obsolete|alte[rs]?|new|neue[rs]?|s4|s 4hana|s 4) |^(nachfolger?|ersatz) ?|"
    r" ?name$| (alt|neu)$"
)
_SUCCESSOR_HEADER_PATTERN = re.compile(r"^(new|neu|s ?4|nachfolge|ersatz)| neu$")


class ColumnLayout(NamedTuple):
    """The index of each recognized column, and the kind that the name column's header implies."""

    indexes: dict[str, int]
    default_kind: Kind


def find_columns(header: Sequence[str], sample_rows: Sequence[Sequence[str]]) -> ColumnLayout:
    """Return the layout of the recognized columns in `header`.

    Among several status columns, select the one with the most statuses in `sample_rows`.
    """
    headers = [normalize_header(cell) for cell in header]
    labels = [header_text.replace(" ", "") for header_text in headers]
    candidate_indexes = {
        column: [index for alias in aliases for index, label in enumerate(labels) if label == alias]
        for column, aliases in LABELS_BY_COLUMN.items()
    }
    indexes = {column: matches[0] for column, matches in candidate_indexes.items() if matches}
    if "status" in indexes:
        indexes["status"] = max(
            candidate_indexes["status"], key=lambda index: _count_statuses(sample_rows, index)
        )
        indexes.pop("progress", None)
    if {"OBJECT", "OBJ_NAME"} <= set(header):  # next to OBJ_NAME, OBJECT contains type codes
        indexes.setdefault("kind", header.index("OBJECT"))
    default_kind = Kind.UNKNOWN
    for index, header_text in enumerate(headers):
        kind = parse_object_kind(_HEADER_AFFIX_PATTERN.sub("", header_text))
        if kind in (Kind.OTHER, Kind.UNKNOWN) or index in indexes.values():
            continue
        if not _SUCCESSOR_HEADER_PATTERN.search(header_text):
            if "name" not in indexes:
                indexes["name"], default_kind = index, kind
        elif kind is not Kind.FIELD:
            indexes.setdefault("successor", index)
    return ColumnLayout(indexes, default_kind)


def _count_statuses(rows: Sequence[Sequence[str]], column_index: int) -> int:
    status_count = 0
    for cells in rows:
        with suppress(ValueError, IndexError):
            status_count += parse_status_cell(cells[column_index]).status is not None
    return status_count
