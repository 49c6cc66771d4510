"""Sentence splitting for the blocks and table cells of a section."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from s4lens.domain.documents import Block, BlockKind, Section

MAX_SENTENCE_CHARACTERS = 1500

_SENTENCE_END_PATTERN = re.compile(r"""(?<=\S)\s?[.!?]["'”’)\]]{0,2}(?=\s)""")
# In concatenated lists, the next lead-in follows without a period.
_INLINE_LEAD_IN_PATTERN = re.compile(r"(?<=[\w)])(?= (?:The|Replace) (?:[a-z]+ ){0,3}following )")
_ABBREVIATION_PATTERN = re.compile(
    r"(?:\b(?:[A-Za-z]|mrs?|ms|dr|prof|st|jr|sr|vs|no|nr|ca|cf|fig|inc|ltd|co|mt|eg|ie|approx"
    r"|incl|excl|resp|vol|gen|lt|col|rev|doc|ref|max|min)|\.\.)$",
    re.IGNORECASE,
)
_BRACKETED_NAME_PATTERN = re.compile(r" \([A-Z/][A-Z\d_/]{3,}\)")
_NEXT_CHARACTER_PATTERN = re.compile(r"\s+(\S)")


@dataclass(frozen=True, slots=True)
class SentenceSpan:
    """A sentence's character offsets, the index of its first block, and its table column."""

    start: int
    end: int
    block_index: int
    column_index: int = 0


def split_sentences(section: Section) -> Iterator[SentenceSpan]:
    """Yield the span of each sentence in `section`, skipping code blocks.

    A sentence longer than `MAX_SENTENCE_CHARACTERS` is split into several spans.
    """
    for text_span in _iter_text_spans(section):
        start = text_span.start
        lead_in_offsets = (
            match.end()
            for match in _INLINE_LEAD_IN_PATTERN.finditer(
                section.text, text_span.start, text_span.end
            )
        )
        for end in sorted(
            (*iter_sentence_ends(section.text, text_span.start, text_span.end), *lead_in_offsets)
        ):
            for offsets in _split_long_span(section.text, start, end):
                yield SentenceSpan(*offsets, text_span.block_index, text_span.column_index)
            start = end


def _iter_text_spans(section: Section) -> Iterator[SentenceSpan]:
    blocks, index = section.blocks, 0
    while index < len(blocks):
        first_index, block = index, blocks[index]
        index += 1
        if block.cells:
            yield from (
                SentenceSpan(*cell, first_index, column_index)
                for column_index, cell in enumerate(block.cells)
            )
        elif block.kind is not BlockKind.CODE:
            while index < len(blocks) and _is_continuation(
                section.text, blocks[index - 1], blocks[index]
            ):
                index += 1
            yield SentenceSpan(block.start, blocks[index - 1].end, first_index)


def _is_continuation(text: str, previous_block: Block, block: Block) -> bool:
    """Return whether a page or line break split a sentence between `previous_block` and `block`."""
    if not previous_block.kind is block.kind is BlockKind.PARAGRAPH:
        return False
    first_word = text[block.start : min(block.end, block.start + 30)].partition(" ")[0].rstrip(",.")
    is_long, last_character = (
        previous_block.end - previous_block.start > 45,
        text[previous_block.end - 1],
    )
    is_continued = first_word.isalpha() and first_word.islower() and last_character not in ".:!?;"
    return (is_long and is_continued) or (
        last_character in ",*" and previous_block.end - previous_block.start > 25
    )


def iter_sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    """Yield the end offset of each sentence in `text` between `start` and `end`.

    The last value is always `end`.
    """
    for end_match in _SENTENCE_END_PATTERN.finditer(text, start, end):
        next_match = _NEXT_CHARACTER_PATTERN.match(text, end_match.end(), end)
        preceding_text = text[max(start, end_match.start() - 8) : end_match.start()]
        if not next_match or (
            end_match[0][0] == "." and _ABBREVIATION_PATTERN.search(preceding_text)
        ):
            continue
        # "Docs. (AB01)"
        if end_match[0] == "." and _BRACKETED_NAME_PATTERN.match(text, end_match.end(), end):
            continue
        if next_match[1].islower() and (end_match[0][-1] != "." or preceding_text.endswith("etc")):
            continue
        sentence_prefix = text[start : min(end_match.start(), start + 8)]
        if not sentence_prefix.replace(".", "").strip().isdigit():  # "1. Step"
            yield end_match.end()
    yield end


def _split_long_span(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the offsets of the stripped text from `start` to `end`, split into segments.

    Each segment has at most `MAX_SENTENCE_CHARACTERS` characters, so that it can be quoted.
    """
    while start < end:
        stop = min(end, start + MAX_SENTENCE_CHARACTERS)
        if stop < end and (space_offset := text.rfind(" ", start + 1, stop)) > 0:
            stop = space_offset
        segment = text[start:stop]
        if stripped_segment := segment.strip():
            segment_start = start + len(segment) - len(segment.lstrip())
            yield segment_start, segment_start + len(stripped_segment)
        start = stop
