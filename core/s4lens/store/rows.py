"""Conversion of a section and its extraction to table rows.

It runs in the workers, to reduce the load on the single writer.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

from s4lens.domain.documents import BlockKind, Chunk, Section
from s4lens.domain.graph import EntityType, Extraction, Mention
from s4lens.domain.verdicts import Kind
from s4lens.store.records import VectorSpace

ChunkSpan = tuple[int, int, int]  # chunk position in the section, start and end in the chunk text


class ChunkRow(NamedTuple):
    text: str
    layout: str
    page_starts: str | None


@dataclass(slots=True)
class SectionRows:
    """The table rows and optional vectors of one section.

    `mentions`, `relations` and `facts` reference `entities` and `chunks` by index.
    """

    title: str
    content_hash: str
    chunks: list[ChunkRow]
    entities: list[tuple[str, str]]  # name, type
    mentions: list[tuple[int, bool, int, int, int]]  # entity index, is_about, *ChunkSpan
    relations: list[tuple[int, str, int, bool, float, int, int, int]]
    facts: list[tuple[int, str, str, str, str, float, int, int, int]]
    is_searchable: bool = True
    vector_space: VectorSpace | None = None
    chunk_vectors: list[bytes] = field(default_factory=list)
    entity_vectors: list[bytes] = field(default_factory=list)
    relation_vectors: list[bytes] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class ReusedSection:
    """An unchanged section that is already stored. Its page numbers may have changed."""

    content_hash: str
    page_starts: tuple[str | None, ...]

    @classmethod
    def from_section(cls, section: Section, content_hash: str) -> ReusedSection:
        """Create an instance with `content_hash` and the current page numbers of `section`."""
        return cls(
            content_hash, tuple(_serialize_page_starts(section, chunk) for chunk in section.chunks)
        )


def build_section_rows(
    section: Section, extraction: Extraction, content_hash: str = ""
) -> SectionRows:
    """Return the rows for `section` and its `extraction`, tagged with `content_hash`.

    Spans are converted from section offsets to chunk offsets. If `section` has no chunks,
    `extraction` is ignored.
    """
    if not section.chunks:
        extraction = Extraction()
    locator = _ChunkLocator(section.chunks)
    entity_indexes: dict[tuple[str, str], int] = {}

    def get_entity_index(name: str, entity_type: EntityType) -> int:
        return entity_indexes.setdefault((name, entity_type.value), len(entity_indexes))

    mentions = [
        (get_entity_index(mention.entity.name, mention.entity.type), mention.about, *chunk_span)
        for mention in extraction.mentions
        for chunk_span in locator.locate_mention(mention)
    ]
    relations = [
        (
            get_entity_index(triple.head.name, triple.head.type),
            triple.relation,
            get_entity_index(triple.tail.name, triple.tail.type),
            triple.negated,
            triple.confidence,
            *locator.locate_span(triple.start, triple.end),
        )
        for triple in extraction.triples
    ]
    facts = [
        (
            get_entity_index(
                fact.name, EntityType.NOTE if fact.kind is Kind.NOTE else EntityType.OBJECT
            ),
            str(fact.kind),
            str(fact.attribute),
            str(fact.value),
            str(fact.qualifier),
            fact.confidence,
            *locator.locate_span(fact.start, fact.end),
        )
        for fact in extraction.facts
    ]
    chunks = list(_iter_chunk_rows(section))
    return SectionRows(
        section.title, content_hash, chunks, list(entity_indexes), mentions, relations, facts
    )


class _ChunkLocator:
    """A mapping from spans of a section's text to spans of its chunks."""

    def __init__(self, chunks: tuple[Chunk, ...]) -> None:
        self._chunks = chunks
        self._chunk_ends = [chunk.end for chunk in chunks]

    def locate_span(self, start: int, end: int) -> ChunkSpan:
        """Return the span from `start` to `end`, clipped to one chunk and in its offsets.

        That is the first chunk that ends at or after `end`, or else the last chunk. Later chunks
        cannot overlap the span more.
        """
        return self._clip_span(
            min(bisect_left(self._chunk_ends, end), len(self._chunk_ends) - 1), start, end
        )

    def locate_mention(self, mention: Mention) -> Iterable[ChunkSpan]:
        """Return the span of `mention` in each chunk that contains it, or else one clipped span.

        A mention in the section title maps to an empty span in every chunk.
        """
        if mention.about:
            return [(position, 0, 0) for position in range(len(self._chunks))]
        chunk_spans = [self.locate_span(mention.start, mention.end)]
        for position in range(chunk_spans[0][0] + 1, len(self._chunks)):
            if self._chunks[position].start > mention.start:
                break
            chunk_spans.append(self._clip_span(position, mention.start, mention.end))
        return chunk_spans

    def _clip_span(self, position: int, start: int, end: int) -> ChunkSpan:
        chunk = self._chunks[position]
        shift = len(chunk.header) - chunk.start
        end = max(min(end, chunk.end), chunk.start)
        return position, min(max(start, chunk.start), end) + shift, end + shift


def _iter_chunk_rows(section: Section) -> Iterator[ChunkRow]:
    block_starts = [block.start for block in section.blocks]
    for chunk in section.chunks:
        block_kinds, offset = [BlockKind.TABLE_HEADER] * chunk.header.count("\n"), chunk.start
        for line in section.text[chunk.start : chunk.end].split("\n"):
            block_index = bisect_right(block_starts, offset) - 1
            block_kinds.append(
                section.blocks[block_index].kind if block_index >= 0 else BlockKind.PARAGRAPH
            )
            offset += len(line) + 1
        yield ChunkRow(
            section.get_chunk_text(chunk),
            "".join(block_kinds),
            _serialize_page_starts(section, chunk),
        )


def _serialize_page_starts(section: Section, chunk: Chunk) -> str | None:
    if not (page_starts := section.page_starts):
        return None
    first_index = max(bisect_right(page_starts, chunk.start, key=itemgetter(0)) - 1, 0)
    end_index = bisect_left(page_starts, chunk.end, key=itemgetter(0))
    shift = len(chunk.header) - chunk.start
    page_breaks = [
        (offset + shift, page) for offset, page in page_starts[first_index + 1 : end_index]
    ]
    return json.dumps([(0, page_starts[first_index][1]), *page_breaks], separators=(",", ":"))
