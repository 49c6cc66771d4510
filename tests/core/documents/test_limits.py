import io
import zipfile

import pytest
import xlsxwriter

from s4lens.documents import limits
from s4lens.documents.workbook import read_workbook
from s4lens.errors import InputError
from tests.core.documents.helpers import read_document


def build_corrupt_archive(declared_size=None):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("word/document.xml", "<broken")
        if declared_size:
            archive.infolist()[0].file_size = declared_size
    return buffer.getvalue()


def build_oversized_workbook():
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "Object")
        sheet.write("XFD20000", "stray")
    return buffer.getvalue()


def build_repeated_text_workbook(*, is_merged):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("A1", range(3200))
        if is_merged:
            sheet.merge_range("B1:B3200", "a" * 32_000)
        else:
            sheet.write_column("B1", ["a" * 32_000] * 3200)
    return buffer.getvalue()


INVALID_FILES = {
    "empty.md": (b" \n", "is empty"),
    "comment.html": ("<!-- nothing -->", "contains no text"),
    "old.doc": (b"x", "Unsupported file format.*docx"),
    "binary.txt": (bytes(range(8)) * 50, "binary data"),
    "renamed.csv": (build_corrupt_archive(), "binary data"),
    "renamed.pdf": (b"text", "damaged"),
    "renamed.xlsx": (b"text", "damaged"),
    "broken.docx": (build_corrupt_archive(), "damaged"),
    "broken.pptx": (build_corrupt_archive(), "damaged"),
    "broken.xlsx": (build_corrupt_archive(), "damaged"),
    "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
    "packed.docx": (build_corrupt_archive(10**9), "uncompressed size exceeds"),
    "packed.xlsx": (build_corrupt_archive(10**9), "uncompressed size exceeds"),
    "far.xlsx": (build_oversized_workbook(), "row 20,000 and column 16,384"),
    "long.txt": ("a\n" + "b" * 1_000_001, "Line 2 exceeds the limit"),
    "large.md": (b"a\n" * 10_000_001, "limit of 20 MB"),
    "deep.md": (">" * 5000 + " a", "nested deeper"),
    "deep.html": ("<div>" * 5000 + "a", "nested deeper"),
    "merged.html": (
        f"<table><tr><th rowspan=999>{'a' * 200_000}" + "<tr><td>b" * 999,
        "text exceeds",
    ),
}


@pytest.mark.parametrize("file_name", INVALID_FILES)
def test_invalid_file_raises_input_error_with_reason(file_name):
    content, expected_message = INVALID_FILES[file_name]

    with pytest.raises(InputError, match=expected_message):
        read_document(file_name, content)


def test_check_file_size_rejects_size_over_limit():
    limits.check_file_size(limits.MAX_FILE_BYTES)
    with pytest.raises(InputError, match="200 MB"):
        limits.check_file_size(limits.MAX_FILE_BYTES + 1)


def test_markup_within_nesting_limit_is_parsed():
    assert (
        read_document("a.html", "<div>" * (limits.MAX_HTML_NESTING_DEPTH - 3) + "a")
        .sections[0]
        .text
        == "a"
    )


@pytest.mark.parametrize("is_merged", [False, True])
def test_repeated_cell_text_counts_toward_limit_per_occurrence(is_merged):
    with pytest.raises(InputError, match="text exceeds"):
        for _, rows, *_ in read_workbook(build_repeated_text_workbook(is_merged=is_merged)):
            list(rows)
