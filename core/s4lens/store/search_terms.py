"""Term-level access to the full-text index, so that a search can compute its own term weights."""

import sqlite3
import threading
from collections.abc import Iterable, Sequence
from functools import cache

from s4lens.store.search import GraphReader, to_json_array

# An occurrence is a packed integer. From high to low bits: chunk ID, title flag, token offset.
OFFSET_BITS = 12
CHUNK_SHIFT = OFFSET_BITS + 1

_stemmer_lock = threading.Lock()


def stem_words(words: Sequence[str]) -> list[str]:
    """Return the index term of each of `words`, using the same SQLite tokenizer as the index.

    A word with several tokens maps to the first. A word without a token is returned unchanged.
    """
    with _stemmer_lock:
        connection = _get_stemmer_connection()
        connection.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(words))
        terms = dict(connection.execute("SELECT doc, term FROM terms WHERE offset = 0"))
        connection.rollback()
    return [terms.get(index, word) for index, word in enumerate(words)]


@cache
def _get_stemmer_connection() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.executescript(_STEMMER_SCHEMA)
    return connection


def fetch_term_occurrences(graph: GraphReader, term: str, limit: int) -> str:
    """Return up to `limit` occurrences of `term` in `graph` as space-separated integers.

    Each integer packs a chunk ID, a title flag and a token offset. NumPy parses this string much
    faster than Python creates rows.
    """
    return graph.fetch_rows(_SELECT_OCCURRENCES, term, limit)[0][0] or ""


def filter_indexed_terms(graph: GraphReader, terms: Iterable[str]) -> list[str]:
    """Return the `terms` that occur in the full-text index of `graph`."""
    sql = "SELECT 1 FROM {graph}.chunk_terms WHERE term = ? LIMIT 1"
    return [term for term in terms if graph.fetch_rows(sql, term)]


def rank_chunks_by_bm25(
    graph: GraphReader,
    words: Sequence[str],
    title_boost: float,
    candidate_ids: list[int] | None,
    limit: int,
) -> list[tuple[int, float]]:
    """Return up to `limit` `(chunk_id, score)` pairs from `graph` that match any of `words`.

    Order by descending BM25 score, weighting titles by `title_boost`. Unless `candidate_ids` is
    None, consider only those chunks.
    """
    match_expression = " OR ".join('"{}"'.format(word.replace('"', '""')) for word in words)
    return (
        graph.fetch_rows(
            _SELECT_BM25_SCORES,
            match_expression,
            title_boost,
            None if candidate_ids is None else to_json_array(candidate_ids),
            limit,
        )
        if words
        else []
    )


_STEMMER_SCHEMA = """
CREATE VIRTUAL TABLE words USING fts5 (
    word, content = '', columnsize = 0,
    tokenize = "porter unicode61 remove_diacritics 2 tokenchars '_'"
);
CREATE VIRTUAL TABLE terms USING fts5vocab (words, instance);
"""
_SELECT_OCCURRENCES = f"""
SELECT group_concat(occurrence, ' ') FROM (
    SELECT (doc << {CHUNK_SHIFT}) + ((col = 'title') << {OFFSET_BITS})
           + min(offset, {2**OFFSET_BITS - 1}) AS occurrence
    FROM {{graph}}.chunk_terms WHERE term = ? LIMIT ?)
"""
_SELECT_BM25_SCORES = """
SELECT rowid, -bm25(chunk_search, ?2, 1) FROM {graph}.chunk_search(?1)
WHERE ?3 IS NULL OR +rowid IN (SELECT value FROM json_each(?3))
ORDER BY 2 DESC LIMIT ?4
"""
