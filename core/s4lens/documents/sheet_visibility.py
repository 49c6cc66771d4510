"""Detection of the hidden rows, hidden columns and struck cells in the XML of an XLSX sheet."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import IO

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol

from s4lens.documents.limits import MEGABYTE
from s4lens.documents.office_xml import is_on
from s4lens.documents.workbook_styles import WorkbookStyles, parse_rich_text

_MAX_COLUMN_COUNT = 16_384
# A smaller row or column displays no character.
_MIN_ROW_HEIGHT_POINTS = 1
_MIN_COLUMN_WIDTH_CHARACTERS = 0.2
_SHEET_DATA_PATTERN = re.compile(rb"<(\w+:|)sheetData\b")
# Separate patterns that start with a literal are several times faster than one alternation.
_HIDDEN_ROW_PATTERNS = (re.compile(rb"hidden=.[1t]"), re.compile(rb"ht=.0"))
_STYLE_INDEX_PATTERN = re.compile(r""" s=["'](\d+)""")
_INTEGER_VALUE_PATTERN = re.compile(r"v>(\d+)<")


@dataclass
class SheetVisibility:
    """The content that a sheet hides or strikes out. Row and column indexes are 0-based."""

    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    # Maps the row and column of each cell with struck text to the text that remains.
    unstruck_texts: defaultdict[int, dict[int, str]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    has_conditional_strikethrough: bool = False


def read_sheet_visibility(member: IO[bytes], styles: WorkbookStyles) -> SheetVisibility:
    """Return the hidden rows, hidden columns and struck cells of the sheet XML in `member`.

    `styles` resolves the sheet's style and string indexes.
    """
    return _SheetScanner(styles).scan_member(member)


class _SheetScanner:
    """Sheet XML scanner that, for speed, skips irrelevant rows with a byte-level prefilter."""

    def __init__(self, styles: WorkbookStyles) -> None:
        self._styles = styles
        self._struck_string_indexes = {
            index for index, text in styles.rich_strings.items() if text.has_struck_run
        }
        self._visibility = SheetVisibility()
        self._row_index = -1
        self._row_tag = b"row"
        self._struck_columns: set[int] = set()
        self._explicitly_struck_columns: set[int] = set()
        self._texts_under_column_style: list[tuple[int, int, str]] = []

    def scan_member(self, member: IO[bytes]) -> SheetVisibility:
        """Return the hidden rows, hidden columns and struck cells of the sheet XML in `member`."""
        parser = etree.XMLPullParser(
            tag=("{*}col", "{*}row", "{*}cfRule"), resolve_entities=False, huge_tree=True
        )
        for fragment in self._iter_candidate_fragments(member):
            parser.feed(fragment)
            for _, element in parser.read_events():
                self._read_element(element)
        for row, column, text in self._texts_under_column_style:
            if column not in self._explicitly_struck_columns:
                self._visibility.unstruck_texts[row][column] = text
        return self._visibility

    def _iter_candidate_fragments(self, member: IO[bytes]) -> Iterator[bytes]:
        """Yield the XML in `member` in fragments, skipping rows that cannot be hidden or struck."""
        block = member.read(MEGABYTE)
        if match := _SHEET_DATA_PATTERN.search(block):
            self._row_tag = match[1] + b"row"
        end_tag = b"</%b>" % self._row_tag
        while block:
            # The first and last fragment of a block are incomplete, so they are always parsed.
            head, separator, remainder = block.partition(end_tag)
            yield head + separator
            body, separator, tail = remainder.rpartition(end_tag)
            if separator and self._is_candidate(body):
                yield from (row + end_tag for row in body.split(end_tag) if self._is_candidate(row))
            yield tail
            block = member.read(MEGABYTE)

    def _is_candidate(self, xml: bytes) -> bool:
        style_indexes, string_indexes = (
            self._styles.struck_style_indexes,
            self._struck_string_indexes,
        )
        return bool(
            self._struck_columns
            or "0" in style_indexes
            or b"strike" in xml
            or any(pattern.search(xml) for pattern in _HIDDEN_ROW_PATTERNS)
            # A row without a number is located by counting its predecessors.
            or xml.count(b"<%b" % self._row_tag) != xml.count(b'<%b r="' % self._row_tag)
            or _contains_index(xml, _STYLE_INDEX_PATTERN, style_indexes)
            or _contains_index(xml, _INTEGER_VALUE_PATTERN, string_indexes)
        )

    def _read_element(self, element: etree._Element) -> None:
        match element.tag.rpartition("}")[2]:  # type: ignore[union-attr, arg-type]
            case "col" if "min" in element.attrib:
                self._read_column_range(element)
            case "row" if not element.text or element.text.isspace():  # not a drawing anchor
                self._read_row(element)
            case "cfRule" if element.get("dxfId") in self._styles.struck_conditional_style_indexes:
                self._visibility.has_conditional_strikethrough = True
        element.clear()

    def _read_column_range(self, element: etree._Element) -> None:
        first_column_number = max(int(element.attrib["min"]), 1)
        last_column_number = min(int(element.get("max", first_column_number)), _MAX_COLUMN_COUNT)
        columns = range(first_column_number - 1, last_column_number)
        width = float(element.get("width", "inf"))
        if is_on(element.get("hidden")) or width < _MIN_COLUMN_WIDTH_CHARACTERS:
            self._visibility.hidden_columns.update(columns)
        elif element.get("style") in self._styles.struck_style_indexes:
            self._struck_columns.update(columns)

    def _read_row(self, row: etree._Element) -> None:
        """Record whether `row` is hidden, and the unstruck text of its struck cells.

        Excel copies a row or column style to each cell, and omits `s` from a cell that was reset to
        the default style. Libraries such as openpyxl do not copy it. So a cell without `s` inherits
        only from a row or column in which no cell has a struck style of its own.
        """
        self._row_index = int(row.get("r", self._row_index + 2)) - 1
        if is_on(row.get("hidden")) or float(row.get("ht", "inf")) < _MIN_ROW_HEIGHT_POINTS:
            self._visibility.hidden_rows.add(self._row_index)
        struck_style_indexes = self._styles.struck_style_indexes
        if not (
            struck_style_indexes or self._struck_string_indexes or row.find("*/{*}is") is not None
        ):
            return
        cells = list(row.iterchildren("{*}c"))
        is_row_struck = row.get("s") in struck_style_indexes and not any(
            cell.get("s") in struck_style_indexes for cell in cells
        )
        column = -1
        for cell in cells:
            letters = cell.get("r", "").rstrip("0123456789")
            column = _to_column_index(letters) if letters else column + 1
            style_index = cell.get("s")
            if style_index in struck_style_indexes:
                self._explicitly_struck_columns.add(column)
            is_struck = (style_index or "0") in struck_style_indexes or (
                is_row_struck and not style_index
            )
            if (text := self._get_unstruck_text(cell, is_struck)) is not None:
                self._visibility.unstruck_texts[self._row_index][column] = text
            if not style_index and column in self._struck_columns:
                text = self._get_unstruck_text(cell, is_struck=True) or ""
                self._texts_under_column_style.append((self._row_index, column, text))

    def _get_unstruck_text(self, cell: etree._Element, is_struck: bool) -> str | None:
        """Return the text of `cell` that is not struck, or None if nothing is struck."""
        rich_text, cell_type = None, cell.get("t")
        if cell_type == "s" and self._styles.rich_strings:
            rich_text = self._styles.rich_strings.get(cell.findtext("{*}v", "").strip())
        elif cell_type == "inlineStr" and (inline_string := cell.find("{*}is")) is not None:
            rich_text = parse_rich_text(inline_string)
        if is_struck:
            return rich_text.in_struck_cell if rich_text else ""
        return rich_text.in_plain_cell if rich_text and rich_text.has_struck_run else None


@lru_cache(maxsize=_MAX_COLUMN_COUNT)
def _to_column_index(letters: str) -> int:
    return int(xl_cell_to_rowcol(f"{letters.upper()}1")[1])


def _contains_index(
    xml: bytes, pattern: re.Pattern[str], indexes: frozenset[str] | set[str]
) -> bool:
    return bool(indexes) and not indexes.isdisjoint(pattern.findall(xml.decode("latin-1")))
