"""Parsing of the list text that SAP GUI saves from the ABAP List Viewer (ALV).

An "unconverted" list frames its cells with pipes and dashes. A "spreadsheet" list separates them
with tabs. Both can repeat a title and the header on each page.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

_TITLE = r"(?:Dynamic List Display|Dynamische Listenausgabe)"
_PAGE_NUMBER = r"(?:Page|Seite):? *\d+(?: *(?:of|von|/) *\d+)?"
_DATE = r"\d{1,4}[./-]\d\d[./-]\d{2,4}"
_TITLE_PATTERN = re.compile(_TITLE)
# Matches the concatenated cells of a horizontal rule, a page header or a total row.
_LAYOUT_ROW_PATTERN = re.compile(
    rf"[-=|+ ]*(?:---|===)[-=|+ ]*|(?:{_DATE})? *{_TITLE} *\d*|{_PAGE_NUMBER}|\*+[\d.,\- ]*"
)
_FRAME_PATTERN = re.compile(r"^ *\|?--[-|+]* *\n *\|.*\| *$|^ *\|.*\| *\n *\|--[-|+]* *$", re.M)
_LINE_BREAK_PATTERN = re.compile(r"\r\n?|\n")
_MAX_SAMPLE_CHARACTERS = 20_000


def is_layout_row(cells: Sequence[str]) -> bool:
    """Return whether `cells` are a horizontal rule, a page header or a total row of a list."""
    return _LAYOUT_ROW_PATTERN.fullmatch("".join(cells)) is not None


def parse_alv_text(text: str) -> Iterator[tuple[int, list[str]]] | None:
    """Return the line number and the cells of each row in `text`, or None if it is not ALV text.

    SAP GUI quotes no cells, so a quotation mark never joins lines as it does in CSV.
    """
    sample = _LINE_BREAK_PATTERN.sub("\n", text[:_MAX_SAMPLE_CHARACTERS])
    if _FRAME_PATTERN.search(sample):
        return _iter_framed_rows(_LINE_BREAK_PATTERN.split(text))
    first_line, _, remainder = sample.strip().partition("\n")
    if _TITLE_PATTERN.search(first_line) and "\t" in remainder:
        return enumerate((line.split("\t") for line in _LINE_BREAK_PATTERN.split(text)), 1)
    return None


def _iter_framed_rows(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield the numbered rows of `lines`. A line without a frame is a row of one cell."""
    pipe_offsets: list[int] = []
    is_block_start = True
    for line_number, line in enumerate(map(str.strip, lines), 1):
        if not line.startswith("|") or is_layout_row([line]):
            is_block_start = True
            yield line_number, [line]
        elif len(pipe_offsets) > 2 and _is_aligned(line, pipe_offsets):
            is_block_start = False
            # Slice at the header's offsets, because a cell can contain a pipe.
            yield line_number, [line[start + 1 : end] for start, end in pairwise(pipe_offsets)]
        else:
            if is_block_start:
                pipe_offsets = [match.start() for match in re.finditer(r"\|", line)]
            is_block_start = False
            yield line_number, line[1:].removesuffix("|").split("|")


def _is_aligned(line: str, pipe_offsets: list[int]) -> bool:
    return len(line) == pipe_offsets[-1] + 1 and all(line[offset] == "|" for offset in pipe_offsets)
