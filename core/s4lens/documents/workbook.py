"""XLSX reader, based on calamine."""

import datetime
import io
import re
import zipfile
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice, repeat
from typing import NamedTuple

from lxml import etree
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum
from xlsxwriter.utility import xl_col_to_name

from s4lens.documents.limits import MAX_CELLS, MEGABYTE, check_text_length, open_office_file
from s4lens.documents.office_xml import find_member_name, parse_member
from s4lens.documents.sheet_visibility import SheetVisibility, read_sheet_visibility
from s4lens.documents.workbook_styles import RichText, parse_rich_text, read_workbook_styles
from s4lens.errors import InputError

_NONEMPTY_CELL_PATTERN = re.compile(rb'<(?:\w+:)?c (?:[^<>]* )?r="([A-Z]{1,9})(\d{1,9})"[^<>/]*>')
_SHARED_STRING_INDEX_PATTERN = re.compile(rb' t="s"[^<>]*>\s*<(?:\w+:)?v>(\d+)')
_CORRUPTION_ERRORS = (
    CalamineError, etree.XMLSyntaxError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError,
    KeyError, ValueError,
)  # fmt: skip
_MAX_LISTED_COLUMNS = 10
_MAX_HEADER_CANDIDATE_ROWS = 100


class WorkbookRow(NamedTuple):
    """The visible cells of a row, with its 1-based number in the sheet."""

    number: int
    cells: list[str]
    # Maps the index of each entirely struck cell, which is empty in `cells`, to its original text.
    struck_cells: Mapping[int, str]


class WorkbookSheet(NamedTuple):
    """A visible sheet. `rows` is a single-use iterator.

    `warnings` describe hidden content and conditional strikethrough.
    """

    name: str
    rows: Iterator[WorkbookRow]
    warnings: tuple[str, ...]
    # Maps the number of each leading row to its text in hidden columns, which must not be shown.
    hidden_cells: Mapping[int, tuple[str, ...]]


def read_workbook(data: bytes) -> Iterator[WorkbookSheet]:
    """Yield each visible, non-empty sheet of the XLSX file `data`.

    The `cells` of its rows exclude hidden and struck text. Raise `InputError` if the file is
    encrypted, is corrupt or exceeds a size limit.
    """
    archive = open_office_file(data)
    try:
        string_lengths, rich_strings = _read_shared_strings(archive)
        _check_memory_limits(archive, string_lengths)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        styles = read_workbook_styles(archive, rich_strings)
        member_names = _read_sheet_member_names(archive)
        for metadata in workbook.sheets_metadata:
            if metadata.visible == SheetVisibleEnum.Visible:
                sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=True)
                if sheet.start is None:
                    continue
                with archive.open(member_names[metadata.name]) as member:
                    visibility = read_sheet_visibility(member, styles)
                warnings = tuple(_iter_sheet_warnings(sheet, visibility))
                rows = _iter_visible_rows(sheet, visibility)
                hidden_cells = _read_leading_hidden_cells(sheet, visibility)
                yield WorkbookSheet(metadata.name, rows, warnings, hidden_cells)
    except _CORRUPTION_ERRORS as error:
        raise InputError(f"The workbook is damaged: {error}") from None


def _read_sheet_member_names(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return the name of each sheet's member in `archive`, keyed by the name of the sheet.

    Raise `InputError` if the workbook part or its relationships are missing.
    """
    workbook = parse_member(archive, "xl/workbook.xml")
    relationships = parse_member(archive, "xl/_rels/workbook.xml.rels")
    if workbook is None or relationships is None:
        raise InputError("The file is damaged, or its format does not match its suffix.")
    part_names = {
        relationship.get("Id"): "xl/"
        + relationship.get("Target", "").removeprefix("/").removeprefix("xl/")
        for relationship in relationships
    }
    return {
        sheet.get("name", ""): find_member_name(archive, part_names.get(value, "")) or ""
        for sheet in workbook.iterfind("{*}sheets/{*}sheet")
        for attribute_name, value in sheet.items()
        if attribute_name.endswith("}id")
    }


def _check_memory_limits(archive: zipfile.ZipFile, string_lengths: dict[bytes, int]) -> None:
    """Raise `InputError` if a sheet exceeds the cell limit, or all sheets together the text limit.

    Calamine allocates a sheet's entire bounding range, and copies a shared string for each use.
    """
    character_count = 0
    for member_name in archive.namelist():
        if "worksheets/" in member_name and member_name.endswith(".xml"):
            _check_sheet_dimensions(_iter_member_blocks(archive, member_name))
            for block in _iter_member_blocks(archive, member_name):
                character_count += sum(
                    map(string_lengths.get, _SHARED_STRING_INDEX_PATTERN.findall(block), repeat(0))
                )
                check_text_length(character_count)


def _read_shared_strings(archive: zipfile.ZipFile) -> tuple[dict[bytes, int], dict[str, RichText]]:
    """Return the length of each shared string in `archive`, and the strings that have runs.

    Both are keyed by the index of the string in decimal digits.
    """
    lengths: dict[bytes, int] = {}
    rich_strings: dict[str, RichText] = {}
    if member_name := find_member_name(archive, "xl/sharedStrings.xml"):
        with archive.open(member_name) as member:
            for _, element in etree.iterparse(member, tag="{*}si", resolve_entities=False):
                is_plain = len(element) == 1 and not len(element[0])
                if not is_plain and (rich_text := parse_rich_text(element)):
                    rich_strings[str(len(lengths))] = rich_text
                lengths[b"%d" % len(lengths)] = sum(map(len, element.itertext()))
                element.clear()
    return lengths, rich_strings


def _iter_member_blocks(archive: zipfile.ZipFile, member_name: str) -> Iterator[bytes]:
    with archive.open(member_name) as member:
        while block := member.read(MEGABYTE) + member.readline(1000):
            yield block


def _check_sheet_dimensions(blocks: Iterator[bytes]) -> None:
    column_count = row_count = 0
    for cells in filter(None, map(_NONEMPTY_CELL_PATTERN.findall, blocks)):
        column_letters, row_numbers = map(set, zip(*cells, strict=True))
        column_count = max(column_count, *map(_to_column_number, column_letters))
        row_count = max(row_count, *map(int, row_numbers))
    if column_count * row_count > MAX_CELLS:
        raise InputError(
            f"A sheet extends to row {row_count:,} and column {column_count:,}, "
            f"which exceeds the limit of {MAX_CELLS:,} cells."
        )


def _to_column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**exponent for exponent, letter in enumerate(reversed(letters)))


def _iter_sheet_warnings(sheet: CalamineSheet, visibility: SheetVisibility) -> Iterator[str]:
    """Yield warnings about non-empty hidden rows and columns, and conditional strikethrough."""
    hidden_columns = _get_hidden_cell_indexes(sheet, visibility)
    row_count, nonempty_column_indexes = 0, set[int]()
    if visibility.hidden_rows or hidden_columns:
        for row_index, values in enumerate(sheet.iter_rows()):
            row_count += row_index in visibility.hidden_rows and values.count("") < len(values)
            nonempty_column_indexes.update(index for index in hidden_columns if values[index] != "")
    omissions = [f"{row_count:,} hidden or filtered row{'s' * (row_count > 1)}"] * bool(row_count)
    if column_count := len(nonempty_column_indexes):
        first_column = _get_first_column(sheet)
        letters = [
            xl_col_to_name(first_column + index) for index in sorted(nonempty_column_indexes)
        ]
        if column_count > _MAX_LISTED_COLUMNS:
            letters[_MAX_LISTED_COLUMNS:] = ["..."]
        omissions.append(
            f"{column_count:,} hidden column{'s' * (column_count > 1)} ({', '.join(letters)})"
        )
    if omissions:
        yield f"Sheet {sheet.name}: omitted {' and '.join(omissions)}. Unhide them to include them."
    if visibility.has_conditional_strikethrough:
        yield (
            f"Sheet {sheet.name}: conditional formatting is not evaluated, so the cells that it "
            "strikes out were read. Delete or hide their rows to omit them."
        )


def _get_first_column(sheet: CalamineSheet) -> int:
    return sheet.start[1] if sheet.start else 0


def _get_hidden_cell_indexes(sheet: CalamineSheet, visibility: SheetVisibility) -> set[int]:
    """Return the hidden columns of `sheet` as indexes into its rows, which omit leading columns."""
    first_column = _get_first_column(sheet)
    return {
        index for index in range(sheet.width) if first_column + index in visibility.hidden_columns
    }


def _read_leading_hidden_cells(
    sheet: CalamineSheet, visibility: SheetVisibility
) -> dict[int, tuple[str, ...]]:
    """Return the text in the hidden columns of `sheet`, keyed by row number.

    Only the first `_MAX_HEADER_CANDIDATE_ROWS` visible, non-empty rows are read.
    """
    if not (hidden_indexes := sorted(_get_hidden_cell_indexes(sheet, visibility))):
        return {}
    rows = (
        (index + 1, tuple(str(values[column]) for column in hidden_indexes if values[column]))
        for index, values in enumerate(sheet.iter_rows())
        if index not in visibility.hidden_rows and any(values)
    )
    return dict(islice(rows, _MAX_HEADER_CANDIDATE_ROWS))


def _iter_visible_rows(sheet: CalamineSheet, visibility: SheetVisibility) -> Iterator[WorkbookRow]:
    """Yield the rows of `sheet` without its hidden rows and columns."""
    hidden_indexes = _get_hidden_cell_indexes(sheet, visibility)
    visible_indexes = [index for index in range(sheet.width) if index not in hidden_indexes]
    for row in _iter_sheet_rows(sheet, visibility):
        if row.number - 1 in visibility.hidden_rows:
            continue
        if hidden_indexes:
            struck_cells = {
                bisect_left(visible_indexes, index): text
                for index, text in row.struck_cells.items()
                if index not in hidden_indexes
            }
            row = WorkbookRow(row.number, [row.cells[i] for i in visible_indexes], struck_cells)
        yield row


def _iter_sheet_rows(sheet: CalamineSheet, visibility: SheetVisibility) -> Iterator[WorkbookRow]:
    """Yield the rows of `sheet`, with struck text removed from `cells`.

    The text of a merged cell is copied to its first visible column in each non-empty row that it
    spans.
    """
    first_column = _get_first_column(sheet)
    merges_by_row = defaultdict(list)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        columns = range(left, min(right + 1, first_column + sheet.width))
        target_column = next((i for i in columns if i not in visibility.hidden_columns), left)
        merges_by_row[top].append((left - first_column, target_column - first_column, bottom))
    # Maps a cell index to the text, last row index and struck text of the merged cell above it.
    active_merges: dict[int, tuple[str, int, str | None]] = {}
    repeated_character_count = 0
    for index, values in enumerate(sheet.iter_rows()):
        cells = [value if type(value) is str else _format_cell_value(value) for value in values]
        struck_cells = {}
        for column, text in visibility.unstruck_texts.get(index, {}).items():
            if 0 <= (column := column - first_column) < len(cells):
                if cells[column].strip() and not text.strip():
                    struck_cells[column] = cells[column]
                cells[column] = text
        active_merges = {
            column: merged_cell
            for column, merged_cell in active_merges.items()
            if merged_cell[1] >= index
        }
        is_empty = not any(cells)
        for column, target_column, bottom in merges_by_row.get(index, ()):
            if 0 <= column < len(cells):
                active_merges[target_column] = (cells[column], bottom, struck_cells.get(column))
        if not is_empty:
            for column, (text, _, struck_text) in active_merges.items():
                cells[column] = text
                if struck_text:
                    struck_cells[column] = struck_text
                check_text_length(repeated_character_count := repeated_character_count + len(text))
        yield WorkbookRow(index + 1, cells, struck_cells)


def _format_cell_value(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds")
    return str(value)
