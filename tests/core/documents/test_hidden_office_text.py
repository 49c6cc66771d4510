import docx
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.oxml import parse_xml as parse_slide_xml
from pptx.oxml.ns import nsdecls as slide_nsdecls

from tests.core.documents.helpers import format_blocks, read_document, to_bytes

W_XMLNS = nsdecls("w")
FONT_FLAGS = ["strike", "double_strike", "hidden"]


def read_docx(word_document):
    return format_blocks(read_document("a.docx", to_bytes(word_document)))


def read_pptx(presentation):
    return format_blocks(read_document("a.pptx", to_bytes(presentation)))


def add_derived_style(word_document, style_type, flag):
    """Add and return a `word_document` style of `style_type` that inherits the font `flag`."""
    base_style, style = (
        word_document.styles.add_style(f"{name} {style_type.name}", style_type)
        for name in ("Base", "Derived")
    )
    setattr(base_style.font, flag, True)
    style.base_style = base_style
    return style


def fill_table(table, rows):
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    return table


def add_status_table(word_document):
    rows = [["Object", "Status"], ["ZA", "removed"], ["ZB", "keep"]]
    return fill_table(word_document.add_table(3, 2), rows)


@pytest.mark.parametrize("flag", FONT_FLAGS)
def test_docx_direct_formatting_omits_text_in_paragraphs_and_cells(flag):
    word_document = docx.Document()
    cell = add_status_table(word_document).cell(1, 1)
    for paragraph in (cell.paragraphs[0], word_document.add_paragraph("Call")):
        setattr(paragraph.add_run(" ZOLD").font, flag, True)
        setattr(paragraph.add_run(" ZNEW").font, flag, False)

    assert read_docx(word_document)[1:] == ["r ZA | removed ZNEW", "r ZB | keep", "p Call ZNEW"]


@pytest.mark.parametrize("flag", FONT_FLAGS)
def test_docx_inherited_styles_omit_text_unless_a_run_overrides_them(flag):
    word_document = docx.Document()
    character_style, paragraph_style, table_style = (
        add_derived_style(word_document, style_type, flag)
        for style_type in (WD_STYLE_TYPE.CHARACTER, WD_STYLE_TYPE.PARAGRAPH, WD_STYLE_TYPE.TABLE)
    )
    word_document.add_paragraph("First").add_run(" ZA", character_style)
    setattr(word_document.add_paragraph("ZB", paragraph_style).add_run("Second").font, flag, False)
    add_status_table(word_document).style = table_style

    assert read_docx(word_document) == ["p First", "p Second"]


def test_docx_derived_style_disables_strike_and_two_styles_toggle_it():
    word_document = docx.Document()
    character_style, paragraph_style = (
        add_derived_style(word_document, style_type, "strike")
        for style_type in (WD_STYLE_TYPE.CHARACTER, WD_STYLE_TYPE.PARAGRAPH)
    )
    paragraph_style.font.strike = False
    word_document.add_paragraph("Disabled", paragraph_style)
    word_document.add_paragraph("", paragraph_style.base_style).add_run("Toggled", character_style)

    assert read_docx(word_document) == ["p Disabled", "p Toggled"]


def test_docx_table_style_region_strikes_the_last_row():
    word_document = docx.Document()
    table = add_status_table(word_document)
    table.style = word_document.styles.add_style("Retracted", WD_STYLE_TYPE.TABLE)
    table.style.element.append(
        parse_xml(
            f'<w:tblStylePr {W_XMLNS} w:type="lastRow"><w:rPr><w:strike/></w:rPr></w:tblStylePr>'
        )
    )
    table._tbl.tblPr[-1].set(docx.oxml.ns.qn("w:lastRow"), "1")

    assert read_docx(word_document) == ["t Object | Status", "r ZA | removed"]


def test_docx_deleted_row_is_omitted():
    word_document = docx.Document()
    row = add_status_table(word_document).rows[1]
    row._tr.get_or_add_trPr().append(parse_xml(f'<w:del {W_XMLNS} w:id="1" w:author="A"/>'))

    assert read_docx(word_document) == ["t Object | Status", "r ZB | keep"]


def test_docx_struck_run_in_a_hyperlink_is_omitted():
    word_document = docx.Document()
    runs = "<w:r><w:rPr><w:strike/></w:rPr><w:t>ZA</w:t></w:r><w:r><w:t>ZB</w:t></w:r>"
    word_document.add_paragraph("Call ")._p.append(
        parse_xml(f'<w:hyperlink {W_XMLNS} w:anchor="a">{runs}</w:hyperlink>')
    )

    assert read_docx(word_document) == ["p Call ZB"]


@pytest.fixture
def presentation():
    presentation = pptx.Presentation()
    presentation.slides.add_slide(presentation.slide_layouts[1]).shapes.title.text = "Prices"
    return presentation


@pytest.mark.parametrize("strike", ["sngStrike", "dblStrike"])
def test_pptx_struck_runs_are_omitted_from_tables_and_notes(presentation, strike):
    slide = presentation.slides[0]
    table = slide.shapes.add_table(2, 2, 0, 0, 999, 999).table
    fill_table(table, [["Object", "Status"], ["ZA", "keep"]])
    slide.notes_slide.notes_text_frame.text = "Say why."
    for text_frame in (table.cell(1, 1).text_frame, slide.notes_slide.notes_text_frame):
        run = text_frame.paragraphs[0].add_run()
        run.text = " removed"
        run.font._rPr.set("strike", strike)

    assert read_pptx(presentation) == ["h Prices", "t Object | Status", "r ZA | keep", "p Say why."]


def test_pptx_hidden_shapes_and_the_notes_of_hidden_slides_are_omitted(presentation):
    slide = presentation.slides[0]
    group = slide.shapes.add_group_shape()
    group.shapes.add_textbox(0, 0, 99, 99).text_frame.text = "Grouped"
    table_frame = slide.shapes.add_table(1, 2, 0, 0, 999, 999)
    fill_table(table_frame.table, [["ZA", "removed"]])
    slide.notes_slide.notes_text_frame.text = "Hidden note"
    for shape in (group, table_frame, slide.notes_slide.notes_placeholder):
        shape.element.xpath("*/p:cNvPr")[0].set("hidden", "1")
    slide.placeholders[1].text = "Visible"
    hidden_slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    hidden_slide.element.set("show", "0")
    hidden_slide.notes_slide.notes_text_frame.text = "Draft"

    assert read_pptx(presentation) == ["h Prices", "l Visible"]


@pytest.mark.parametrize("is_in_layout", [False, True])
def test_pptx_runs_inherit_strike_from_a_list_style(presentation, is_in_layout):
    slide = presentation.slides[0]
    slide.placeholders[1].text = "ZA\nZB"
    slide.placeholders[1].text_frame.paragraphs[1].runs[0].font._rPr.set("strike", "noStrike")
    shape = (slide.slide_layout if is_in_layout else slide).placeholders[1]
    shape.element.xpath("p:txBody/a:lstStyle")[0].append(
        parse_slide_xml(
            f'<a:lvl1pPr {slide_nsdecls("a")}><a:defRPr strike="sngStrike"/></a:lvl1pPr>'
        )
    )

    assert read_pptx(presentation) == ["h Prices", "l ZB"]
