"""Splitting of text into chunks of at most 2,048 characters, preferably at headings."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from s4lens.domain.documents import (
    CHUNK_OVERLAP_CHARACTERS,
    MAX_CHUNK_CHARACTERS,
    Block,
    BlockKind,
    Chunk,
)

# The repeated table header counts toward the chunk size, so it is truncated to this length.
_MAX_HEADER_CHARACTERS = 600
# Shorter text shares a chunk with the start of a following group that has to be split anyway.
_MIN_CHUNK_CHARACTERS = 600
_SENTENCE_BOUNDARY_PATTERN = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.) (?![a-z])|(?<=[。！？])"
)
_IDENTIFIER_START_PATTERN = re.compile(r"(?<=[^\w/-])(?=[\w/-])")
# Split points for long text, from coarsest to finest. None of them splits an identifier.
_SEPARATOR_PATTERNS = (
    _SENTENCE_BOUNDARY_PATTERN,
    re.compile(r"(?<=[,;|]) "),
    re.compile(" "),
    _IDENTIFIER_START_PATTERN,
)


class _ChunkSegment(NamedTuple):
    """An indivisible span of text, and the table header for a chunk that starts with it."""

    start: int
    end: int
    kind: BlockKind
    header: str


def split_into_chunks(text: str, blocks: Sequence[Block]) -> tuple[Chunk, ...]:
    """Split `text`, which consists of `blocks`, into ordered chunks.

    Consecutive chunks may overlap, and cover all of `text` except the whitespace between them. A
    chunk that starts inside a table repeats the table header.
    """
    chunks: list[Chunk] = []
    pending_segments: list[_ChunkSegment] = []
    for group in _group_by_heading(list(_iter_segments(text, blocks))):
        if (
            pending_segments
            and _compute_chunk_length(pending_segments[0], group[-1]) > MAX_CHUNK_CHARACTERS
        ):
            is_too_short = (
                _compute_chunk_length(pending_segments[0], pending_segments[-1])
                < _MIN_CHUNK_CHARACTERS
            )
            if (
                not is_too_short
                or _compute_chunk_length(group[0], group[-1]) <= MAX_CHUNK_CHARACTERS
            ):
                chunks.append(_build_chunk(pending_segments))
                pending_segments = []
        *complete_windows, pending_segments = _iter_windows(pending_segments + group)
        chunks.extend(map(_build_chunk, complete_windows))
    return (*chunks, _build_chunk(pending_segments)) if pending_segments else ()


def iter_bounded_spans(
    text: str,
    start: int,
    end: int,
    max_length: int,
    separator_patterns: Sequence[re.Pattern[str]] = _SEPARATOR_PATTERNS,
) -> Iterator[tuple[int, int]]:
    """Yield the offsets of spans of at most `max_length` that split `text` from `start` to `end`.

    Split a longer span at every match of the first of `separator_patterns`, excluding the matched
    text, and apply the next pattern to parts that are still too long. The defaults match sentence,
    clause, word and identifier boundaries. After the last pattern, split at fixed offsets.
    """
    if end - start <= max_length:
        if end > start:
            yield start, end
    elif not separator_patterns:
        yield from pairwise([*range(start, end, max_length), end])
    else:
        for separator in separator_patterns[0].finditer(text, start, end):
            yield from iter_bounded_spans(
                text, start, separator.start(), max_length, separator_patterns[1:]
            )
            start = separator.end()
        yield from iter_bounded_spans(text, start, end, max_length, separator_patterns[1:])


def _iter_segments(text: str, blocks: Sequence[Block]) -> Iterator[_ChunkSegment]:
    header, column_count = "", 0
    for block in blocks:
        if block.kind is not BlockKind.TABLE_ROW or len(block.cells) != column_count:
            header = ""
        max_length = MAX_CHUNK_CHARACTERS - len(header)
        spans = [(block.start, block.end)]
        if block.kind is BlockKind.PARAGRAPH:
            boundaries = [
                match.span()
                for match in _SENTENCE_BOUNDARY_PATTERN.finditer(text, block.start, block.end)
            ]
            boundary_pairs = pairwise([(0, block.start), *boundaries, (block.end, 0)])
            spans = [
                (start_boundary[1], end_boundary[0])
                for start_boundary, end_boundary in boundary_pairs
            ]
        for span in spans:
            for start, end in iter_bounded_spans(text, *span, max_length):
                yield _ChunkSegment(start, end, block.kind, header)
        if block.kind is BlockKind.TABLE_HEADER:
            column_count = len(block.cells)
            cell_ends = [
                end for _, end in block.cells if end - block.start < _MAX_HEADER_CHARACTERS
            ]
            header = text[block.start : cell_ends[-1]] + "\n" if cell_ends else ""


def _group_by_heading(segments: list[_ChunkSegment]) -> Iterator[list[_ChunkSegment]]:
    """Split `segments` into groups before each run of consecutive headings."""
    start_indexes = [
        index
        for index, (previous_segment, segment) in enumerate(pairwise(segments), 1)
        if segment.kind is BlockKind.HEADING and previous_segment.kind is not BlockKind.HEADING
    ]
    if segments:
        yield from (
            segments[start:end] for start, end in pairwise([0, *start_indexes, len(segments)])
        )


def _iter_windows(segments: list[_ChunkSegment]) -> Iterator[list[_ChunkSegment]]:
    start_index = overlap_end = 0  # `segments[start_index:overlap_end]` is the overlap
    while overlap_end < len(segments):
        end_index = overlap_end + 1
        while (
            end_index < len(segments)
            and _compute_chunk_length(segments[start_index], segments[end_index])
            <= MAX_CHUNK_CHARACTERS
        ):
            end_index += 1
        # Keep a heading or table header in the same window as the next segment.
        while overlap_end + 1 < end_index < len(segments) and _should_keep_with_next(
            segments[end_index - 1], segments[end_index]
        ):
            end_index -= 1
        yield segments[start_index:end_index]
        start_index, overlap_end = _find_overlap_start(segments, start_index, end_index), end_index


def _should_keep_with_next(segment: _ChunkSegment, next_segment: _ChunkSegment) -> bool:
    is_heading_or_header = segment.kind in (BlockKind.HEADING, BlockKind.TABLE_HEADER)
    return is_heading_or_header and segment.kind != next_segment.kind


def _find_overlap_start(segments: list[_ChunkSegment], window_start: int, window_end: int) -> int:
    """Return the index of the first segment that the next window repeats, or else `window_end`.

    The overlap consists of whole segments and approximates `CHUNK_OVERLAP_CHARACTERS`. There is
    none before a heading.
    """
    overlap_start = window_end
    if window_end == len(segments) or segments[window_end].kind is BlockKind.HEADING:
        return overlap_start
    end_offset = segments[window_end - 1].end
    while (
        overlap_start > window_start + 1
        and _compute_chunk_length(segments[overlap_start - 1], segments[window_end])
        <= MAX_CHUNK_CHARACTERS
    ):
        segment = segments[overlap_start - 1]
        if end_offset - (segment.start + segment.end) // 2 > CHUNK_OVERLAP_CHARACTERS:
            break
        overlap_start -= 1
    return overlap_start


def _compute_chunk_length(first_segment: _ChunkSegment, last_segment: _ChunkSegment) -> int:
    return len(first_segment.header) + last_segment.end - first_segment.start


def _build_chunk(segments: list[_ChunkSegment]) -> Chunk:
    return Chunk(segments[0].start, segments[-1].end, segments[0].header)
