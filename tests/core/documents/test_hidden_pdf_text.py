import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName
from reportlab.pdfbase.pdfmetrics import stringWidth

from tests.core.documents.helpers import format_blocks, read_document
from tests.core.documents.pdf_builder import build_pdf, draw_pdf, make_paragraph, make_table

SENTENCE = "Call Z_OLD_PRICE Z_NEW instead."
WORD_LEFT, WORD_RIGHT = (
    72 + stringWidth(text, "Helvetica", 12) for text in ("Call ", "Call Z_OLD_PRICE")
)
BASELINE = 400


def read_blocks(data):
    return format_blocks(read_document("a.pdf", data))


def read_marked_sentence(draw_mark):
    def draw_page(canvas):
        draw_mark(canvas)
        canvas.drawString(72, BASELINE, SENTENCE)

    return read_blocks(draw_pdf(draw_page))


def add_annotation(canvas, subtype, **arrays):
    entries = {"Rect": [WORD_LEFT, BASELINE - 3, WORD_RIGHT, BASELINE + 11]} | arrays
    annotation = {name: PDFArray(values) for name, values in entries.items()}
    canvas._addAnnotation(PDFDictionary(annotation | {"Subtype": PDFName(subtype)}))


def draw_covered_line(canvas):
    canvas.line(0, BASELINE + 4, 500, BASELINE + 4)
    canvas.setFillGray(1)
    canvas.rect(70, BASELINE - 5, 300, 20, stroke=0, fill=1)
    canvas.setFillGray(0)


@pytest.mark.parametrize(
    "draw_mark",
    [
        lambda canvas: canvas.line(WORD_LEFT, BASELINE + 3, WORD_RIGHT, BASELINE + 3),
        lambda canvas: canvas.rect(
            WORD_LEFT, BASELINE + 4, WORD_RIGHT - WORD_LEFT, 0.6, stroke=0, fill=1
        ),
        lambda canvas: canvas.lines(
            [(WORD_LEFT, y, WORD_RIGHT, y) for y in (BASELINE + 2, BASELINE + 5)]
        ),
        lambda canvas: add_annotation(canvas, "StrikeOut"),
        lambda canvas: add_annotation(
            canvas,
            "StrikeOut",
            Rect=[0, 0, 600, 800],
            QuadPoints=[WORD_LEFT, 411, WORD_RIGHT, 411, WORD_LEFT, 397, WORD_RIGHT, 397],
        ),
        lambda canvas: add_annotation(canvas, "Line", L=[WORD_LEFT, 404, WORD_RIGHT, 403]),
    ],
    ids=["line", "rectangle", "double line", "annotation", "quad points", "line annotation"],
)
def test_struck_word_is_omitted(draw_mark):
    assert read_marked_sentence(draw_mark) == ["p Call Z_NEW instead."]


@pytest.mark.parametrize(
    "draw_mark",
    [
        lambda canvas: canvas.line(WORD_LEFT, BASELINE - 1, WORD_RIGHT, BASELINE - 1),
        lambda canvas: canvas.line(WORD_LEFT, BASELINE, WORD_RIGHT, BASELINE),
        lambda canvas: canvas.rect(70, BASELINE - 2, 300, 11),
        lambda canvas: add_annotation(canvas, "Highlight"),
        lambda canvas: add_annotation(canvas, "Underline"),
        draw_covered_line,
    ],
)
def test_underlines_borders_and_covered_lines_strike_nothing(draw_mark):
    assert read_marked_sentence(draw_mark) == [f"p {SENTENCE}"]


def test_struck_text_keeps_paragraphs_and_table_rows_intact():
    rows = [
        ["Object", "Status"],
        ["<strike>Z_ONE</strike>", "<strike>removed</strike>"],
        ["Z_<strike>OLD</strike>TWO", "<strike>removed</strike> <u>keep</u>"],
    ]
    paragraph = make_paragraph(f"Call <strike>{'Z_OLD_PRICE or ' * 20}</strike>Z_NEW instead.")

    assert read_blocks(build_pdf([paragraph, make_table(rows, [60, 90])])) == [
        "p Call Z_NEW instead.",
        *("t Object | Status", "r Z_TWO | keep"),
    ]


def test_struck_text_on_a_rotated_page_is_omitted():
    def draw_page(canvas):
        canvas.translate(600, 0)
        canvas.rotate(90)
        canvas.drawString(72, BASELINE, SENTENCE)
        canvas.line(WORD_LEFT, BASELINE + 3, WORD_RIGHT, BASELINE + 3)

    assert read_blocks(draw_pdf(draw_page)) == ["p Call Z_NEW instead."]


def test_invisible_text_is_omitted_unless_it_is_on_an_image():
    def draw_page(canvas):
        canvas.drawString(72, 700, "Visible text.")
        canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 60, 480, 300, 60)
        canvas.saveState()
        canvas.setFillAlpha(0)
        canvas.drawString(72, 650, "Transparent text.")
        canvas.restoreState()
        canvas.drawString(72, 600, "Unpainted text.", mode=3)
        canvas.drawString(72, 500, "Recognized text.", mode=3)

    assert read_blocks(draw_pdf(draw_page)) == ["p Visible text.", "p Recognized text."]


def test_struck_heading_still_ends_the_previous_section():
    flowables = [
        *(make_paragraph("Z_ONE", "Heading2"), make_paragraph("It calculates prices.")),
        *(make_paragraph("<strike>Z_TWO</strike>", "Heading2"), make_paragraph("It is obsolete.")),
    ]

    assert read_blocks(build_pdf(flowables))[2:] == ["h […]", "p It is obsolete."]
