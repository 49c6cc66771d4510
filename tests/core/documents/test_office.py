import os

import docx
import pptx
import pytest
from docx.oxml import parse_xml

from tests.core.documents.helpers import format_blocks, get_section_titles, read_document, to_bytes


def test_docx_yields_headings_paragraphs_lists_and_tables():
    word_document = docx.Document()
    word_document.sections[0].header.paragraphs[0].text = "Confidential"
    word_document.add_heading("Concept", 0)
    word_document.add_heading("Prices", 1)
    paragraph = word_document.add_paragraph("Call ")
    paragraph.add_run("Z_WRONG ").font.strike = True
    paragraph.add_run("Z_NEW").bold = True
    paragraph.add_run("_PRICE instead.")
    word_document.add_paragraph("Check ", "List Bullet").add_run("this").italic = True
    word_document.add_heading("Stock", 1)
    word_document.add_paragraph().add_run("Solution").bold = True
    table = word_document.add_table(3, 2)
    table.cell(1, 1).merge(table.cell(2, 1)).text = "removed"
    for row, text in enumerate(["Object", "ZA", "ZB"]):
        table.cell(row, 0).text = text
    table.cell(0, 1).paragraphs[0].add_run("Status").bold = True

    document = read_document("a.docx", to_bytes(word_document))

    assert get_section_titles(document) == ["Concept > Prices", "Concept > Stock"]
    assert format_blocks(document) == [
        "h Concept",
        *("h Prices", "p Call Z_NEW_PRICE instead.", "l Check this", "h Stock", "h Solution"),
        *("t Object | Status", "r ZA | removed", "r ZB | removed"),
    ]


def test_docx_tracked_changes_are_applied():
    word_document = docx.Document()
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    paragraph = word_document.add_paragraph("Call ")._p
    paragraph.append(parse_xml(f"<w:del {namespace}><w:r><w:delText>ZA</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {namespace}><w:r><w:t>ZB</w:t></w:r></w:ins>"))

    assert format_blocks(read_document("a.docx", to_bytes(word_document))) == ["p Call ZB"]


@pytest.mark.skipif(os.name == "nt", reason="The LibreOffice stub is a shell script.")
def test_docx_drawing_does_not_start_libreoffice(tmp_path, monkeypatch):
    (stub_script := tmp_path / "soffice").write_text(f"#!/bin/sh\ntouch {tmp_path}/started\n")
    stub_script.chmod(0o755)
    monkeypatch.setenv("DOCLING_LIBREOFFICE_CMD", str(stub_script))
    word_document = docx.Document()
    word_document.add_paragraph("A shape").add_run()._r.add_drawing(parse_xml("<shape/>"))

    assert format_blocks(read_document("a.docx", to_bytes(word_document))) == ["p A shape"]
    assert not (tmp_path / "started").exists()


def test_slide_sections_have_title_and_slide_number():
    presentation = pptx.Presentation()
    first_slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    first_slide.shapes.title.text, first_slide.placeholders[1].text = (
        "Prices",
        "ZA is gone\nZB is new",
    )
    first_slide.notes_slide.notes_text_frame.text = "Say why."
    second_slide = presentation.slides.add_slide(presentation.slide_layouts[6])
    second_slide.shapes.add_textbox(0, 0, 99, 99).text_frame.text = "No title here."

    document = read_document("a.pptx", to_bytes(presentation))

    assert format_blocks(document)[:4] == ["h Prices", "l ZA is gone", "l ZB is new", "p Say why."]
    assert [(section.title, section.page_starts) for section in document.sections] == [
        ("Prices", ((0, 1),)),
        ("Slide 2", ((0, 2),)),
    ]


def test_strikethrough_text_and_hidden_slides_are_omitted():
    presentation = pptx.Presentation()
    visible_slide, hidden_slide = (
        presentation.slides.add_slide(presentation.slide_layouts[1]) for _ in range(2)
    )
    visible_slide.shapes.title.text, hidden_slide.shapes.title.text = "Prices", "Old draft"
    hidden_slide.element.set("show", "0")
    paragraph = visible_slide.placeholders[1].text_frame.paragraphs[0]
    for text, strike in (("ZA ", "noStrike"), ("goes ", "sngStrike"), ("stays", "noStrike")):
        run = paragraph.add_run()
        run.text = text
        run.font._rPr.set("strike", strike)

    assert format_blocks(read_document("a.pptx", to_bytes(presentation))) == [
        "h Prices",
        "l ZA stays",
    ]
