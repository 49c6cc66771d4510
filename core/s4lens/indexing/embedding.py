"""Embedding of chunks, entities and relations. No vector depends on the rest of its batch."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

from s4lens.models.embedder import Embedder
from s4lens.store.records import VectorSpace
from s4lens.store.rows import SectionRows
from s4lens.store.vectors import encode_phrases, encode_windows


def add_vectors(embedder: Embedder, sections: Sequence[SectionRows]) -> None:
    """Embed the chunks, entities and relations of `sections` with `embedder`.

    Store the vectors and their vector space in each element of `sections`.
    """
    texts = [(rows.title, chunk.text) for rows in sections for chunk in rows.chunks]
    if not texts:
        return
    vector_space, chunk_blobs = embed_chunks(embedder, texts)
    phrases = [(_list_entity_names(rows), _list_relation_texts(rows)) for rows in sections]
    _, blobs_by_phrase = embed_phrases(embedder, chain.from_iterable(chain.from_iterable(phrases)))
    chunk_blob_iterator = iter(chunk_blobs)
    for rows, (entities, relations) in zip(sections, phrases, strict=True):
        rows.vector_space = vector_space
        rows.chunk_vectors = list(islice(chunk_blob_iterator, len(rows.chunks)))
        rows.entity_vectors = [blobs_by_phrase[text] for text in entities]
        rows.relation_vectors = [blobs_by_phrase[text] for text in relations]


def embed_chunks(
    embedder: Embedder, chunks: Sequence[tuple[str, str]]
) -> tuple[VectorSpace, list[bytes]]:
    """Embed the `(title, text)` pairs in `chunks` with `embedder`.

    Return the vector space and one blob per chunk. `chunks` must not be empty.
    """
    vectors = embedder.embed_chunks(chunks)
    return VectorSpace(embedder.name, vectors[0].shape[1]), list(map(encode_windows, vectors))


def embed_phrases(embedder: Embedder, texts: Iterable[str]) -> tuple[VectorSpace, dict[str, bytes]]:
    """Embed the unique `texts` with `embedder`. Return the vector space and the blobs by text."""
    unique_texts = list(dict.fromkeys(texts))
    vectors = embedder.embed_phrases(unique_texts)
    blobs = dict(zip(unique_texts, encode_phrases(vectors), strict=True))
    return VectorSpace(embedder.name, vectors.shape[1]), blobs


def format_relation_text(head: str, relation: str, tail: str, is_negated: bool) -> str:
    """Return the text to embed for `head`, `relation` and `tail`, with "not" if `is_negated`."""
    return f"{head} {'not ' if is_negated else ''}{relation.replace('_', ' ')} {tail}"


def _list_entity_names(rows: SectionRows) -> list[str]:
    return [name for name, _ in rows.entities]


def _list_relation_texts(rows: SectionRows) -> list[str]:
    names = _list_entity_names(rows)
    return [
        format_relation_text(names[head], relation, names[tail], is_negated)
        for head, relation, tail, is_negated, *_ in rows.relations
    ]
