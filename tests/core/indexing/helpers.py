"""Sample documents, and database dumps that are independent of row IDs."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

from s4lens.store.database import Database
from s4lens.store.integrity import find_integrity_errors

PRICING_MARKDOWN = "# Pricing\n\nTable ZOLD_PRICE is obsolete. Use table ZNEW_PRICE instead.\n"
STOCK_MARKDOWN = "# Stock\n\nThe warehouse team rewrote the report ZSTOCK_LIST for billing.\n"
CATALOG_CSV = "object,type,status,successor\nZOLD_PRICE,table,removed,ZCAT_PRICE\n"

_CHUNK_KEY_COLUMNS = "d.source, d.file, s.position, c.position"
_CHUNK_JOINS = """chunks c JOIN sections s ON s.id = c.section_id
    JOIN documents d ON d.id = s.document_id"""
_CONTENT_QUERIES = {
    "files": "SELECT path, source, content_hash FROM files",
    "documents": "SELECT source, title, url, origin, file, content_hash FROM documents",
    "chunks": f"""SELECT {_CHUNK_KEY_COLUMNS}, s.title, text, layout, page_starts, vectors
        FROM {_CHUNK_JOINS} LEFT JOIN chunk_vectors ON chunk_id = c.id""",
    "entities": """SELECT name, type, vector
        FROM entities LEFT JOIN entity_vectors ON entity_id = id""",
    "mentions": f"""SELECT {_CHUNK_KEY_COLUMNS}, name, about, start, end FROM {_CHUNK_JOINS}
        JOIN mentions ON chunk_id = c.id JOIN entities e ON e.id = entity_id""",
    "relations": f"""SELECT {_CHUNK_KEY_COLUMNS}, h.name, relation, t.name, negated,
        confidence, start, end, vector FROM {_CHUNK_JOINS} JOIN relations r ON chunk_id = c.id
        JOIN entities h ON h.id = head_id JOIN entities t ON t.id = tail_id
        LEFT JOIN relation_vectors ON relation_id = r.id""",
    "facts": f"""SELECT {_CHUNK_KEY_COLUMNS}, name, kind, attribute, value, qualifier, start, end
        FROM {_CHUNK_JOINS}
        JOIN facts ON chunk_id = c.id JOIN entities e ON e.id = entity_id""",
    "terms": f"""SELECT {_CHUNK_KEY_COLUMNS}, term, col, offset
        FROM {_CHUNK_JOINS} JOIN chunk_terms ON doc = c.id""",
}


def write_file(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def format_jsonl_records(**texts):
    return "".join(
        json.dumps({"id": record_id, "text": text}) + "\n" for record_id, text in texts.items()
    )


def generate_text(seed, sentence_count=3):
    choose = random.Random(seed).choice
    nouns = ["order", "invoice", "warehouse", "contract", "planner", "ledger", "shipment"]
    verbs = ["updates", "replaces", "reads", "locks", "posts"]
    return " ".join(
        f"The {choose(nouns)} {choose(verbs)} the {choose(nouns)} in ZTAB_{seed}_{index}."
        for index in range(sentence_count)
    )


def query_database(path, sql, *parameters):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql, parameters).fetchall()


def dump_database(path):
    """Map content types, such as "chunks", to their sorted rows in the database at `path`.

    The result is independent of row IDs and ingestion order.
    """
    return {
        name: sorted(query_database(path, sql), key=repr) for name, sql in _CONTENT_QUERIES.items()
    }


def assert_database_integrity(path):
    assert query_database(path, "PRAGMA integrity_check") == [("ok",)]
    query_database(
        path, "INSERT INTO chunk_search (chunk_search, rank) VALUES ('integrity-check', 1)"
    )
    with closing(Database(Path(path), builtin=False)) as database:
        assert find_integrity_errors(database) == []


def get_report_counts(report):
    return report.added, report.updated, report.unchanged, report.removed
