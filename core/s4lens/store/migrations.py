"""Schema migrations. Never edit a released one: add a migration and increment `FORMAT_VERSION`."""

from sqlite_utils import Database, Migrations

from s4lens.store.connections import APPLICATION_ID

migrations = Migrations("s4lens")


@migrations()
def m001_graph(db: Database) -> None:
    """Create the initial schema in `db` and set its application ID and format version."""
    for statement in _GRAPH_SCHEMA.split(";"):
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute("PRAGMA user_version = 1")


# `start` and `end` are character offsets into the text of the edge's chunk.
_GRAPH_SCHEMA = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('vector_set', lower(hex(randomblob(8))));

CREATE TABLE files (
    path TEXT PRIMARY KEY,  -- absolute
    source TEXT NOT NULL,  -- the path as it was given
    from_database TEXT NOT NULL,  -- the relative path, which holds when a project moves
    content_hash TEXT NOT NULL  -- empty until all its documents are stored
) WITHOUT ROWID;

CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    title TEXT NOT NULL,
    url TEXT,
    origin TEXT NOT NULL,
    file TEXT REFERENCES files ON UPDATE CASCADE,
    content_hash TEXT NOT NULL,
    UNIQUE (file, source)
);
CREATE INDEX documents_by_source ON documents (source);

CREATE TABLE sections (
    id INTEGER PRIMARY KEY,
    document_id INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    position INTEGER NOT NULL,
    title TEXT NOT NULL,
    content_hash TEXT NOT NULL,
    searchable INTEGER NOT NULL DEFAULT 1  -- or its chunks serve only as the evidence of facts
);
CREATE INDEX sections_by_document ON sections (document_id, position);

CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    section_id INTEGER NOT NULL REFERENCES sections ON DELETE CASCADE,
    position INTEGER NOT NULL,
    text TEXT NOT NULL,
    layout TEXT NOT NULL,  -- one BlockKind letter for each line of the text
    page_starts TEXT  -- JSON [[offset, page], ...] that begins at offset 0
);
CREATE INDEX chunks_by_section ON chunks (section_id, position);

CREATE VIEW titled_chunks AS
    SELECT chunks.id, title, text FROM chunks JOIN sections ON sections.id = section_id
    WHERE searchable;
CREATE VIRTUAL TABLE chunk_search USING fts5 (
    title, text, content = titled_chunks, content_rowid = id,
    tokenize = "porter unicode61 remove_diacritics 2 tokenchars '_'"
);
CREATE VIRTUAL TABLE chunk_terms USING fts5vocab (chunk_search, instance);

CREATE TABLE entities (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    UNIQUE (name, type)
);

CREATE TABLE mentions (
    entity_id INTEGER NOT NULL REFERENCES entities,
    about INTEGER NOT NULL,
    chunk_id INTEGER NOT NULL REFERENCES chunks ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    PRIMARY KEY (entity_id, about, chunk_id, start)
) WITHOUT ROWID;
CREATE INDEX mentions_by_chunk ON mentions (chunk_id, end);

CREATE TABLE relations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    head_id INTEGER NOT NULL REFERENCES entities,
    relation TEXT NOT NULL,
    tail_id INTEGER NOT NULL REFERENCES entities,
    negated INTEGER NOT NULL,
    confidence REAL NOT NULL,
    chunk_id INTEGER NOT NULL REFERENCES chunks ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL
);
CREATE INDEX relations_by_head ON relations (head_id, confidence DESC, tail_id, chunk_id);
CREATE INDEX relations_by_tail ON relations (tail_id, confidence DESC, head_id, chunk_id);
CREATE INDEX relations_by_chunk ON relations (chunk_id);

CREATE TABLE facts (
    id INTEGER PRIMARY KEY,
    entity_id INTEGER NOT NULL REFERENCES entities,
    kind TEXT NOT NULL,
    attribute TEXT NOT NULL,
    value TEXT NOT NULL,
    qualifier TEXT NOT NULL,
    confidence REAL NOT NULL,
    chunk_id INTEGER NOT NULL REFERENCES chunks ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL
);
CREATE INDEX facts_by_entity ON facts (entity_id, attribute);
CREATE INDEX facts_by_value ON facts (attribute, value, entity_id);
CREATE INDEX facts_by_chunk ON facts (chunk_id);

CREATE TABLE chunk_vectors (
    chunk_id INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    vectors BLOB NOT NULL  -- one for each window of the chunk
);
CREATE TABLE entity_vectors (
    entity_id INTEGER PRIMARY KEY REFERENCES entities ON DELETE CASCADE,
    vector BLOB NOT NULL
);
CREATE TABLE relation_vectors (
    relation_id INTEGER PRIMARY KEY REFERENCES relations ON DELETE CASCADE,
    vector BLOB NOT NULL
)
"""
