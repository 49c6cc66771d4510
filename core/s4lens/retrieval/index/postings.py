"""Positional postings lists for terms and phrases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from s4lens.retrieval.arrays import Scores, find_run_starts, union_ids
from s4lens.store.search import GraphReader
from s4lens.store.search_terms import CHUNK_SHIFT, OFFSET_BITS, fetch_term_occurrences
from s4lens.store.search_vectors import IdArray

# Postings of this length are too slow to read, so such terms rely on dense retrieval.
MAX_OCCURRENCES = 8_000
TITLE_BOOST = 2.0
WINDOW_BITS = 4  # sliding windows of 32 words with a stride of 16
_BM25_K1 = 0.9  # term frequency saturation


@dataclass(frozen=True)
class Postings:
    occurrences: IdArray
    chunk_ids: IdArray
    tf_scores: Scores  # saturated term frequency per chunk, from 0 to 1
    is_common: bool  # the term reached MAX_OCCURRENCES, and the arrays are empty

    @classmethod
    def from_occurrences(cls, occurrences: IdArray, is_common: bool = False) -> Postings:
        """Build postings from sorted, packed `occurrences`, or empty ones if `is_common`."""
        occurrences = occurrences[:0] if is_common else occurrences
        chunk_ids = occurrences >> CHUNK_SHIFT
        starts = find_run_starts(chunk_ids)
        is_title = (occurrences >> OFFSET_BITS) & 1
        term_frequencies = np.add.reduceat(np.where(is_title, TITLE_BOOST, 1.0), starts)
        return cls(
            occurrences,
            chunk_ids[starts],
            term_frequencies / (term_frequencies + _BM25_K1),
            is_common,
        )

    @cached_property
    def window_ids(self) -> IdArray:
        """The sorted IDs of the sliding windows that contain the term."""
        first_window_ids = self.occurrences >> WINDOW_BITS
        return union_ids([first_window_ids, first_window_ids + 1])

    @cached_property
    def title_chunk_ids(self) -> IdArray:
        """The IDs of the chunks whose title contains the term."""
        return union_ids(
            [self.occurrences[(self.occurrences >> OFFSET_BITS) & 1 == 1] >> CHUNK_SHIFT]
        )

    def __bool__(self) -> bool:
        return self.is_common or len(self.chunk_ids) > 0


EMPTY_POSTINGS = Postings.from_occurrences(np.zeros(0, np.int64))


def read_postings(graph: GraphReader, term: str) -> Postings:
    """Read the postings of `term` from the full-text index of `graph`.

    A term with `MAX_OCCURRENCES` or more occurrences gets empty postings with `is_common` set.
    """
    if not (occurrence_text := fetch_term_occurrences(graph, term, MAX_OCCURRENCES)):
        return EMPTY_POSTINGS
    occurrences = np.fromstring(occurrence_text, np.int64, sep=" ")
    return Postings.from_occurrences(np.sort(occurrences), len(occurrences) == MAX_OCCURRENCES)


def intersect_phrase_postings(word_postings: Sequence[Postings]) -> Postings:
    """Return the postings of the phrase whose consecutive words have `word_postings`.

    The result is empty if any of the words is common.
    """
    starts = (postings.occurrences - offset for offset, postings in enumerate(word_postings))
    return Postings.from_occurrences(
        reduce(lambda left, right: np.intersect1d(left, right, assume_unique=True), starts)
    )


def union_postings(form_postings: Sequence[Postings]) -> Postings:
    """Return the union of `form_postings`, or empty, common postings if any of them is common."""
    merged_occurrences = union_ids([postings.occurrences for postings in form_postings])
    return Postings.from_occurrences(
        merged_occurrences, any(postings.is_common for postings in form_postings)
    )
