"""Removal of duplicate mentions and triples from an extraction."""

from s4lens.domain.graph import Extraction, Triple


def merge_duplicates(extraction: Extraction) -> Extraction:
    """Return `extraction` with only the first of each set of duplicate mentions or triples.

    Triples are duplicates if they have the same head, relation, tail and end offset, even if their
    negation or confidence differs.
    """
    unique_triples: dict[object, Triple] = {}
    for triple in extraction.triples:
        unique_triples.setdefault((triple.head, triple.relation, triple.tail, triple.end), triple)
    return Extraction(
        tuple(dict.fromkeys(extraction.mentions)), tuple(unique_triples.values()), extraction.facts
    )
