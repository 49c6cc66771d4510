"""Merging of the rankings of the user graph and the built-in graph into one search result."""

from s4lens.domain.answers import Passage, SearchResult
from s4lens.domain.verdicts import Edge
from s4lens.retrieval.query.analysis import Query
from s4lens.retrieval.ranking import Ranking, select_top_hits, to_edge
from s4lens.retrieval.results import SearchHit
from s4lens.store import traversal
from s4lens.store.database import USER_GRAPH
from s4lens.store.evidence import get_page_number

_BUILTIN_GRAPH_WEIGHT = 0.7


def build_search_result(question: str, rankings: list[Ranking], top: int) -> SearchResult:
    """Merge `rankings` into the search result for `question`.

    The result has up to `top` passages, up to `2 * top` relations, and the seeds of each ranking
    that contributes a passage or sets its own `seeds` and `relations`.
    """
    hits = rankings[0].hits if len(rankings) == 1 else _merge_rankings(rankings, top)
    seeds: list[str] = []
    relations: list[Edge] = []
    for ranking in rankings:
        result_chunks = {hit.chunk for hit in hits}.intersection(hit.chunk for hit in ranking.hits)
        if ranking.seeds is not None and ranking.relations is not None:
            seeds, relations = seeds + ranking.seeds, relations + ranking.relations
        elif result_chunks:
            seed_entities = [
                seed.entity for seed in (*ranking.query.name_seeds, *ranking.query.title_seeds)
            ]
            seeds += [entity.name for entity in seed_entities]
            graph = ranking.query.corpus.graph
            stored_relations = traversal.fetch_chunk_relations(
                graph,
                [chunk.id for chunk in result_chunks],
                [entity.id for entity in seed_entities],
            )
            relations += map(
                to_edge,
                sorted(
                    stored_relations, key=lambda relation: (-relation.confidence, relation[2:6])
                ),
            )
    relations = list(dict.fromkeys(relations))[: 2 * top]
    return SearchResult(
        question, tuple(dict.fromkeys(seeds)), tuple(relations), tuple(map(_to_passage, hits))
    )


def compute_graph_priority(query: Query) -> float:
    """Return the weight of the hits for `query` in a merge, based on its `match_score`.

    The built-in graph is discounted, so it outranks the user graph only with a clearly better
    match. A name seed with facts gives the user graph a minimum priority.
    """
    if query.corpus.graph.name != USER_GRAPH:
        return _BUILTIN_GRAPH_WEIGHT * query.match_score
    has_facts = any(seed.entity.has_facts for seed in query.name_seeds)
    return max(query.match_score, _BUILTIN_GRAPH_WEIGHT * has_facts) + 0.01


def is_outranked(query: Query, ranking: Ranking, top: int) -> bool:
    """Return True if no hit for `query` could displace one of the `top` hits of `ranking`."""
    hits = _merge_rankings([ranking], top)
    return len(hits) == top and hits[-1].score > compute_graph_priority(query)


def _merge_rankings(rankings: list[Ranking], top: int) -> list[SearchHit]:
    hits = []
    for ranking in rankings:
        top_score = ranking.hits[0].score if ranking.hits else 0
        scale = compute_graph_priority(ranking.query) / top_score if top_score > 0 else 0.0
        for hit in ranking.hits:
            signals = {name: contribution * scale for name, contribution in hit.signals.items()}
            hits.append(SearchHit(hit.chunk, hit.score * scale, signals, hit.hop))
    return select_top_hits(hits, top)


def _to_passage(hit: SearchHit) -> Passage:
    chunk = hit.chunk
    signals = {
        name: round(contribution, 4)
        for name, contribution in hit.signals.items()
        if round(contribution, 4)
    }
    page = get_page_number(chunk.page_starts, 0)
    score = round(hit.score, 4)
    return Passage(chunk.text, chunk.source, chunk.title, page, score, chunk.url, signals, hit.hop)
