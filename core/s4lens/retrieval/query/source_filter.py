"""Restriction of a search to the documents that match source patterns."""

from collections.abc import Sequence

import numpy as np

from s4lens.files.patterns import matches_path, matches_whole_text
from s4lens.store import search
from s4lens.store.search import GraphReader
from s4lens.store.search_vectors import IdArray


def find_source_chunks(graph: GraphReader, patterns: Sequence[str]) -> IdArray:
    """Return the sorted chunk IDs of the documents in `graph` that match any of `patterns`.

    A pattern is a case-insensitive glob for a source, a file or directory in its path, or a title.
    """
    document_ids = [
        document_id
        for document_id, source, title in search.fetch_documents(graph)
        if matches_path(source, patterns) or matches_whole_text(title, patterns)
    ]
    return np.array(sorted(search.fetch_document_chunk_ids(graph, document_ids)), np.int64)
