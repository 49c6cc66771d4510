"""Queries for stored vectors, by ID range or by ID list."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from s4lens.models.embedder import Vectors
from s4lens.store.search import GraphReader, to_json_array
from s4lens.store.vectors import decode_phrases, decode_windows

IdArray = NDArray[np.int64]


class VectorMatrix(NamedTuple):
    """Vectors in ascending order of owner ID. A chunk has one row per window."""

    ids: IdArray
    vectors: Vectors


class VectorTable(NamedTuple):
    name: str
    owner_table: str  # the table whose rows these vectors belong to
    key_column: str
    vector_column: str
    decode: Callable[[Sequence[bytes], int], Vectors]

    def fetch_after_id(
        self, graph: GraphReader, dimensions: int, last_id: int, limit: int
    ) -> VectorMatrix:
        """Return the vectors of up to `limit` owners in `graph` with an ID above `last_id`.

        Each vector has `dimensions` components.
        """
        sql = f"{self._select_clause} WHERE {self.key_column} > ? ORDER BY 1 LIMIT ?"
        return self._decode_rows(graph.fetch_rows(sql, last_id, limit), dimensions)

    def fetch_by_ids(self, graph: GraphReader, dimensions: int, ids: Iterable[int]) -> VectorMatrix:
        """Return the vectors in `graph` for the owner `ids`, each with `dimensions` components."""
        sql = (
            f"{self._select_clause} "
            f"WHERE {self.key_column} IN (SELECT value FROM json_each(?)) ORDER BY 1"
        )
        return self._decode_rows(graph.fetch_rows(sql, to_json_array(ids)), dimensions)

    def count_owners(self, graph: GraphReader) -> int:
        """Count the owner rows in `graph`, which is much faster than counting vector rows."""
        return int(graph.fetch_rows(f"SELECT count(*) FROM {{graph}}.{self.owner_table}")[0][0])

    def filter_existing_ids(self, graph: GraphReader, ids: Iterable[int]) -> list[int]:
        """Return the `ids` that have a vector in `graph`."""
        sql = (
            f"SELECT {self.key_column} FROM {{graph}}.{self.name} "
            f"WHERE {self.key_column} IN (SELECT value FROM json_each(?))"
        )
        return [row[0] for row in graph.fetch_rows(sql, to_json_array(ids))]

    def get_max_assigned_id(self, graph: GraphReader) -> int:
        """Return the highest owner ID ever assigned in `graph`, including deleted rows, or 0."""
        rows = graph.fetch_rows(
            "SELECT seq FROM {graph}.sqlite_sequence WHERE name = ?", self.owner_table
        )
        return rows[0][0] if rows else 0

    @property
    def _select_clause(self) -> str:
        return f"SELECT {self.key_column}, {self.vector_column} FROM {{graph}}.{self.name}"

    def _decode_rows(self, rows: list[tuple[int, bytes]], dimensions: int) -> VectorMatrix:
        ids = np.array([row[0] for row in rows], np.int64)
        blobs = [row[1] for row in rows]
        if self.decode is decode_windows:
            ids = ids.repeat(np.array([len(blob) // dimensions for blob in blobs], np.int64))
        return VectorMatrix(ids, self.decode(blobs, dimensions))


CHUNK_VECTORS = VectorTable("chunk_vectors", "chunks", "chunk_id", "vectors", decode_windows)
ENTITY_VECTORS = VectorTable("entity_vectors", "entities", "entity_id", "vector", decode_phrases)
RELATION_VECTORS = VectorTable(
    "relation_vectors", "relations", "relation_id", "vector", decode_phrases
)
