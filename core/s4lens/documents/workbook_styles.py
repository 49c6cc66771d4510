"""Strikethrough in the cell styles and rich text of an XLSX file, which calamine does not read."""

import re
import zipfile
from typing import NamedTuple

from lxml import etree

from s4lens.documents.office_xml import is_on, parse_member

_ESCAPED_CHARACTER_PATTERN = re.compile(r"_x([0-9A-Fa-f]{4})_")
_BLANK_NUMBER_FORMAT = ";;;"  # displays neither numbers nor text


class RichText(NamedTuple):
    """The unstruck text of a rich string, for a cell with a plain font and one with a struck font.

    The two differ because a run without properties inherits the font of the cell.
    """

    in_plain_cell: str
    in_struck_cell: str
    has_struck_run: bool


class WorkbookStyles(NamedTuple):
    """The formatting that the sheets of a workbook share, keyed by index in decimal digits."""

    struck_style_indexes: frozenset[str]
    struck_conditional_style_indexes: frozenset[str]
    rich_strings: dict[str, RichText]


def read_workbook_styles(
    archive: zipfile.ZipFile, rich_strings: dict[str, RichText]
) -> WorkbookStyles:
    """Return the struck style indexes of the workbook `archive`, together with `rich_strings`.

    A style whose number format displays nothing also counts as struck.
    """
    if (root := parse_member(archive, "xl/styles.xml")) is None:
        return WorkbookStyles(frozenset(), frozenset(), rich_strings)
    struck_font_indexes = {
        str(index)
        for index, font in enumerate(root.iterfind("{*}fonts//{*}font"))
        if _is_struck_font(font)
    }
    blank_format_ids = {
        number_format.get("numFmtId")
        for number_format in root.iterfind("{*}numFmts/{*}numFmt")
        if number_format.get("formatCode") == _BLANK_NUMBER_FORMAT
    }
    style_indexes = frozenset(
        str(index)
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        if style.get("fontId", "0") in struck_font_indexes
        or style.get("numFmtId", "0") in blank_format_ids
    )
    conditional_style_indexes = frozenset(
        str(index)
        for index, style in enumerate(root.iterfind("{*}dxfs/{*}dxf"))
        if any(map(_is_struck_font, style.iterfind("{*}font")))
    )
    return WorkbookStyles(style_indexes, conditional_style_indexes, rich_strings)


def parse_rich_text(string: etree._Element) -> RichText | None:
    """Parse the shared or inline string element `string`. Return None if it has no runs."""
    if not (runs := list(string.iterchildren("{*}r"))):
        return None
    plain_cell_text, struck_cell_text, has_struck_run = string.findtext("{*}t", ""), "", False
    for run in runs:
        text = _ESCAPED_CHARACTER_PATTERN.sub(
            lambda match: chr(int(match[1], 16)), run.findtext("{*}t", "")
        )
        if (font := run.find("{*}rPr")) is None:
            plain_cell_text += text
        elif _is_struck_font(font):
            has_struck_run = True
        else:
            plain_cell_text += text
            struck_cell_text += text
    return RichText(plain_cell_text, struck_cell_text, has_struck_run)


def _is_struck_font(font: etree._Element) -> bool:
    return any(is_on(strike.get("val", "1")) for strike in font.iterchildren("{*}strike"))
