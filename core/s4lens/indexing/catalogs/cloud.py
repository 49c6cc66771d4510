"""Parsers for SAP's cloudification repository.

The repository states which objects are released for ABAP Cloud, not what an S/4HANA conversion
changes.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence

from s4lens.domain.verdicts import Attribute
from s4lens.errors import InputError
from s4lens.extraction.column_labels import normalize_cell
from s4lens.files.encoding import decode_bytes
from s4lens.indexing.catalogs.entries import CatalogEntry, parse_object_kind

_JSON_LIST_KEYS = ("objectReleaseInfo", "objectClassifications")
_MAX_QUOTE_CHARS = 400
_CLOUD_STATE_BY_CODE = {
    "released": "released",
    "deprecated": "deprecated",
    "nottobereleased": "not_released",
    "nottobereleasedstable": "not_released",
    "notreleased": "not_released",
    "internalapi": "not_released",
    "classicapi": "classic_api",
    "noapi": "no_api",
}


def create_cloud_row_parser(
    header: Sequence[str],
) -> Callable[[Sequence[str]], CatalogEntry] | None:
    """Return a row parser if `header` is a cloudification repository header, else None.

    The parser raises ValueError for a row with an empty object key or an unknown state.
    """
    columns = [normalize_cell(cell).replace(" ", "") for cell in header]
    if not {"tadirobject", "objecttype", "objectkey", "state"} <= set(columns):
        return None
    kind_index, name_index, state_index = map(columns.index, ("objecttype", "objectkey", "state"))
    # One CSV layout repeats the object's column headers for the successor.
    successor_headers = ("objectkey", "successorobjectkey", "successorobjectname")
    successor_indexes = [
        index
        for index, column in enumerate(columns)
        if column in successor_headers and index != name_index
    ]

    def parse_row(cells: Sequence[str]) -> CatalogEntry:
        return _build_cloud_entry(
            cells,
            cells[name_index],
            cells[kind_index],
            cells[state_index],
            [cells[index] for index in successor_indexes],
        )

    return parse_row


def parse_cloud_json(
    data: bytes, on_bad_row: Callable[[str], None]
) -> Iterator[CatalogEntry] | None:
    """Return the entries in `data`, or None if it is not a cloudification repository file.

    The iterator skips each invalid entry and calls `on_bad_row` with an error message. Raise
    InputError if `data` contains one of `_JSON_LIST_KEYS` but is not valid JSON.
    """
    text = decode_bytes(data).text
    if not re.search(f'"({"|".join(_JSON_LIST_KEYS)})"', text):
        return None
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The file is not valid JSON: {error}.") from None
    row_lists = [content.get(key) for key in _JSON_LIST_KEYS] if isinstance(content, dict) else []
    rows = next((rows for rows in row_lists if isinstance(rows, list)), None)
    return None if rows is None else _iter_json_entries(rows, on_bad_row)


def _iter_json_entries(
    rows: list[object], on_bad_row: Callable[[str], None]
) -> Iterator[CatalogEntry]:
    for entry_number, row in enumerate(rows, 1):
        match row:
            case {"objectKey": str(name), "objectType": str(kind), "state": str(state), **fields}:
                raw_successors = fields.get("successors")
                successors = [
                    str(successor.get("objectKey") or "")
                    for successor in (raw_successors if isinstance(raw_successors, list) else ())
                    if isinstance(successor, dict)
                ]
                quote = json.dumps(row, ensure_ascii=False)[1:-1][:_MAX_QUOTE_CHARS]
                try:
                    yield _build_cloud_entry([quote], name, kind, state, successors)
                except ValueError as error:
                    on_bad_row(f"Entry {entry_number}: {error}")
            case _:
                on_bad_row(f"Entry {entry_number}: objectKey, objectType or state is missing.")


def _build_cloud_entry(
    cells: Sequence[str], name: str, kind: str, state: str, successors: list[str]
) -> CatalogEntry:
    if not name.strip():
        raise ValueError("the object key is empty.")
    if not (cloud_state := _CLOUD_STATE_BY_CODE.get(normalize_cell(state).replace(" ", ""))):
        raise ValueError(f'unknown state "{state[:40]}".')
    successor_attributes = [
        (Attribute.CLOUD_SUCCESSOR, successor.upper()) for successor in successors if successor
    ]
    return CatalogEntry(
        cells,
        [name.strip().upper()],
        parse_object_kind(kind),
        [(Attribute.CLOUD_STATE, cloud_state), *successor_attributes],
    )
