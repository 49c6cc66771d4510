"""The subgraph around one chunk: its entities and the chunks one hop away."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from s4lens.domain.documents import BlockKind
from s4lens.domain.graph import EntityType
from s4lens.retrieval.arrays import Scores, contains_ids, to_ids
from s4lens.store import search, traversal
from s4lens.store.search import GraphReader, StoredChunk
from s4lens.store.search_vectors import IdArray
from s4lens.store.traversal import AdjacentChunks, ChunkMention

# Degree limits. An entity with more chunks is a hub, whose links are too unspecific to follow.
MAX_ABOUT_CHUNKS, MAX_MENTIONING_CHUNKS = 60, 30
_SECTION_WINDOW_RADIUS = 12  # chunks on each side
_HEADING_KINDS = (BlockKind.HEADING, BlockKind.TABLE_HEADER)


class SectionWindow(NamedTuple):
    first_chunk_id: int  # the first chunk of the section
    chunk_ids: IdArray  # the first chunk and the chunks within the window radius, ascending


@dataclass(frozen=True)
class ChunkLinks:
    """Links from mentions to chunks outside the section window, as parallel arrays."""

    mentions: list[ChunkMention]
    mention_indexes: IdArray  # indexes into `mentions`
    target_ids: IdArray
    is_about: NDArray[np.bool_]  # the target's title names the entity
    degrees: Scores  # the entity's chunk count for this link type


def read_section_window(graph: GraphReader, chunk: StoredChunk) -> SectionWindow:
    """Read the window around `chunk` from `graph`.

    The window contains the first chunk of the section, and the section's chunks within
    `_SECTION_WINDOW_RADIUS` positions of `chunk`.
    """
    chunk_ids = search.fetch_neighbor_chunk_ids(graph, chunk, _SECTION_WINDOW_RADIUS)
    return SectionWindow(chunk_ids[0], np.sort(to_ids(chunk_ids)))


def read_name_mentions(graph: GraphReader, chunk: StoredChunk) -> list[ChunkMention]:
    """Read the name mentions in `chunk` from `graph`, sorted by offset.

    Concepts that are lowercase or in a heading or table header are excluded, unless the chunk is
    about them: common nouns would link unrelated chunks.
    """
    mentions = [
        mention
        for mention in traversal.fetch_chunk_mentions(graph, chunk.id)
        if _is_name_mention(mention, chunk)
    ]
    return sorted(mentions, key=lambda mention: (mention.start, mention.name, mention.type))


def build_links(
    mentions: list[ChunkMention], adjacency: Mapping[int, AdjacentChunks], window: SectionWindow
) -> ChunkLinks:
    """Build the links from `mentions` to their chunks in `adjacency`, except those in `window`."""
    target_groups = [targets for mention in mentions for targets in adjacency[mention.entity_id]]
    group_sizes = to_ids(map(len, target_groups))
    group_indexes, target_ids = (
        np.arange(len(target_groups)).repeat(group_sizes),
        to_ids(chain.from_iterable(target_groups)),
    )
    is_outside_window = ~contains_ids(window.chunk_ids, target_ids)
    group_indexes = group_indexes[is_outside_window]
    return ChunkLinks(
        mentions,
        group_indexes // 2,
        target_ids[is_outside_window],
        group_indexes % 2 == 0,
        group_sizes[group_indexes] * 1.0,
    )


def _is_name_mention(mention: ChunkMention, chunk: StoredChunk) -> bool:
    if mention.about or mention.type != EntityType.CONCEPT:
        return True
    if chunk.text[mention.start : mention.end].islower():
        return False
    line_index = chunk.text.count("\n", 0, mention.start)
    # Capitalization in a heading or table header does not indicate a proper noun.
    return chunk.layout[line_index : line_index + 1] not in _HEADING_KINDS
