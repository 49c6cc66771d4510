import io
import re
import zipfile

import openpyxl
import pytest
import xlsxwriter
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from s4lens.documents.workbook import read_workbook
from tests.core.documents.helpers import to_bytes

ROWS = [["Object", "Rate", "Status"], ["ZA", 1450, "removed"], ["ZB", 900, "keep"]]
STRUCK_FONT = Font(strike=True)


def build_workbook(format_sheet, rows=ROWS, **options):
    """Return the bytes of an XLSX file of `rows`, created with the XlsxWriter `options`.

    Call `format_sheet(sheet, add_format)` after writing the rows.
    """
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, options) as workbook:
        sheet = workbook.add_worksheet("List")
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
        format_sheet(sheet, workbook.add_format)
    return buffer.getvalue()


@pytest.fixture
def openpyxl_sheet():
    sheet = openpyxl.Workbook().active
    for row in ROWS:
        sheet.append(row)
    return sheet


def read_rows(data):
    return {
        row.number: row.cells
        for sheet in read_workbook(data)
        for row in sheet.rows
        if any(row.cells)
    }


def read_warnings(data):
    return [warning for sheet in read_workbook(data) for warning in sheet.warnings]


def rewrite_sheet_xml(data, transform):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(buffer, "w") as target:
        for name in source.namelist():
            xml = source.read(name).decode()
            target.writestr(name, transform(xml) if name.endswith("sheet1.xml") else xml)
    return buffer.getvalue()


@pytest.mark.parametrize("options", [{"hidden": True}, {"hidden": True, "level": 1}])
def test_hidden_rows_and_columns_are_omitted_and_counted(options):
    def format_sheet(sheet, _):
        for empty_or_filled_index in (1, 20):
            sheet.set_row(empty_or_filled_index, options=options)
        sheet.set_column("B:B", options=options)
        sheet.set_column("H:XFD", options=options)

    data = build_workbook(format_sheet)

    assert read_rows(data) == {1: ["Object", "Status"], 3: ["ZB", "keep"]}
    assert read_warnings(data) == [
        "Sheet List: omitted 1 hidden or filtered row and 1 hidden column (B). "
        "Unhide them to include them."
    ]


def test_zero_size_rows_and_columns_are_hidden():
    def format_sheet(sheet, _):
        sheet.set_row(1, 33)
        sheet.set_column("B:B", 44)

    data = rewrite_sheet_xml(
        build_workbook(format_sheet), lambda xml: re.sub(r'(ht|width)="[34][\d.]+"', r'\1="0"', xml)
    )

    assert read_rows(data) == {1: ["Object", "Status"], 3: ["ZB", "keep"]}


def test_expanded_group_and_disabled_strike_are_read(openpyxl_sheet):
    openpyxl_sheet.row_dimensions.group(2, 3)
    openpyxl_sheet["A2"].font = Font(strike=False)
    data = to_bytes(openpyxl_sheet.parent)

    assert (read_rows(data)[2], read_warnings(data)) == (["ZA", "1450", "removed"], [])


def test_struck_cell_index_skips_leading_and_hidden_columns(openpyxl_sheet):
    openpyxl_sheet.move_range("A1:C3", rows=2, cols=2)
    openpyxl_sheet.column_dimensions["D"].hidden = True
    openpyxl_sheet["E4"].font = STRUCK_FONT
    (sheet,) = read_workbook(to_bytes(openpyxl_sheet.parent))

    assert list(sheet.rows)[3] == (4, ["ZA", ""], {1: "removed"})
    assert "1 hidden column (D)" in sheet.warnings[0]


def test_cells_inherit_row_and_column_style(openpyxl_sheet):
    openpyxl_sheet.row_dimensions[2].font = STRUCK_FONT
    openpyxl_sheet.column_dimensions["B"].font = STRUCK_FONT
    openpyxl_sheet["B1"].font = Font(bold=True)

    assert read_rows(to_bytes(openpyxl_sheet.parent)) == {1: ROWS[0], 3: ["ZB", "", "keep"]}


def test_cell_reset_to_default_style_in_struck_row_is_read(openpyxl_sheet):
    for styled_item in (openpyxl_sheet.row_dimensions[2], *openpyxl_sheet[2][1:]):
        styled_item.font = STRUCK_FONT

    assert read_rows(to_bytes(openpyxl_sheet.parent))[2] == ["ZA", "", ""]


def test_struck_runs_of_shared_strings_are_omitted():
    def format_sheet(sheet, add_format):
        struck_format = add_format({"font_strikeout": True})
        sheet.write_rich_string("C2", struck_format, "removed ", "keep")
        # Excel stores the font of the first run as the font of the cell.
        sheet.write_rich_string("C3", "keep ", add_format({"bold": True}), "removed", struck_format)

    rows = read_rows(build_workbook(format_sheet))

    assert (rows[2][2], rows[3][2]) == ("keep", "removed")


def test_struck_runs_of_inline_strings_are_omitted(openpyxl_sheet):
    openpyxl_sheet["C2"] = CellRichText(TextBlock(InlineFont(strike=True), "removed "), "keep")

    assert read_rows(to_bytes(openpyxl_sheet.parent))[2] == ["ZA", "1450", "keep"]


def test_blank_number_format_hides_a_cell(openpyxl_sheet):
    openpyxl_sheet["B2"].number_format = ";;;"

    assert read_rows(to_bytes(openpyxl_sheet.parent))[2] == ["ZA", "", "removed"]


def test_merged_cell_that_starts_in_a_hidden_row_and_column_is_visible(openpyxl_sheet):
    openpyxl_sheet.merge_cells("A2:B3")
    openpyxl_sheet.row_dimensions[2].hidden = True
    openpyxl_sheet.column_dimensions["A"].hidden = True

    assert read_rows(to_bytes(openpyxl_sheet.parent)) == {1: ["Rate", "Status"], 3: ["ZA", "keep"]}


def test_struck_merged_cell_is_struck_in_each_row(openpyxl_sheet):
    openpyxl_sheet.merge_cells("C2:C3")
    openpyxl_sheet["C2"].font = STRUCK_FONT
    (sheet,) = read_workbook(to_bytes(openpyxl_sheet.parent))

    assert [row.struck_cells for row in sheet.rows] == [{}, {2: "removed"}, {2: "removed"}]


def test_conditional_strikethrough_is_reported():
    def format_sheet(sheet, add_format):
        rule = {"type": "formula", "criteria": '=$C2="keep"'}
        sheet.conditional_format("A2:C3", rule | {"format": add_format({"font_strikeout": True})})

    (warning,) = read_warnings(build_workbook(format_sheet))

    assert "conditional formatting is not evaluated" in warning


@pytest.mark.parametrize(
    "transform",
    [
        str,
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: xml.replace('hidden="1"', "hidden='true'").replace("><", ">\n<"),
    ],
    ids=["unchanged", "no references", "namespace prefix", "indented"],
)
def test_sheet_of_several_blocks_is_scanned_completely(transform):
    row_count = 12_000

    def format_sheet(sheet, add_format):
        struck_format = add_format({"font_strikeout": True})
        for index in range(0, row_count, 6):
            sheet.set_row(index, options={"hidden": True})
            sheet.write_row(index + 1, 0, ["ZA", 1], struck_format)
            sheet.write_rich_string(index + 2, 0, struck_format, "ZA", "ZB")

    data = build_workbook(format_sheet, [["ZB", 2]] * row_count)

    assert read_rows(rewrite_sheet_xml(data, transform)) == {
        index + 1: ["ZB", "2"] for index in range(row_count) if index % 6 > 1
    }
