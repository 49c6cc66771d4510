"""The columns that describe a row itself rather than its object: its date and its rejection."""

import re
from collections.abc import Sequence
from functools import lru_cache

from s4lens.extraction.column_labels import find_column_key, normalize_cell, normalize_header

# By descending priority. "Changed on" and "Due date" are omitted: they do not date a statement.
_DATE_HEADERS = (
    "decision date", "decided on", "entscheidungsdatum", "entschieden am", "beschlossen am",
    "status date", "date", "datum", "last updated", "updated", "stand",
)  # fmt: skip
_REJECTION_PATTERN = re.compile(
    r"(?<!not )(?<!nicht )\b(?:rejected|cancell?ed|declined|withdrawn|revoked|discarded|abandoned|"
    r"(?:won ?t|will not) (?:do|fix)|not approved|abgelehnt|verworfen|storniert|abgebrochen|"
    r"zurueckgezogen|widerrufen|nicht genehmigt)\b"
)


def find_date_index(header: Sequence[str]) -> int | None:
    """Return the index of the column in `header` that dates each row, or None."""
    labels = [normalize_header(cell) for cell in header]
    return next((labels.index(label) for label in _DATE_HEADERS if label in labels), None)


def find_state_indexes(header: Sequence[str]) -> list[int]:
    """Return the indexes of all status and progress columns in `header`."""
    return [
        index
        for index, cell in enumerate(header)
        if find_column_key(cell) in ("status", "progress")
    ]


@lru_cache(maxsize=4096)
def is_rejection(cell: str) -> bool:
    """Return whether the status or progress `cell` marks its row as rejected or canceled."""
    return _REJECTION_PATTERN.search(normalize_cell(cell)) is not None
