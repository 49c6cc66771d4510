import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from s4lens.documents.tables import read_sheets, skip_page_headers
from s4lens.errors import InputError
from tests.core.documents.helpers import format_blocks, read_document

HEADER = ("Objekt", "Status", "Bemerkung")
CELL_STRATEGY = st.text('aZ1ü|";,*- ', max_size=12).map(lambda text: " ".join(text.split()))
ROWS_STRATEGY = st.lists(
    st.tuples(st.integers(0, 99).map("ZOBJ_{}".format), CELL_STRATEGY, CELL_STRATEGY), min_size=1
)


def format_alv(rows, page_size, is_framed, title):
    widths = [max(map(len, column)) + 1 for column in zip(HEADER, *rows, strict=True)]
    rule = "-" * (sum(widths) + len(widths) + 1)

    def format_row(cells):
        if is_framed:
            return "|" + "|".join(map(str.ljust, cells, widths, strict=True)) + "|"
        return "\t".join(cells)

    lines = []
    for page_number, start in enumerate(range(0, len(rows), page_size), 1):
        header = format_row(HEADER)
        lines += [f"06.01.2027      {title}      {page_number}"]
        lines += [rule, header, f"|{rule[2:]}|"] if is_framed else ["", header, ""]
        lines += map(format_row, rows[start : start + page_size])
        lines += [rule if is_framed else ""]
    return lines


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    rows=ROWS_STRATEGY,
    page_size=st.integers(1, 5),
    layout=st.sampled_from(
        [(True, "Dynamic List Display"), (True, "Altobjekte"), (False, "Dynamische Listenausgabe")]
    ),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_alv_text_round_trips(rows, page_size, layout, newline, encoding):
    lines = format_alv(rows, page_size, *layout)

    (sheet,) = read_sheets("list.txt", newline.join(lines).encode(encoding))
    parsed_rows = list(skip_page_headers(sheet.rows, sheet.header, sheet.title_rows))

    assert sheet.header.cells == HEADER
    assert [row.cells for row in parsed_rows] == rows
    assert all(row.cells[0] in lines[row.number - 1] for row in parsed_rows)


@pytest.mark.parametrize("data", [b"\xd0\xcf\x11\xe0\xa1", b"<html><table>", b"MIME-Version: 1.0"])
def test_xls_that_is_not_plain_text_is_rejected(data):
    with pytest.raises(InputError, match=r"Save the workbook as \.xlsx"):
        list(read_sheets("list.xls", data))


def test_framed_table_in_prose_is_parsed_as_rows():
    text = "We decided this.\n\n-----------\n|Old |New |\n|---------|\n|Z_A |Z_B |\n-----------\n"

    blocks = format_blocks(read_document("notes.txt", text))

    assert [block[2:] for block in blocks] == ["We decided this.", "Old | New", "Z_A | Z_B"]
