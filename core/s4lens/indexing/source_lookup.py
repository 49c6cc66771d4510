"""Lookup of ingested documents by a name that a user typed."""

from collections.abc import Sequence

from s4lens.domain.ingestion import Source, get_document_name


def find_sources(sources: Sequence[Source], name: str) -> list[Source]:
    """Return the `sources` whose path equals `name`, else those with that file name or title.

    File names and titles are compared ignoring case.
    """
    return [source for source in sources if source.source == name] or [
        source
        for source in sources
        if name.casefold() in (get_document_name(source.source).casefold(), source.title.casefold())
    ]
