"""BM25 and dense retrieval, the baselines that do not use the graph."""

from s4lens.retrieval.arrays import to_ids
from s4lens.retrieval.index.postings import TITLE_BOOST
from s4lens.retrieval.query.analysis import Query
from s4lens.retrieval.ranking import Ranking, select_top_hits
from s4lens.retrieval.results import SearchHit
from s4lens.store.search_terms import rank_chunks_by_bm25

_EXTRA_CANDIDATE_COUNT = 40  # retrieved beyond `top` to allow for duplicates and ties


def search_bm25(query: Query, top: int) -> Ranking:
    """Return the `top` hits for `query` by SQLite's BM25."""
    indexed_words = [term.word for term in query.terms if len(term.postings.chunk_ids)]
    words = indexed_words or [term.word for term in query.terms]
    allowed_ids = None if query.allowed_ids is None else query.allowed_ids.tolist()
    scores = dict(
        rank_chunks_by_bm25(
            query.corpus.graph, words, TITLE_BOOST, allowed_ids, top + _EXTRA_CANDIDATE_COUNT
        )
    )
    hits = (
        SearchHit(chunk, scores[chunk.id], {"keywords": scores[chunk.id]})
        for chunk in query.corpus.get_chunks(scores)
    )
    return Ranking(query, select_top_hits(hits, top))


def search_dense(query: Query, top: int) -> Ranking:
    """Return the `top` hits for `query` by cosine similarity."""
    return Ranking(
        query,
        rank_by_cosine(
            query, query.find_nearest_chunks(top + _EXTRA_CANDIDATE_COUNT).tolist(), top
        ),
    )


def rank_by_cosine(query: Query, chunk_ids: list[int], top: int) -> list[SearchHit]:
    """Return hits for the `top` chunks of `chunk_ids` by cosine similarity to `query`.

    Chunks with identical text give one hit.
    """
    scored_chunks = zip(
        query.corpus.get_chunks(chunk_ids),
        query.compute_cosine_similarities(to_ids(chunk_ids)).tolist(),
        strict=True,
    )
    return select_top_hits(
        (SearchHit(chunk, score, {"meaning": score}) for chunk, score in scored_chunks), top
    )
