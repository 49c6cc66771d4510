"""Search hits and rankings for one graph."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from s4lens.domain.verdicts import Edge
from s4lens.retrieval.query.analysis import Query
from s4lens.retrieval.results import SearchHit
from s4lens.store.traversal import SeedRelation


@dataclass(frozen=True)
class Ranking:
    query: Query
    hits: list[SearchHit]
    seeds: list[str] | None = None  # set only by modes that select their own seeds
    relations: list[Edge] | None = None


def select_top_hits(hits: Iterable[SearchHit], top: int) -> list[SearchHit]:
    """Return the `top` highest-scoring `hits` in descending order, deduplicated by chunk text.

    Of hits with equal text, the best one is kept, but with the chunk that has the lowest
    `sort_key`.
    """
    hits_by_text: dict[str, SearchHit] = {}
    for hit in sorted(hits, key=lambda hit: (-round(hit.score, 9), hit.chunk.sort_key)):
        best_hit = hits_by_text.setdefault(hit.chunk.text, hit)
        if hit.chunk.sort_key < best_hit.chunk.sort_key:
            hits_by_text[hit.chunk.text] = replace(best_hit, chunk=hit.chunk)
    return list(hits_by_text.values())[:top]


def to_edge(relation: SeedRelation) -> Edge:
    """Convert the stored `relation` to an `Edge`."""
    return Edge(relation.head, relation.relation, relation.tail, bool(relation.negated))
