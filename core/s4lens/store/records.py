"""Row types for files, documents and vectors. The content hashes are used to detect changes."""

from typing import NamedTuple

from s4lens.domain.verdicts import Origin


class FileRecord(NamedTuple):
    path: str  # absolute
    source: str  # the path as passed to ingest
    relative_path: str  # relative to the database directory, so valid after a project moves
    content_hash: str  # empty until all its documents are stored


class DocumentRecord(NamedTuple):
    source: str
    title: str
    url: str | None
    origin: Origin
    file: str | None
    content_hash: str


class VectorSpace(NamedTuple):
    """The embedder name and dimension count of a database's vectors."""

    embedder: str
    dimensions: int


class VectorRow(NamedTuple):
    kind: str  # chunk, entity or relation
    owner_id: int
    vector_space: VectorSpace
    blob: bytes
