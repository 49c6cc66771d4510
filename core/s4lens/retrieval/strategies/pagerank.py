"""Personalized PageRank, approximated by local push operations on chunks."""

from collections import defaultdict

import numpy as np

from s4lens.domain.answers import Hop
from s4lens.retrieval.arrays import union_ids
from s4lens.retrieval.query.analysis import Query
from s4lens.retrieval.ranking import Ranking, select_top_hits
from s4lens.retrieval.results import SearchHit
from s4lens.store.search import StoredChunk

_RESTART_PROBABILITY = 0.6
_INVERSE_TEMPERATURE = 14  # of the softmax that gives the restart distribution
_ABOUT_WEIGHT = 8  # weight of a link to a chunk about the entity; a mention has weight 1
_EXTRA_CANDIDATE_COUNT, _PUSH_COUNT = 30, 12


def search_pagerank(query: Query, top: int) -> Ranking:
    """Return the `top` hits for `query` by personalized PageRank."""
    residuals = _compute_restart_distribution(query, top + _EXTRA_CANDIDATE_COUNT)
    restart_distribution, hops = dict(residuals), {}
    estimates: defaultdict[StoredChunk, float] = defaultdict(float)
    for _ in range(_PUSH_COUNT if residuals else 0):
        chunk = min(residuals, key=lambda chunk: (-round(residuals[chunk], 12), chunk.sort_key))
        mass, residuals[chunk] = residuals[chunk], 0.0
        estimates[chunk] += _RESTART_PROBABILITY * mass
        for target, probability, entity_name in _list_transitions(query, chunk):
            pushed_mass = (1 - _RESTART_PROBABILITY) * mass * probability
            if pushed_mass > residuals.get(target, 0.0) + estimates[target]:
                hops[target] = Hop(chunk.title, entity_name)
            residuals[target] = residuals.get(target, 0.0) + pushed_mass
    hits = []
    for chunk, mass in residuals.items():
        score, restart_score = (
            estimates[chunk] + _RESTART_PROBABILITY * mass,
            _RESTART_PROBABILITY * restart_distribution.get(chunk, 0.0),
        )
        hits.append(
            SearchHit(
                chunk,
                score,
                {"start": restart_score, "walk": score - restart_score},
                hops.get(chunk),
            )
        )
    return Ranking(query, select_top_hits(hits, top))


def _compute_restart_distribution(query: Query, count: int) -> dict[StoredChunk, float]:
    matches = query.matches
    ids = union_ids(
        [matches.find_top_chunks(matches.bm25_scores, count), query.find_nearest_chunks(count)]
    )
    odds = np.exp(
        _INVERSE_TEMPERATURE
        * (matches.bm25_scores[matches.get_columns(ids)] + query.compute_cosine_similarities(ids))
    )
    return dict(
        zip(query.corpus.get_chunks(ids.tolist()), (odds / odds.sum()).tolist(), strict=True)
    )


def _list_transitions(query: Query, chunk: StoredChunk) -> list[tuple[StoredChunk, float, str]]:
    """Return (target, probability, entity name) per link from `chunk` to an eligible chunk.

    A target is eligible if it is searchable and passes the source filter of `query`. Probabilities
    are normalized before this filter.
    """
    links = query.corpus.get_links(chunk)
    weights = np.where(links.is_about, _ABOUT_WEIGHT, 1) / links.degrees
    probabilities = (weights / weights.sum()).tolist()
    allowed_ids = set(query.filter_allowed_chunks(links.target_ids.tolist()))
    transitions = zip(
        query.corpus.get_chunks(links.target_ids.tolist()),
        probabilities,
        links.mention_indexes,
        strict=True,
    )
    return [
        (target, probability, links.mentions[mention_index].name)
        for target, probability, mention_index in transitions
        if target.id in allowed_ids and target.is_searchable
    ]
