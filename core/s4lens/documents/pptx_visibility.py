"""Removal of struck text and hidden shapes from a PPTX slide, before Docling reads it."""

from collections.abc import Iterator

from lxml import etree
from pptx.slide import Slide

from s4lens.documents.struck_text import STRUCK_PLACEHOLDER

Element = etree._Element

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
_HIDDEN_SHAPES_XPATH = "p:cSld/p:spTree//*[*/p:cNvPr[@hidden = '1' or @hidden = 'true']]"
_PLACEHOLDER_PATH = f"{_P}nvSpPr/{_P}nvPr/{_P}ph"


def remove_hidden_slide_text(slide: Slide) -> None:
    """Remove the hidden shapes of `slide` and of its notes.

    Replace the text of struck runs with `STRUCK_PLACEHOLDER`.
    """
    for slide_or_notes in (slide, slide.notes_slide) if slide.has_notes_slide else (slide,):
        for shape in slide_or_notes.element.xpath(_HIDDEN_SHAPES_XPATH):
            shape.getparent().remove(shape)
        for paragraph in list(slide_or_notes.element.iter(f"{_A}p")):
            inherited_strike = next(_iter_inherited_strikes(paragraph, slide), "noStrike")
            for run in list(paragraph.iterchildren(f"{_A}r", f"{_A}fld")):
                strike = next(_iter_strikes(run, f"{_A}rPr"), inherited_strike)
                if strike != "noStrike":
                    for text_element in run.iterchildren(f"{_A}t"):
                        text_element.text = STRUCK_PLACEHOLDER


def _iter_strikes(element: Element, path: str) -> Iterator[str]:
    return (properties.attrib["strike"] for properties in element.iterfind(f"{path}[@strike]"))


def _iter_inherited_strikes(paragraph: Element, slide: Slide) -> Iterator[str]:
    """Yield the `strike` values of `paragraph`, its shape and the layout of `slide`, in order."""
    yield from _iter_strikes(paragraph, f"{_A}pPr/{_A}defRPr")
    if (shape := next(paragraph.iterancestors(f"{_P}sp"), None)) is None:
        return
    properties = paragraph.find(f"{_A}pPr")
    level = 1 if properties is None else int(properties.get("lvl", "0")) + 1
    path = f"{_P}txBody/{_A}lstStyle/{_A}lvl{level}pPr/{_A}defRPr"
    yield from _iter_strikes(shape, path)
    placeholder = shape.find(_PLACEHOLDER_PATH)
    if placeholder is not None and shape.getroottree().getroot() is slide.element:
        for layout_shape in slide.slide_layout.element.iter(f"{_P}sp"):
            for layout_placeholder in layout_shape.iterfind(_PLACEHOLDER_PATH):
                if layout_placeholder.get("idx", "0") == placeholder.get("idx", "0"):
                    yield from _iter_strikes(layout_shape, path)
