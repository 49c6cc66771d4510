from importlib.util import find_spec

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.platypus import PageBreak, Spacer

from s4lens.documents.pdf import parser
from s4lens.errors import InputError, ModelError
from tests.core.documents.helpers import format_blocks, get_section_titles, read_document
from tests.core.documents.pdf_builder import (
    GRID_STYLE,
    build_pdf,
    draw_pdf,
    make_paragraph,
    make_table,
    make_text_drawer,
)

LONG_PARAGRAPH = (
    " ".join(f"the report ZREPORT_{n} reads the old table and" for n in range(150)) + " ends."
)
FULL_LINE_PREFIX = "A line that is long enough to reach the right margin of the page has the name "


@pytest.fixture(scope="module", params=[True, False], ids=["bookmarks", "no bookmarks"])
def handbook(request):
    flowables = [
        make_paragraph("<font size=24>Handbook</font>", "Title"),
        make_paragraph("Contents", "Heading2"),
    ]
    flowables += [make_paragraph(f"{n} Topic {'.' * 60} {n + 1}") for n in (1, 2, 3)]
    flowables += [
        PageBreak(),
        make_paragraph("1 Prices", "Heading1"),
        make_paragraph("<b>Symptom</b>"),
    ]
    flowables += [make_paragraph(LONG_PARAGRAPH), make_paragraph("<b>Solution</b>")]
    flowables += [
        make_paragraph(text, bulletText="•") for text in ("Call <b>Z_NEW</b> instead", "Test it")
    ]
    rows = [[f"ZTABLE_{n}", "removed with no successor at all"] for n in range(40)]
    flowables += [make_paragraph("2 Stock", "Heading1")]
    flowables += [make_table([["Object", "Status"], *rows], [100, 100], repeatRows=1)]
    return read_document(
        "a.pdf", build_pdf(flowables, has_header_and_footer=True, has_bookmarks=request.param)
    )


def test_structure_is_parsed_without_headers_footers_or_toc(handbook):
    assert (handbook.title, get_section_titles(handbook)) == ("Handbook", ["1 Prices", "2 Stock"])
    assert format_blocks(handbook) == [
        *("h Handbook", "h Symptom", f"p {LONG_PARAGRAPH}", "h Solution"),
        *("l Call Z_NEW instead", "l Test it", "h 2 Stock", "t Object | Status"),
        *(f"r ZTABLE_{n} | removed with no successor at all" for n in range(40)),
    ]


def test_paragraph_across_page_break_records_both_pages(handbook):
    section = handbook.sections[0]
    *_, (_, first_page), (page_break_offset, second_page) = section.page_starts

    assert (first_page, second_page) == (2, 3)
    assert (
        section.text.index("ZREPORT_50 ") < page_break_offset < section.text.index("ZREPORT_149 ")
    )


def test_heading_with_mismatched_bookmark_starts_section():
    flowables = []
    for title in ("1 Prices", "2 Stock", "3 <i>Credit</i>"):  # the bookmark keeps the tags
        flowables += [
            make_paragraph(title, "Heading1"),
            make_paragraph("Some text about this topic."),
        ]

    assert get_section_titles(read_document("a.pdf", build_pdf(flowables, has_bookmarks=True))) == [
        "1 Prices",
        "2 Stock",
        "3 Credit",
    ]


def test_narrow_cell_joins_split_identifier_but_not_separate_identifiers():
    rows = [["Object", "Use"], ["Z_CALCULATE_THE_CUSTOMER_PRICE", "ZFIRST_ONE ZSECOND_ONE"]]

    assert format_blocks(read_document("a.pdf", build_pdf([make_table(rows, [95, 105])])))[
        1
    ] == "r " + " | ".join(rows[1])


def test_row_split_by_page_break_is_merged():
    rows = [["Object", "Remark"], ["ZA", f"Here {LONG_PARAGRAPH[:600]}"], ["ZB", "Kept"]]

    document = read_document(
        "a.pdf",
        build_pdf(
            [Spacer(1, 600), make_table(rows, [99, 200], splitInRow=1)], has_header_and_footer=True
        ),
    )

    assert format_blocks(document) == [
        "t Object | Remark",
        f"r ZA | Here {LONG_PARAGRAPH[:600].strip()}",
        "r ZB | Kept",
    ]


@pytest.mark.parametrize(
    "style",
    [
        GRID_STYLE,
        [("INNERGRID", (0, 0), (-1, -1), 0.5, "black")],
        [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
    ],
    ids=["grid", "no frame", "rows only"],
)
def test_table_is_detected_for_each_border_style(style):
    rows = [["Object", "Status"], ["ZA", "removed, and its data has moved on"], ["ZB", "kept"]]

    document = read_document(
        "a.pdf", build_pdf([make_paragraph("Before."), make_table(rows, [99, 120], style)])
    )

    assert format_blocks(document) == [
        *("p Before.", "t Object | Status"),
        *("r ZA | removed, and its data has moved on", "r ZB | kept"),
    ]


def test_borderless_table_assigns_wrapped_and_empty_cells_to_columns():
    rows = [["<b>Object</b>", "<b>Status</b>", "<b>Use</b>"], ["ZA", "", "ZB"]]
    rows += [["ZC", "removed, and its data has moved on", "ZD"]]

    document = read_document(
        "a.pdf", build_pdf([make_table(rows, [99, 120, 99], []), make_paragraph("After.")])
    )

    assert format_blocks(document) == [
        *("t Object | Status | Use", "r ZA |  | ZB"),
        *("r ZC | removed, and its data has moved on | ZD", "p After."),
    ]


def test_vertically_merged_cell_is_repeated_in_each_row():
    rows = [["Status", "Object"], ["removed", "ZA"], ["", "ZB"]]

    document = read_document(
        "a.pdf", build_pdf([make_table(rows, [99, 99], [*GRID_STYLE, ("SPAN", (0, 1), (0, 2))])])
    )

    assert format_blocks(document)[1:] == ["r removed | ZA", "r removed | ZB"]


@pytest.mark.parametrize(
    ("line_end", "next_line_start", "expected_text"),
    [
        ("Z_OLD_", "PRICE", "Z_OLD_PRICE"),
        ("ZHEAD-", "STATUS", "ZHEAD-STATUS"),
        ("/ACME/", "TABLE", "/ACME/TABLE"),
        ("/", "ACME/TABLE", "/ACME/TABLE"),
        ("S/", "4HANA", "S/4HANA"),
        ("ZFIRST", "ZSECOND", "ZFIRST ZSECOND"),
        ("pre-", "and post-run", "pre- and post-run"),
        ("ZA", "- or not", "ZA - or not"),
    ],
)
def test_line_break_is_removed_only_inside_identifier(line_end, next_line_start, expected_text):
    assert format_blocks(
        read_document(
            "a.pdf", draw_pdf(make_text_drawer(FULL_LINE_PREFIX + line_end, next_line_start))
        )
    ) == [f"p {FULL_LINE_PREFIX}{expected_text}"]


def test_hyphenated_word_is_joined_if_document_uses_hyphenation():
    document = read_document(
        "a.pdf",
        draw_pdf(make_text_drawer(FULL_LINE_PREFIX + "conver-", "sion, as a conversion should.")),
    )

    assert format_blocks(document) == [f"p {FULL_LINE_PREFIX}conversion, as a conversion should."]


def test_text_columns_are_read_sequentially():
    def draw_page(canvas):
        make_text_drawer(
            "The left column holds the start of a long", "sentence that goes on and on until the"
        )(canvas)
        make_text_drawer("right column brings it to its end.", x=320)(canvas)

    (block,) = format_blocks(read_document("a.pdf", draw_pdf(draw_page)))

    assert block.endswith("on until the right column brings it to its end.")


def test_rotated_page_is_parsed_without_watermark():
    def draw_page(canvas):
        canvas.rotate(90)
        make_text_drawer(FULL_LINE_PREFIX + "Z_OLD", "in it.", y=-200)(canvas)
        canvas.rotate(-45)
        canvas.drawString(400, 100, "DRAFT")

    assert format_blocks(read_document("a.pdf", draw_pdf(draw_page))) == [
        f"p {FULL_LINE_PREFIX}Z_OLD in it."
    ]


def test_single_line_with_wide_gap_is_not_table():
    def draw_page(canvas):
        make_text_drawer("It ends.")(canvas)
        make_text_drawer("Go on.", x=160)(canvas)

    document = read_document("a.pdf", draw_pdf(draw_page))

    assert format_blocks(document) == ["p It ends. Go on."]


def test_monospaced_code_preserves_line_breaks():
    def draw_page(canvas):
        canvas.drawString(72, 730, "Before:")
        canvas.setFont("Courier", 10)
        make_text_drawer(
            "* the long comment that comes before the statement", "select * from za", "  into t."
        )(canvas)

    assert format_blocks(read_document("a.pdf", draw_pdf(draw_page)))[1:] == [
        *("c * the long comment that comes before the statement", "c select * from za", "c into t.")
    ]


def test_similar_first_lines_are_not_removed_as_page_headers():
    def make_page_drawer(release_number):
        return make_text_drawer(
            f"ZTABLE is obsolete since release {release_number}.", "Do not", "use it", "now", y=780
        )

    assert "release 2." in " ".join(
        format_blocks(read_document("a.pdf", draw_pdf(*map(make_page_drawer, range(4)))))
    )


def draw_scanned_page(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)


def draw_stamped_scanned_page(canvas):
    draw_scanned_page(canvas)
    canvas.drawString(72, 20, "Scanned in the mail room")


@pytest.mark.parametrize("draw_page", [draw_scanned_page, draw_stamped_scanned_page])
def test_scanned_pdf_is_rejected(draw_page):
    with pytest.raises(InputError, match="scanned"):
        read_document("a.pdf", draw_pdf(draw_page, draw_page))


def test_partially_scanned_pdf_reports_skipped_pages():
    error_messages = []

    document = read_document(
        "a.pdf",
        draw_pdf(make_text_drawer("One."), draw_scanned_page, make_text_drawer("Two.")),
        on_bad_record=error_messages.append,
    )

    assert format_blocks(document) == ["p One.", "p Two."]
    assert error_messages[0].startswith("Scanned pages were skipped: 2.")


def test_encrypted_pdf_is_rejected():
    with pytest.raises(InputError, match="encrypted"):
        read_document("a.pdf", build_pdf([make_paragraph("Text.")], encrypt="password"))


def test_pdf_over_page_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(parser, "MAX_PAGES", 1)

    with pytest.raises(InputError, match="limit of 1 pages"):
        read_document("a.pdf", draw_pdf(make_text_drawer("One."), make_text_drawer("Two.")))


@pytest.mark.skipif(bool(find_spec("docling_ibm_models")), reason="The extra is installed.")
def test_pdf_layout_error_names_missing_extra():
    with pytest.raises(ModelError, match=r"\.\[layout\]"):
        read_document("a.pdf", draw_pdf(make_text_drawer("One.")), pdf_layout=True)
