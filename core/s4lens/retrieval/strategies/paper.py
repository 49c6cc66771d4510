"""The retrieval algorithm of "Towards Practical GraphRAG" (arXiv 2507.03226)."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from s4lens.domain.verdicts import Edge
from s4lens.models.embedder import Vectors
from s4lens.retrieval.arrays import lookup_scores
from s4lens.retrieval.fusion import fuse_rankings
from s4lens.retrieval.index.vector_index import compute_cosine_similarities
from s4lens.retrieval.query.analysis import Query
from s4lens.retrieval.ranking import Ranking, to_edge
from s4lens.retrieval.strategies.baselines import rank_by_cosine, search_dense
from s4lens.store import search, traversal
from s4lens.store.search import StoredEntity
from s4lens.store.search_vectors import RELATION_VECTORS

_NEAREST_ENTITY_COUNT = 5
_MAX_EDGES_PER_SEED, _MAX_EDGES_PER_SEED_IN_LARGE_GRAPH, _LARGE_GRAPH_CHUNK_COUNT = 100, 200, 10_000
_RANK_FUSION_CONSTANT, _MAX_FUSED_RANKS = 60, 100
_MAX_SAMPLE_POPULATION = 2000  # maximum edges read per seed before sampling


def search_paper(query: Query, top: int, noun_phrases: Iterable[str]) -> Ranking:
    """Return the `top` hits for `query` by rank fusion of one-hop graph search and dense search.

    The seeds are the entities that match `noun_phrases` and those nearest to the query vector. The
    ranking also has the seed names and up to `2 * top` of their relations. The graph must have
    vectors.
    """
    assert query.corpus.embedder
    phrase_vector = query.corpus.embedder.embed_phrases([query.text])[0]
    seeds = _find_seed_entities(query, noun_phrases, phrase_vector)
    max_edges_per_seed = (
        _MAX_EDGES_PER_SEED_IN_LARGE_GRAPH
        if query.corpus.chunk_count > _LARGE_GRAPH_CHUNK_COUNT
        else _MAX_EDGES_PER_SEED
    )
    chunk_ids = sorted(
        {
            chunk_id
            for seed in seeds
            for chunk_id in _sample_seed_chunks(query, seed, max_edges_per_seed)
        }
    )
    rankings = {
        "graph rank": rank_by_cosine(query, chunk_ids, _MAX_FUSED_RANKS),
        "dense rank": search_dense(query, _MAX_FUSED_RANKS).hits,
    }
    relations = _rank_relations(query, seeds, max_edges_per_seed, phrase_vector)[: 2 * top]
    hits = fuse_rankings(rankings, _RANK_FUSION_CONSTANT, top)
    return Ranking(query, hits, [seed.name for seed in seeds], relations)


def _find_seed_entities(
    query: Query, noun_phrases: Iterable[str], vector: Vectors
) -> list[StoredEntity]:
    graph = query.corpus.graph
    exact_matches = search.fetch_entities_by_name(
        graph, {form for phrase in noun_phrases for form in (phrase.lower(), phrase.upper())}
    )
    similarities = query.corpus.entity_vectors.compute_similarities(vector)
    candidate_entities = search.fetch_entities_by_id(
        graph, similarities.find_nearest(_NEAREST_ENTITY_COUNT).tolist()
    )
    scores = similarities.get_scores(
        np.array([entity.id for entity in candidate_entities], np.int64)
    )
    scored_entities = sorted(
        zip(scores, candidate_entities, strict=True), key=lambda pair: (-pair[0], pair[1][1:])
    )
    nearest_entities = [entity for _, entity in scored_entities[:_NEAREST_ENTITY_COUNT]]
    return list(
        dict.fromkeys(sorted(exact_matches, key=lambda entity: entity[1:]) + nearest_entities)
    )


def _sample_seed_chunks(query: Query, seed: StoredEntity, max_chunks: int) -> list[int]:
    chunk_ids = traversal.fetch_mention_chunk_ids(
        query.corpus.graph, seed.id, _MAX_SAMPLE_POPULATION
    )
    chunks = [
        chunk
        for chunk in query.corpus.get_chunks(query.filter_allowed_chunks(chunk_ids))
        if chunk.is_searchable
    ]
    return [chunk.id for chunk in _sample_by_checksum(chunks, max_chunks, lambda chunk: chunk.text)]


def _rank_relations(
    query: Query, seeds: list[StoredEntity], max_edges_per_seed: int, vector: Vectors
) -> list[Edge]:
    graph, relations_by_seed = query.corpus.graph, defaultdict(list)
    relations = traversal.fetch_one_hop_relations(
        graph, [seed.id for seed in seeds], _MAX_SAMPLE_POPULATION
    )
    allowed_ids = set(query.filter_allowed_chunks([relation.chunk_id for relation in relations]))
    for relation in relations:
        if relation.chunk_id in allowed_ids:
            relations_by_seed[relation.seed_id].append(relation)
    sampled_relations = [
        relation
        for seed_relations in relations_by_seed.values()
        for relation in _sample_by_checksum(
            seed_relations, max_edges_per_seed, lambda relation: str(relation[2:6])
        )
    ]
    relation_ids = np.array([relation.id for relation in sampled_relations], np.int64)
    scores = lookup_scores(
        *compute_cosine_similarities(
            RELATION_VECTORS.fetch_by_ids(graph, len(vector), relation_ids.tolist()), vector
        ),
        relation_ids,
    )
    scored_relations = sorted(
        zip(scores, sampled_relations, strict=True), key=lambda pair: (-pair[0], pair[1][2:6])
    )
    return list(dict.fromkeys(to_edge(relation) for _, relation in scored_relations))


def _sample_by_checksum[Item](
    items: list[Item], count: int, get_text: Callable[[Item], str]
) -> list[Item]:
    """Return up to `count` of `items`, preferring the lowest CRC-32 of `get_text(item)`.

    This is a deterministic substitute for the paper's random sampling.
    """
    if len(items) <= count:
        return items
    return sorted(items, key=lambda item: zlib.crc32(get_text(item).encode()))[:count]
