import datetime
import io

import pytest
import xlsxwriter

from s4lens.documents.tables import read_sheets
from s4lens.errors import InputError
from tests.core.documents.helpers import format_blocks, get_section_titles, read_document

HEADER = ("Object", "Status", "Remark")
ROWS = [("ZA", "removed", "Größe, Preis, Menge, Wert"), ("ZB", "changed", "")]


def parse_csv(text, encoding="utf-8"):
    (sheet,) = read_sheets("list.csv", text.encode(encoding))
    return sheet.header.cells, [row.cells for row in sheet.rows]


def format_csv(delimiter):
    quoted_rows = [
        [f'"{cell}"' if delimiter in cell else cell for cell in row] for row in [HEADER, *ROWS]
    ]
    return "".join(delimiter.join(row) + "\n" for row in quoted_rows)


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_delimiter_and_encoding_are_detected(delimiter, encoding):
    assert parse_csv(format_csv(delimiter), encoding) == (HEADER, ROWS)


@pytest.mark.parametrize(
    "text",
    [
        "Our objects, as of May\n\n" + format_csv(";"),
        "Our objects;;\nAuthor:;Kim;\n;;\n" + format_csv(";"),
        "sep=;\n" + format_csv(";"),
        format_csv(";").replace("\n", "\r\n\r\n"),
        format_csv(";").replace("\n", "\r"),
        format_csv(";").replace(";", " ; "),
        format_csv(";").replace("changed;", "changed"),
        format_csv(";").replace("ZB", "Object;Status;Remark\nZB"),
        format_csv(",").replace(", Menge", ",\nMenge"),
        format_csv(",").rstrip(),
        format_csv(";").replace("\n", ";\n"),
    ],
)
def test_csv_variants_yield_same_header_and_rows(text):
    assert parse_csv(text) == (HEADER, ROWS)


def test_single_column_is_not_split_at_isolated_comma():
    assert parse_csv("Remark\nZA is gone\nZB is gone, too\nZC is kept\n")[0] == ("Remark",)


def test_csv_rows_have_source_line_numbers():
    (sheet,) = read_sheets("list.csv", b'Title\nA,B\n\n1,"x\ny"\n2,z\n')

    assert [row.number for row in (*sheet.title_rows, sheet.header, *sheet.rows)] == [1, 2, 4, 6]


def test_unclosed_quote_raises_error_with_line_number():
    with pytest.raises(InputError, match="line 2 is never closed"):
        parse_csv('A,B\n1,"x\n2,y\n')


@pytest.fixture(scope="module")
def workbook_bytes():
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "dd.mm.yyyy"}) as workbook:
        sheet = workbook.add_worksheet("Tables")
        sheet.merge_range("B2:D2", "Our tables")
        sheet.write_row("B4", ["Status", "Object", "Note"])
        sheet.merge_range("B5:B6", "removed")
        sheet.write_row("C5", ["ZA", 1234567])
        sheet.write_row("C6", ["ZB", datetime.date(2025, 3, 1)])
        sheet.write_row("B8", ["kept", "ZC"])
        workbook.add_worksheet("Empty")
        hidden_sheet = workbook.add_worksheet("Lookup")
        hidden_sheet.write("A1", "Choices")
        hidden_sheet.hide()
        workbook.add_worksheet("Calls").write_column(
            "A1", ["Z_OLD_PRICE is gone", "Z_NEW is there"]
        )
    return buffer.getvalue()


def test_workbook_yields_titles_merged_cells_and_visible_sheets(workbook_bytes):
    document = read_document("Objects.XLSX", workbook_bytes)

    assert get_section_titles(document) == ["Objects > Tables", "Objects > Calls"]
    assert format_blocks(document) == [
        *("h Tables", "p Our tables", "t Status | Object | Note"),
        *("r removed | ZA | 1234567", "r removed | ZB | 2025-03-01", "r kept | ZC | "),
        *("h Calls", "r Z_OLD_PRICE is gone", "r Z_NEW is there"),
    ]


def test_workbook_row_numbers_match_excel(workbook_bytes):
    sheet = next(read_sheets("a.xlsx", workbook_bytes))

    assert [row.number for row in (sheet.header, *sheet.rows)] == [4, 5, 6, 8]


def test_second_table_in_sheet_has_separate_header():
    text = "Obsolete,Successor\nZ_A,Z_B\n\nStill in use\nObject,Called by\nZ_C,Z_D\n\nZ_E,Z_F\n"

    assert "".join(block[0] for block in format_blocks(read_document("a.csv", text))) == "trrtrr"


def test_technical_column_names_are_classified_as_header():
    assert (
        format_blocks(read_document("a.csv", "OBJ_NAME,Status\nZA,removed"))[0]
        == "t OBJ_NAME | Status"
    )
