"""Erasure of removed and replaced text from the database and its cache files."""

from dataclasses import replace

import msgspec

from s4lens.errors import DatabaseError
from s4lens.indexing.session import WriteSession
from s4lens.settings import Settings
from s4lens.store import erasure

_RETRY_ADVICE = "The next `s4lens ingest` or `s4lens remove` erases it."


def erase_deleted_text(session: WriteSession, settings: Settings) -> list[str]:
    """Erase deleted text from the database of `session` and from its vector and LLM caches.

    `settings` locates the LLM cache. Return warnings about files that may still contain the text.
    """
    if not erasure.is_erasure_pending(session.database):
        return []
    warnings = []
    try:
        for path in erasure.list_vector_cache_paths(session.path):
            path.unlink(missing_ok=True)
        _evict_llm_responses(session, settings)
    except OSError as error:
        warnings.append(
            f"Cannot delete the cache file {error.filename}, which may hold data from removed "
            f"text: {error.strerror}. Delete it manually."
        )
    try:
        if not session.writer.erase_deleted_text():
            warnings.append(
                f"Removed text may remain in {session.path} and its -wal file, because another "
                f"process has a read transaction open. {_RETRY_ADVICE}"
            )
    except DatabaseError as error:
        warnings.append(f"Removed text may remain in {session.path}. {error} {_RETRY_ADVICE}")
    return warnings


def _evict_llm_responses(session: WriteSession, settings: Settings) -> None:
    """Delete each cached LLM response that is invalid or has a relation name not in the graph.

    Relation names are the only text in a response. Other responses are kept to avoid LLM requests.
    """
    if not any(session.path.parent.glob("*.llm-cache")):  # avoids importing the LLM client
        return
    from s4lens.extraction.llm import CachedLlmResponse, get_cache_directory

    relation_names = erasure.list_relation_names(session.database)
    for path in get_cache_directory(replace(settings, scheduler=None)).glob("*.json"):
        try:
            claims = msgspec.json.decode(path.read_bytes(), type=CachedLlmResponse).claims
        except msgspec.DecodeError:
            claims = None
        if claims is None or any(claim.relation not in relation_names for claim in claims):
            path.unlink()
