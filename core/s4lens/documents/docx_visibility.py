"""Removal of struck, hidden and deleted text from a DOCX file, before Docling reads it."""

from collections.abc import Iterator
from functools import cache

from lxml import etree

from s4lens.documents.office_xml import is_on
from s4lens.documents.struck_text import STRUCK_PLACEHOLDER

Element = etree._Element
_Properties = dict[str, bool]  # keyed by the tags in `_OMITTING_TAGS`

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_TOGGLE_TAGS = (f"{_W}strike", f"{_W}vanish")
_OMITTING_TAGS = (*_TOGGLE_TAGS, f"{_W}dstrike")
# Docling needs the delimiters of a field even if its text is removed.
_STRUCTURAL_RUN_TAGS = (f"{_W}fldChar", f"{_W}instrText")
# Maps a region of a table style to its bit in the `w:val` mask of `w:tblLook`.
_TABLE_REGION_BITS = {"firstRow": 0x20, "lastRow": 0x40, "firstColumn": 0x80, "lastColumn": 0x100}


def remove_hidden_docx_text(body: Element, styles: Element) -> None:
    """Remove the text of `body` that is deleted, or struck or hidden directly or by `styles`.

    Struck text is replaced by `STRUCK_PLACEHOLDER`.
    """
    for row in list(body.iter(f"{_W}tr")):
        if row.find(f"{_W}trPr/{_W}del") is not None or _has_flag(row, f"{_W}trPr/{_W}hidden"):
            _remove_row(row)
    for container in list(body.iter(f"{_W}del", f"{_W}moveFrom")):
        _clear_runs(container)
    for marker in list(body.iter(f"{_W}cellDel")):
        _clear_runs(next(marker.iterancestors(f"{_W}tc"), marker))
    for drawing_properties in list(body.iter("{*}docPr")):
        if is_on(drawing_properties.get("hidden")):
            _clear_runs(next(drawing_properties.iterancestors(f"{_W}r"), drawing_properties))
    resolver = _StyleResolver(styles)
    for run in list(body.iter(f"{_W}r")):
        properties = resolver.resolve_run_properties(run)
        if any(properties.values()):
            has_text = run.find(f"{_W}t") is not None
            _clear_runs(run)
            if has_text and not properties.get(f"{_W}vanish"):
                etree.SubElement(run, f"{_W}t").text = STRUCK_PLACEHOLDER


def _has_flag(element: Element, path: str) -> bool:
    return any(is_on(flag.get(f"{_W}val", "1")) for flag in element.iterfind(path))


def _get_value(element: Element | None, path: str) -> str | None:
    child = None if element is None else element.find(path)
    return None if child is None else child.get(f"{_W}val")


def _remove_row(row: Element) -> None:
    """Remove `row`, or only its text if a vertically merged cell depends on the row."""
    parent = row.getparent()
    if parent is not None and row.find(f"{_W}tc/{_W}tcPr/{_W}vMerge") is None:
        parent.remove(row)
    else:
        _clear_runs(row)


def _clear_runs(element: Element) -> None:
    for run in list(element.iter(f"{_W}r")):
        run[:] = [child for child in run if child.tag in _STRUCTURAL_RUN_TAGS]


def _read_properties(parent: Element | None) -> _Properties:
    """Return the properties of `_OMITTING_TAGS` that the `w:rPr` child of `parent` sets."""
    if parent is None:
        return {}
    return {
        str(flag.tag): is_on(flag.get(f"{_W}val", "1"))
        for run_properties in parent.iterchildren(f"{_W}rPr")
        for flag in run_properties.iterchildren(*_OMITTING_TAGS)
    }


def _iter_table_regions(table: Element, cell: Element) -> Iterator[str]:
    """Yield the `w:tblStylePr` types that apply to `cell`, in ascending precedence."""
    yield "wholeTable"
    table_look, row = table.find(f"{_W}tblPr/{_W}tblLook"), cell.getparent()
    if table_look is None or row is None:
        return
    mask = int(table_look.get(f"{_W}val", "0"), 16)
    for region, element, is_first in (
        ("firstColumn", cell, True),
        ("lastColumn", cell, False),
        ("firstRow", row, True),
        ("lastRow", row, False),
    ):
        is_enabled = is_on(table_look.get(_W + region)) or mask & _TABLE_REGION_BITS[region]
        siblings = element.itersiblings(str(element.tag), preceding=is_first)
        if is_enabled and next(siblings, None) is None:
            yield region.replace("Column", "Col")


class _StyleResolver:
    def __init__(self, styles: Element) -> None:
        style_elements = styles.findall(f"{_W}style")
        self._styles_by_id = {style.get(f"{_W}styleId"): style for style in style_elements}
        self._default_styles = {
            style.get(f"{_W}type"): style
            for style in style_elements
            if is_on(style.get(f"{_W}default"))
        }
        self._defaults = _read_properties(styles.find(f"{_W}docDefaults/{_W}rPrDefault"))
        self._has_omitting_style = next(styles.iter(*_OMITTING_TAGS), None) is not None
        self._get_style_properties = cache(self._resolve_style_properties)

    def resolve_run_properties(self, run: Element) -> _Properties:
        """Return the effective strike and vanish flags of `run`.

        Direct formatting overrides styles.
        """
        inherited_properties = (
            self._resolve_inherited_properties(run) if self._has_omitting_style else {}
        )
        return inherited_properties | _read_properties(run)

    def _resolve_inherited_properties(self, run: Element) -> _Properties:
        """Return the properties that `run` inherits from the document defaults and its styles.

        Each of the table, paragraph and character styles inverts a toggle property that it enables
        (ECMA-376 part 1, section 17.7.3).
        """
        paragraph, cell, table = (
            next(run.iterancestors(_W + name), None) for name in ("p", "tc", "tbl")
        )
        style_properties = [
            self._get_style_properties("paragraph", _get_value(paragraph, f"{_W}pPr/{_W}pStyle")),
            self._get_style_properties("character", _get_value(run, f"{_W}rPr/{_W}rStyle")),
        ]
        if table is not None and cell is not None:
            style_id = _get_value(table, f"{_W}tblPr/{_W}tblStyle")
            regions = tuple(_iter_table_regions(table, cell))
            style_properties.insert(0, self._get_style_properties("table", style_id, regions))
        properties: _Properties = {}
        for properties_of_style in style_properties:
            for tag, value in properties_of_style.items():
                properties[tag] = value ^ (tag in _TOGGLE_TAGS and properties.get(tag, False))
        return self._defaults | properties

    def _resolve_style_properties(
        self, style_type: str, style_id: str | None, table_regions: tuple[str, ...] = ()
    ) -> _Properties:
        """Return the properties of style `style_id`, including its base styles and `table_regions`.

        If there is no such style, use the default style of `style_type`.
        """
        style = self._styles_by_id.get(style_id or "", self._default_styles.get(style_type))
        properties: _Properties = {}
        visited_styles = set()
        while style is not None and style not in visited_styles:
            visited_styles.add(style)
            own_properties = _read_properties(style)
            for region in table_regions:
                own_properties |= _read_properties(
                    style.find(f"{_W}tblStylePr[@{_W}type='{region}']")
                )
            properties = own_properties | properties
            style = self._styles_by_id.get(_get_value(style, f"{_W}basedOn") or "")
        return properties
