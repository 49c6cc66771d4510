"""Streaming queries over the whole user graph, for export and reindexing."""

from collections.abc import Iterator
from typing import Any

from s4lens.store.database import USER_GRAPH, Database


def iter_chunk_texts(database: Database) -> Iterator[tuple[int, str, str]]:
    """Yield the ID, title and text of each embedded chunk in the user graph of `database`."""
    return _stream_user_rows(database, _SELECT_CHUNK_TEXTS)


def iter_entity_texts(database: Database) -> Iterator[tuple[int, str]]:
    """Yield the ID and name of each embedded entity in the user graph of `database`."""
    return _stream_user_rows(database, _SELECT_ENTITY_TEXTS)


def iter_relation_texts(database: Database) -> Iterator[tuple[int, str, str, str, bool]]:
    """Yield a row for each embedded relation in the user graph of `database`.

    The columns are ID, head name, relation, tail name and negated.
    """
    return _stream_user_rows(database, _SELECT_RELATION_TEXTS)


def iter_entities(database: Database) -> Iterator[tuple[int, str, str]]:
    """Yield the ID, name and type of each entity in the user graph of `database`."""
    return _stream_user_rows(database, "SELECT id, name, type FROM main.entities ORDER BY id")


def iter_chunks(database: Database) -> Iterator[tuple[int, str, str, str | None, str | None, str]]:
    """Yield a row for each chunk in the user graph of `database`.

    The columns are ID, section title, source, URL, page starts and text.
    """
    return _stream_user_rows(database, _SELECT_CHUNKS)


def iter_mentions(database: Database) -> Iterator[tuple[int, int, bool]]:
    """Yield a row for each chunk-entity pair in the user graph of `database`.

    The columns are chunk ID, entity ID, and whether the chunk's section is about the entity.
    """
    return _stream_user_rows(database, _SELECT_MENTIONS)


def iter_relations(database: Database) -> Iterator[tuple[int, str, int, bool, float, int, str]]:
    """Yield a row for each relation in the user graph of `database`.

    The columns are head ID, relation, tail ID, negated, confidence, chunk ID and quote.
    """
    return _stream_user_rows(database, _SELECT_RELATIONS)


def iter_facts(
    database: Database,
) -> Iterator[tuple[int, str, str, str, str, float, int, str, int]]:
    """Yield a row for each fact in the user graph of `database`.

    The columns are entity ID, kind, attribute, value, qualifier, confidence, chunk ID, quote, and
    the entity ID of the value, or 0 if the value does not reference a stored note or object.
    """
    return _stream_user_rows(database, _SELECT_FACTS)


def _stream_user_rows(database: Database, sql: str) -> Iterator[Any]:
    return database.stream_rows(sql) if USER_GRAPH in database.graphs else iter(())


_SELECT_CHUNK_TEXTS = """
SELECT id, title, text FROM main.titled_chunks JOIN main.chunk_vectors ON chunk_id = id ORDER BY id
"""
_SELECT_ENTITY_TEXTS = """
SELECT id, name FROM main.entities JOIN main.entity_vectors ON entity_id = id ORDER BY id
"""
_SELECT_RELATION_TEXTS = """
SELECT relations.id, head.name, relation, tail.name, negated
FROM main.relations JOIN main.relation_vectors ON relation_id = relations.id
JOIN main.entities AS head ON head.id = head_id JOIN main.entities AS tail ON tail.id = tail_id
ORDER BY relations.id
"""
_SELECT_CHUNKS = """
SELECT chunks.id, sections.title, source, url, page_starts, text
FROM main.chunks JOIN main.sections ON sections.id = section_id
JOIN main.documents ON documents.id = document_id
ORDER BY chunks.id
"""
_SELECT_MENTIONS = "SELECT chunk_id, entity_id, max(about) FROM main.mentions GROUP BY 1, 2"
_QUOTE_EXPRESSION = "substr(text, start + 1, end - start)"
_SELECT_RELATIONS = f"""
SELECT head_id, relation, tail_id, negated, confidence, chunk_id, {_QUOTE_EXPRESSION}
FROM main.relations JOIN main.chunks ON chunks.id = chunk_id ORDER BY relations.id
"""
_SELECT_FACTS = f"""
SELECT entity_id, kind, attribute, value, qualifier, confidence, chunk_id, {_QUOTE_EXPRESSION},
coalesce((
    SELECT id FROM main.entities WHERE name = value AND type = CASE
        WHEN attribute IN ('note', 'code_note') THEN 'note'
        WHEN attribute IN ('successor', 'cloud_successor', 'stored_in', 'compatibility_view')
        THEN 'object' END
), 0)
FROM main.facts JOIN main.chunks ON chunks.id = chunk_id ORDER BY facts.id
"""
