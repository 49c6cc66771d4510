"""Parsing of CSV with delimiter detection, and of ALV text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from s4lens.documents.alv import parse_alv_text
from s4lens.documents.limits import MAX_LINE_CHARACTERS, check_plain_text
from s4lens.errors import InputError
from s4lens.files.encoding import decode_bytes

_DELIMITERS = "\t;,|"
# Excel's optional first line, such as `sep=;`.
_DELIMITER_DECLARATION_PATTERN = re.compile(r'"?sep=([^\r\n])"?\r?\n', re.I)
_MAX_SAMPLE_ROWS = 200


def iter_delimited_rows(data: bytes) -> Iterator[tuple[int, list[str]]]:
    """Yield the starting line number and the cells of each record in the CSV or ALV file `data`.

    Raise `InputError` for binary data, an overlong line or an unclosed quotation mark.
    """
    text = decode_bytes(data).text
    check_plain_text(text)
    if (alv_rows := parse_alv_text(text)) is not None:
        yield from alv_rows
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    declaration = _DELIMITER_DECLARATION_PATTERN.match(text)
    delimiter = (
        declaration[1]
        if declaration
        else max(_DELIMITERS, key=lambda candidate: _score_delimiter(text, candidate))
    )
    # Append an empty line as a sentinel: it is part of a cell only if a quote is unclosed.
    stream = io.StringIO(text + "\n\n", newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=delimiter != " ")
    line_number = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith("\n\n") and stream.tell() == len(text) + 2:
                raise csv.Error
            if not (declaration and line_number == 1):
                yield line_number, cells
            line_number = reader.line_num + 1
    except csv.Error:
        raise InputError(f"A quotation mark on line {line_number} is never closed.") from None


def _score_delimiter(text: str, delimiter: str) -> tuple[float, int]:
    """Score how consistently `delimiter` splits the first rows of `text` into columns.

    Return the score and the most common column count, which breaks ties.
    """
    row_widths: list[int] = []
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(text[:200_000], newline=""), delimiter=delimiter)
        row_widths.extend(len(cells) for cells in islice(reader, _MAX_SAMPLE_ROWS) if cells)
    width_counts = Counter(width for width in row_widths if width > 1)
    if width_counts.total() * 2 < len(row_widths) or not width_counts:
        return 0, 0
    width, row_count = width_counts.most_common(1)[0]
    return width_counts.total() + row_count, width
