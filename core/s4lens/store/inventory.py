"""Queries for the files, documents, hashes and size of the user graph."""

from collections import Counter
from typing import Any

from s4lens.domain.ingestion import GraphSize, Source
from s4lens.store.database import USER_GRAPH, Database, SqlParameters
from s4lens.store.records import FileRecord, VectorSpace


def list_sources(database: Database) -> list[Source]:
    """Return the documents in the user graph of `database`, with chunk counts, sorted by source."""
    with database.open_snapshot():
        return [Source(*row) for row in _fetch_user_rows(database, _SELECT_SOURCES)]


def get_graph_size(database: Database) -> GraphSize:
    """Return the row counts of the user graph in `database`."""
    tables = ("documents", "chunks", "entities", "relations", "mentions", "facts")
    count_subqueries = ", ".join(f"(SELECT count(*) FROM main.{table})" for table in tables)
    with database.open_snapshot():
        rows = _fetch_user_rows(database, f"SELECT {count_subqueries}")
    return GraphSize(*rows[0]) if rows else GraphSize()


def count_chunks(database: Database) -> int:
    """Return the number of chunks in the user graph of `database`."""
    return sum(row[0] for row in _fetch_user_rows(database, "SELECT count(*) FROM main.chunks"))


def get_vector_space(database: Database) -> VectorSpace | None:
    """Return the embedder and dimensions of the vectors in `database`, or None if it has none."""
    rows = _fetch_user_rows(database, SELECT_VECTOR_SPACE)
    return VectorSpace(*rows[0]) if rows else None


def get_directory_ids(database: Database) -> set[str]:
    """Return the `device:inode` IDs of the ancestor directories of files ingested in `database`."""
    return set((database.get_metadata("directory_ids") or "").split())


def list_files(database: Database) -> list[FileRecord]:
    """Return the record of each ingested file in `database`."""
    return [FileRecord(*row) for row in _fetch_user_rows(database, "SELECT * FROM main.files")]


def list_document_keys(database: Database) -> list[tuple[str | None, str]]:
    """Return the file path and source of each document in the user graph of `database`."""
    return _fetch_user_rows(
        database, "SELECT file, source FROM main.documents ORDER BY source, file"
    )


def get_document_hashes(database: Database, file_path: str) -> dict[str, str]:
    """Return the content hashes, by source, of the documents of `file_path` in `database`."""
    sql = "SELECT source, content_hash FROM main.documents WHERE file = ?"
    return dict(_fetch_user_rows(database, sql, [file_path]))


def count_section_hashes(database: Database, file_path: str, source: str) -> Counter[str]:
    """Count the section hashes of the document with `file_path` and `source` in `database`."""
    return Counter(
        row[0] for row in _fetch_user_rows(database, _SELECT_SECTION_HASHES, [file_path, source])
    )


def _fetch_user_rows(database: Database, sql: str, parameters: SqlParameters = ()) -> list[Any]:
    return database.fetch_rows(sql, parameters) if USER_GRAPH in database.graphs else []


SELECT_VECTOR_SPACE = """
SELECT embedder.value, CAST(dimensions.value AS INTEGER)
FROM main.meta AS embedder, main.meta AS dimensions
WHERE embedder.key = 'embedder' AND dimensions.key = 'dimensions'
AND EXISTS (SELECT 1 FROM main.chunk_vectors)
"""
_SELECT_SOURCES = """
SELECT source, title, origin, (
    SELECT count(*) FROM main.sections JOIN main.chunks ON section_id = sections.id
    WHERE document_id = documents.id
)
FROM main.documents ORDER BY source, file
"""
_SELECT_SECTION_HASHES = """
SELECT sections.content_hash FROM main.documents JOIN main.sections ON document_id = documents.id
WHERE file = ? AND source = ?
"""
