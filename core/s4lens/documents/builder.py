"""Construction of a section from parsed lines.

Imports no third-party library, so that the compiler of the built-in knowledge can use it.
"""

from collections.abc import Iterable

from s4lens.documents.chunking import split_into_chunks
from s4lens.documents.lines import TABLE_KINDS, DocumentLine, normalize_text
from s4lens.domain.documents import Block, Section

_CELL_SEPARATOR = " | "


def build_section(title: str, lines: Iterable[DocumentLine]) -> Section:
    """Build a chunked section named `title` from `lines`.

    Each non-empty line becomes a block, except that a continuation line extends the previous block
    if that is not a table row.
    """
    block_texts: list[str] = []
    blocks: list[Block] = []
    page_starts: list[tuple[int, int]] = []
    start = 0
    for line in lines:
        parts = [line.content] if isinstance(line.content, str) else line.content
        if not any(cells := [normalize_text(part) for part in parts]):
            continue
        text = _CELL_SEPARATOR.join(cells)
        end = start + len(text)
        if line.page is not None and (not page_starts or page_starts[-1][1] != line.page):
            page_starts.append((start, line.page))
        if line.is_continuation and blocks and not blocks[-1].cells:
            block_texts[-1] += " " + text
            blocks[-1] = Block(blocks[-1].kind, blocks[-1].start, end)
        else:
            block_texts.append(text)
            cell_spans = _compute_cell_spans(cells, start) if line.kind in TABLE_KINDS else ()
            blocks.append(Block(line.kind, start, end, cell_spans))
        start = end + 1
    text = "\n".join(block_texts)
    chunks = split_into_chunks(text, blocks)
    return Section(normalize_text(title), text, tuple(blocks), chunks, tuple(page_starts))


def _compute_cell_spans(cells: list[str], start: int) -> tuple[tuple[int, int], ...]:
    spans = []
    for cell in cells:
        spans.append((start, start + len(cell)))
        start += len(cell) + len(_CELL_SEPARATOR)
    return tuple(spans)
