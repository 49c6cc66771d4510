import os
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from s4lens.extraction.llm import CachedLlmResponse
from s4lens.extraction.llm_prompt import TripleClaim
from tests.core.indexing.helpers import (
    CATALOG_CSV,
    STOCK_MARKDOWN,
    assert_database_integrity,
    format_jsonl_records,
    generate_text,
    query_database,
    write_file,
)

SECRET_WORD = "qxzvrk"  # shares no prefix with another term, so FTS5 stores all of it
SECRET_MARKDOWN = f"# Rates of {SECRET_WORD}\n\nThe supplier {SECRET_WORD} reads ZQXZVRK.\n"
# For each file name: the content with the secret word, and the content without it.
CONTENT_VERSIONS = {
    "rates.md": (SECRET_MARKDOWN, "# Rates\n\nThe supplier reads the contract.\n"),
    "long.md": (
        "".join(
            f"# 1.{index} Item\n\n{generate_text(index)} {SECRET_WORD}\n\n" for index in range(60)
        ),
        f"# 1.1 Item\n\n{generate_text(1)}\n",
    ),
    "list.csv": (f"{CATALOG_CSV}ZQXZVRK,table,removed,ZNEW\n", CATALOG_CSV),
    "notes.jsonl": (
        format_jsonl_records(**{"public": "The order is posted.", SECRET_WORD: SECRET_MARKDOWN}),
        format_jsonl_records(public="The order is posted."),
    ),
}


def find_files_with_secret():
    paths = [path for path in Path().rglob("*") if path.parts[0].startswith("graph.db")]
    return [
        path.name
        for path in paths
        if path.is_file() and SECRET_WORD.encode() in path.read_bytes().lower()
    ]


@pytest.mark.parametrize("operation", ["remove", "prune", "update"])
@pytest.mark.parametrize("name", CONTENT_VERSIONS)
def test_deleted_text_is_absent_from_all_database_files(assistant, name, operation):
    write_file("docs/public.md", STOCK_MARKDOWN)
    path = write_file(f"docs/{name}", CONTENT_VERSIONS[name][0])
    assistant.ingest("docs")
    assert find_files_with_secret() == ["graph.db"]

    if operation == "remove":
        assistant.remove_documents(str(path), on_warning=pytest.fail)
    elif operation == "prune":
        path.unlink()
        assert assistant.ingest("docs", prune=True).warnings == ()
    else:
        assert not assistant.ingest(write_file(path, CONTENT_VERSIONS[name][1])).failed

    assert find_files_with_secret() == []
    assert_database_integrity("graph.db")


def test_replaced_upload_is_erased(assistant):
    assistant.ingest_bytes("rates.md", SECRET_MARKDOWN.encode())
    assistant.ingest_bytes("rates.md", STOCK_MARKDOWN.encode())
    assert find_files_with_secret() == []


def test_last_document_is_erased_with_its_file_name(assistant):
    assistant.ingest(path := write_file(f"{SECRET_WORD}.md", SECRET_MARKDOWN))
    assistant.remove_documents(str(path))
    assert find_files_with_secret() == []


def test_open_read_transaction_is_reported_and_next_ingest_erases(assistant, run_cli):
    assistant.ingest(write_file("a.md", SECRET_MARKDOWN), write_file("b.md", STOCK_MARKDOWN))
    with closing(sqlite3.connect("graph.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM chunks").fetchall()
        result = run_cli("remove", "a.md", "--db", "graph.db")
    assert "Removed text may remain" in result.stderr and "read transaction" in result.stderr

    assert assistant.ingest("b.md").warnings == ()
    assert find_files_with_secret() == []


def test_ingest_erases_text_that_another_version_deleted(assistant):
    assistant.ingest(write_file("b.md", STOCK_MARKDOWN))
    with closing(sqlite3.connect("graph.db")) as connection:
        connection.executescript(f"""
            PRAGMA secure_delete = OFF;
            INSERT INTO meta VALUES ('text', '{SECRET_WORD * 5000}');
            DELETE FROM meta WHERE key = 'text';
            UPDATE meta SET value = 'other' WHERE key = 'revision';
        """)
    assert find_files_with_secret()

    assert assistant.ingest("b.md").unchanged == 1
    assert find_files_with_secret() == []


def test_removal_deletes_cache_files_with_content_and_addition_keeps_them(assistant):
    assistant.ingest(write_file("a.md", SECRET_MARKDOWN), write_file("b.md", STOCK_MARKDOWN))
    [(stored_relation,), *_] = query_database(
        "graph.db", "SELECT relation FROM relations ORDER BY id DESC"
    )
    for name, relation in (("stored", stored_relation), ("removed", SECRET_WORD)):
        response = CachedLlmResponse([TripleClaim(0, 0, (0, 1), relation, (2, 3), False)], 1, 1)
        write_file(f"graph.db.llm-cache/{name}.json", msgspec.json.encode(response).decode())
    vector_cache_path = write_file("graph.db-chunks.npz", SECRET_WORD)

    assistant.ingest(write_file("c.md", STOCK_MARKDOWN))
    assert vector_cache_path.exists()

    assistant.remove_documents("a.md")
    assert find_files_with_secret() == []
    assert os.listdir("graph.db.llm-cache") == ["stored.json"]
