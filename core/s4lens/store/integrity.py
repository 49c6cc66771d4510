"""Integrity checks that scan the whole database."""

from s4lens.store.database import Database


def find_integrity_errors(database: Database) -> list[str]:
    """Return error messages for the user graph of `database`, or an empty list if it is intact.

    These are up to three corruption errors or, if there are none, one per violated invariant.
    """
    quick_check_errors = [
        row[0] for row in database.fetch_rows("PRAGMA main.quick_check(3)") if row[0] != "ok"
    ]
    if quick_check_errors:
        return quick_check_errors
    return [
        message
        for message, query in _VIOLATION_QUERIES.items()
        if database.fetch_rows(f"{query} LIMIT 1")
    ]


_VIOLATION_QUERIES = {
    "A foreign key references a missing row": "SELECT 1 FROM pragma_foreign_key_check",
    "A chunk is missing from the full-text index": """
        SELECT id FROM main.titled_chunks EXCEPT SELECT id FROM main.chunk_search_docsize""",
    "The full-text index contains a deleted chunk": """
        SELECT id FROM main.chunk_search_docsize EXCEPT SELECT id FROM main.titled_chunks""",
    "A chunk has no vectors": """
        SELECT chunks.id FROM main.chunks JOIN main.sections ON sections.id = section_id
        JOIN main.documents ON documents.id = document_id WHERE origin = 'extracted'
        EXCEPT SELECT chunk_id FROM main.chunk_vectors""",
    "An entity has no edge": """
        SELECT id FROM main.entities
        WHERE NOT EXISTS (SELECT 1 FROM main.mentions WHERE entity_id = entities.id)
        AND NOT EXISTS (SELECT 1 FROM main.relations WHERE head_id = entities.id)
        AND NOT EXISTS (SELECT 1 FROM main.relations WHERE tail_id = entities.id)
        AND NOT EXISTS (SELECT 1 FROM main.facts WHERE entity_id = entities.id)""",
}
