"""Reciprocal rank fusion."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from s4lens.retrieval.ranking import select_top_hits
from s4lens.retrieval.results import SearchHit


def fuse_rankings(
    rankings: Mapping[str, Sequence[SearchHit]], rank_constant: int, top: int
) -> list[SearchHit]:
    """Return the `top` hits of `rankings` by reciprocal rank fusion, deduplicated by chunk text.

    Each ranking adds a signal, named by its key, of 1 / (`rank_constant` + rank), with ranks
    starting at 1. A chunk in several rankings keeps the `hop` field of its first hit.
    """
    fused_hits: dict[int, SearchHit] = {}
    for name, hits in rankings.items():
        for rank, hit in enumerate(hits, 1):
            fused_hit = fused_hits.get(hit.chunk.id) or replace(hit, signals={})
            signals = {**fused_hit.signals, name: 1 / (rank_constant + rank)}
            fused_hits[hit.chunk.id] = replace(
                fused_hit, score=sum(signals.values()), signals=signals
            )
    return select_top_hits(fused_hits.values(), top)
