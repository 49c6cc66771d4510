import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from s4lens.documents.builder import build_section
from s4lens.documents.lines import DocumentLine
from s4lens.domain.documents import BlockKind, Document
from s4lens.domain.graph import Entity, EntityType, Extraction, Mention, Triple
from s4lens.domain.verdicts import Origin
from s4lens.errors import DatabaseError
from s4lens.store.connections import FORMAT_VERSION, get_wal_and_shm_paths
from s4lens.store.database import Database
from s4lens.store.evidence import get_page_number
from s4lens.store.records import DocumentRecord
from s4lens.store.rows import ReusedSection, build_section_rows
from s4lens.store.writer import DatabaseWriter
from tests.core.store.user_process import start_user_process

DATABASE_PATH = Path("graph.db")
NOBODY_USER_ID = 65534
SAMPLE_ENTITY = Entity("ZNAME", EntityType.OBJECT)


def build_table_section(first_page=1):
    rows = [
        DocumentLine(BlockKind.TABLE_ROW, [f"Z{index:04}", "x" * 40], first_page + index)
        for index in range(120)
    ]
    return build_section(
        "Table", [DocumentLine(BlockKind.TABLE_HEADER, ["Name", "Use"], first_page), *rows]
    )


def store_document(source, section=None, extraction=None, path=DATABASE_PATH):
    with DatabaseWriter(path) as writer:
        document = Document(source, source, (section or build_table_section(),))
        writer.store_document(document, Origin.CATALOG, [extraction or Extraction()])


def query_database(sql):
    with closing(Database(DATABASE_PATH, builtin=False)) as database:
        return database.fetch_rows(sql)


def test_mention_spans_resolve_to_text_and_page():
    section = build_table_section()
    spans = [block.cells[0] for block in section.blocks[1:]]
    entities = [Entity(section.text[start:end], EntityType.OBJECT) for start, end in spans]
    mentions = [Mention(entity, *span) for entity, span in zip(entities, spans, strict=True)]
    store_document("a", section, Extraction((*mentions, Mention(SAMPLE_ENTITY, 0, 0, about=True))))
    rows = query_database(
        "SELECT name, text, start, end, page_starts, layout, about FROM mentions "
        "JOIN chunks ON chunks.id = chunk_id JOIN entities ON entities.id = entity_id"
    )
    assert sum(row[-1] for row in rows) == len(section.chunks) > 2
    assert len(rows) > len(spans) + len(section.chunks)  # overlapping chunks repeat mentions
    for name, text, start, end, page_starts, layout, is_about in rows:
        assert layout == "t" + "r" * text.count("\n")
        assert is_about or (text[start:end], get_page_number(page_starts, start)) == (
            name,
            int(name[1:]) + 1,
        )


def test_multi_chunk_span_is_clipped_to_last_chunk():
    section = build_table_section()
    store_document(
        "a",
        section,
        Extraction(triples=(Triple(SAMPLE_ENTITY, "is", SAMPLE_ENTITY, 0, len(section.text)),)),
    )
    sql = "SELECT substr(text, start + 1, end - start) FROM relations JOIN chunks c"
    assert query_database(f"{sql} ON c.id = chunk_id") == [
        (section.text[section.chunks[-1].start :],)
    ]


def test_reused_section_updates_page_numbers():
    record = DocumentRecord("a", "a", None, Origin.EXTRACTED, None, "")
    with DatabaseWriter(DATABASE_PATH) as writer:
        writer.store_rows(record, [build_section_rows(build_table_section(), Extraction(), "hash")])
        writer.store_rows(
            record, [ReusedSection.from_section(build_table_section(first_page=7), "hash")]
        )
    [(page_starts,)] = query_database("SELECT page_starts FROM chunks WHERE id = 1")
    assert get_page_number(page_starts, 0) == 7


def test_new_database_has_current_format_version_and_wal_mode():
    store_document("a")
    assert query_database("PRAGMA user_version") == [(FORMAT_VERSION,)]
    assert query_database("PRAGMA journal_mode") == [("wal",)]


def _create_newer_format_database():
    store_document("a")
    with closing(sqlite3.connect(DATABASE_PATH)) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")


@pytest.mark.parametrize(
    ("create_file", "message"),
    [
        (_create_newer_format_database, "newer s4lens"),
        (lambda: DATABASE_PATH.write_text("My notes." * 50), "not an s4lens"),
    ],
)
def test_incompatible_file_is_rejected_without_modification(create_file, message):
    create_file()
    original_bytes = DATABASE_PATH.read_bytes()
    for operation in (lambda: store_document("b"), lambda: query_database("SELECT 1")):
        with pytest.raises(DatabaseError, match=message):
            operation()
    assert DATABASE_PATH.read_bytes() == original_bytes and os.listdir() == [DATABASE_PATH.name]


def test_reader_detects_created_and_replaced_file():
    database = Database(DATABASE_PATH, builtin=False)
    DATABASE_PATH.touch()
    assert database.get_revision() == ""
    for source in ("first", "second"):
        store_document(source)
        assert database.get_revision() and database.fetch_rows("SELECT source FROM documents") == [
            (source,)
        ]
        store_document("only in the log of the file that is deleted next")
        if sys.platform == "win32":
            database.close()
        DATABASE_PATH.unlink()


def test_snapshot_is_isolated_from_later_writes():
    store_document("a")
    database = Database(DATABASE_PATH, builtin=False)
    with DatabaseWriter(DATABASE_PATH) as writer:
        with database.open_snapshot() as revision:
            writer.remove_document(None, "a")
            assert database.get_revision() == revision and database.fetch_rows(
                "SELECT 1 FROM chunks"
            )
        assert database.get_revision() != revision and not database.fetch_rows(
            "SELECT 1 FROM chunks"
        )


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("has_wal_files", [True, False])
def test_database_in_read_only_directory_is_readable(has_wal_files):
    with tempfile.TemporaryDirectory() as directory, start_user_process(NOBODY_USER_ID) as call:
        store_document("a", path=(path := Path(directory, "odd #1 ?%20.db")))
        if not has_wal_files:
            for file in get_wal_and_shm_paths(path):
                file.unlink()
        expected_names = sorted(os.listdir(directory))
        path.chmod(0o666)  # so that only the directory prevents the creation of WAL files
        os.chmod(directory, 0o555)
        assert call("read_sources", path) == ["a"]
        assert sorted(os.listdir(directory)) == expected_names
