"""Detection of struck and invisible text on a PDF page."""

import ctypes
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from s4lens.documents.pdf.page_elements import BoundingBox, PdfWord

# The height of a strikethrough above the baseline, and its tolerance, relative to the font size.
# An underline is below the baseline, and a table rule is outside the letters.
_STRIKE_HEIGHT_RATIO = 0.32
_STRIKE_TOLERANCE_RATIO = 0.19
_MAX_LINE_RISE_POINTS = 4
_OPAQUE_ALPHA = 255


class PageMarks:
    """The lines, annotations, shapes and images of a page that affect the visibility of text."""

    def __init__(self, annotation_boxes: list[BoundingBox]) -> None:
        self.image_boxes: list[BoundingBox] = []
        self._annotation_boxes = annotation_boxes
        self._shapes: list[tuple[BoundingBox, Any]] = []  # in painting order
        # Each line has its y coordinate, its box, and the number of shapes painted before it.
        self._lines: list[tuple[float, BoundingBox, int]] = []
        self._is_sorted = True

    def add_line(self, box: BoundingBox) -> None:
        """Record the horizontal line `box`."""
        self._lines.append(((box[1] + box[3]) / 2, box, len(self._shapes)))
        self._is_sorted = False

    def add_shape(self, box: BoundingBox, path: Any) -> None:
        """Record the PDFium object `path`, whose bounds `box` may cover earlier lines."""
        self._shapes.append((box, path))

    def is_on_image(self, word: PdfWord) -> bool:
        """Return whether the center of `word` is inside an image."""
        return any(_contains_word_center(box, word) for box in self.image_boxes)

    def find_overlapping_marks(self, word: PdfWord) -> list[BoundingBox]:
        """Return the boxes of the annotations and uncovered lines that overlap `word`."""
        if not self._is_sorted:
            self._lines.sort()
            self._is_sorted = True
        start = bisect_left(self._lines, (word.top,))
        end = bisect_left(self._lines, (word.bottom,), start)
        if start == end and not self._annotation_boxes:
            return []
        return [box for box in self._annotation_boxes if _overlaps_word(box, word)] + [
            box
            for _, box, shape_count in self._lines[start:end]
            if _overlaps_word(box, word) and not self._has_background(word, shape_count)
        ]

    def _has_background(self, word: PdfWord, start_index: int) -> bool:
        """Return whether an opaque shape at `start_index` or later contains the center of `word`.

        Such a shape covers the lines that were painted before it.
        """
        return any(
            _contains_word_center(box, word) and _is_opaque_path(path)
            for box, path in self._shapes[start_index:]
        )


def _overlaps_word(box: BoundingBox, word: PdfWord) -> bool:
    left, top, right, bottom = box
    return left < word.right and right > word.left and top <= word.bottom and bottom >= word.top


def _contains_word_center(box: BoundingBox, word: PdfWord) -> bool:
    left, top, right, bottom = box
    return left <= (word.left + word.right) / 2 <= right and top <= word.center_y <= bottom


def _get_fill_alpha(page_object: Any) -> int:
    color, alpha = ctypes.c_uint(), ctypes.c_uint(_OPAQUE_ALPHA)
    raw.FPDFPageObj_GetFillColor(page_object, color, color, color, alpha)
    return alpha.value


def _is_opaque_path(path: Any) -> bool:
    fill_mode, stroke_flag = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill_mode, stroke_flag)
    return bool(fill_mode.value) and _get_fill_alpha(path) == _OPAQUE_ALPHA


def is_invisible_text(text_object: Any) -> bool:
    """Return whether the PDFium object `text_object` is unpainted or fully transparent."""
    render_mode = raw.FPDFTextObj_GetTextRenderMode(text_object)
    if render_mode == raw.FPDF_TEXTRENDERMODE_FILL:
        return not _get_fill_alpha(text_object)
    return bool(render_mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def is_strike_height(box: BoundingBox, baseline: float, font_size: float) -> bool:
    """Return whether `box` is at strikethrough height for text of `font_size` on `baseline`."""
    _, top, _, bottom = box
    distance = abs(baseline - font_size * _STRIKE_HEIGHT_RATIO - (top + bottom) / 2)
    return distance <= max((bottom - top) / 2, font_size * _STRIKE_TOLERANCE_RATIO)


def iter_strike_annotation_boxes(page: pdfium.PdfPage) -> Iterator[BoundingBox]:
    """Yield the boxes of the visible StrikeOut and horizontal Line annotations of `page`.

    Each is (left, bottom, right, top) in page coordinates.
    """
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        try:
            if not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                yield from _iter_annotation_boxes(annotation)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _iter_annotation_boxes(annotation: raw.FPDF_ANNOTATION) -> Iterator[BoundingBox]:
    subtype = raw.FPDFAnnot_GetSubtype(annotation)
    if subtype == raw.FPDF_ANNOT_LINE:
        start, end = raw.FS_POINTF(), raw.FS_POINTF()
        if (
            raw.FPDFAnnot_GetLine(annotation, start, end)
            and abs(start.y - end.y) < _MAX_LINE_RISE_POINTS
        ):
            yield _compute_bounds((start.x, end.x), (start.y, end.y))
    elif subtype == raw.FPDF_ANNOT_STRIKEOUT:
        quad_count = raw.FPDFAnnot_CountAttachmentPoints(annotation)
        quad, rectangle = raw.FS_QUADPOINTSF(), raw.FS_RECTF()
        for index in range(quad_count):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            yield _compute_bounds(xs, ys)
        if not quad_count and raw.FPDFAnnot_GetRect(annotation, rectangle):
            yield _compute_bounds(
                (rectangle.left, rectangle.right), (rectangle.bottom, rectangle.top)
            )


def _compute_bounds(xs: tuple[float, ...], ys: tuple[float, ...]) -> BoundingBox:
    return min(xs), min(ys), max(xs), max(ys)
