"""Removal of documents from the graph."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePath

from s4lens.errors import InputError
from s4lens.indexing.discovery import escape_surrogates, get_canonical_path
from s4lens.indexing.erasure import erase_deleted_text
from s4lens.indexing.file_matching import UPLOAD_PREFIX
from s4lens.indexing.session import open_write_session
from s4lens.settings import Settings
from s4lens.store import inventory
from s4lens.store.database import Database

DocumentKey = tuple[str | None, str]  # (file path, source)
type _DocumentKeyIndex[Name] = defaultdict[Name, list[DocumentKey]]


def remove_documents(
    settings: Settings, names: Sequence[str], on_warning: Callable[[str], None]
) -> list[str]:
    """Remove the documents that match `names` from `settings.db` and return their sources.

    A name is a document source, a file or a directory. Raise InputError and remove nothing if any
    name is unknown or ambiguous. Call `on_warning` if the text cannot be erased from the database
    files or caches.
    """
    if names and not os.path.exists(settings.db):
        raise InputError(f"Nothing has been ingested: {settings.db} does not exist.")
    with open_write_session(settings.db) as session:
        resolver = _DocumentResolver(session.database)
        document_keys = dict.fromkeys(key for name in names for key in resolver.resolve_name(name))
        if document_keys:
            with session.writer.open_transaction():
                for file_path, source in document_keys:
                    session.writer.remove_document(file_path, source)
            for warning in erase_deleted_text(session, settings):
                on_warning(warning)
    return [source for _, source in document_keys]


class _DocumentResolver:
    """An index of documents by source, file path and parent directory."""

    def __init__(self, database: Database) -> None:
        files = {file.path: file for file in inventory.list_files(database)}
        self._keys_by_source: _DocumentKeyIndex[str] = defaultdict(list)
        self._keys_by_canonical_path: _DocumentKeyIndex[PurePath] = defaultdict(list)
        self._keys_by_source_path: _DocumentKeyIndex[PurePath] = defaultdict(list)
        for key in inventory.list_document_keys(database):
            self._keys_by_source[key[1]].append(key)
            if file := files.get(key[0] or ""):
                self._add_to_path_index(self._keys_by_canonical_path, file.path, key)
                self._add_to_path_index(self._keys_by_source_path, file.source, key)

    def resolve_name(self, name: str) -> list[DocumentKey]:
        """Return the keys of the documents that match `name`.

        Try the document source, then the canonical path, then the path as passed to ingest. A
        directory path matches all documents below it. Raise InputError if `name` is unknown or
        ambiguous.
        """
        source_matches = self._keys_by_source.get(escape_surrogates(name), [])
        if len(source_matches) > 1:
            file_paths = ", ".join(str(file_path) for file_path, _ in source_matches)
            raise InputError(f"{name} is in several files: {file_paths}. Pass one of these paths.")
        is_upload = name.startswith(UPLOAD_PREFIX)
        document_keys = name.strip() and (
            source_matches
            or self._keys_by_canonical_path.get(
                PurePath(name if is_upload else get_canonical_path(name))
            )
            or self._keys_by_source_path.get(PurePath(escape_surrogates(name)))
        )
        if not document_keys:
            raise InputError(f'No document matches "{name}". `s4lens sources` lists them.')
        return document_keys

    @staticmethod
    def _add_to_path_index(index: _DocumentKeyIndex[PurePath], path: str, key: DocumentKey) -> None:
        for path_prefix in (PurePath(path), *PurePath(path).parents):
            if path_prefix.name not in ("", ".."):  # these do not identify a directory
                index[path_prefix].append(key)
