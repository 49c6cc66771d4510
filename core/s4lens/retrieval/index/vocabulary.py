"""English word lookup and similar-word search, based on the default embedder's tokens."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from s4lens.models.embedder import Embedder, Vectors

if TYPE_CHECKING:
    from s4lens.models.minilm import MiniLM

_MAX_VOCABULARY_TOKENS = 20_000
_MIN_SIMILARITY, _MAX_RELATED_WORDS = 0.4, 12
# A prefilter on the first quarter of the dimensions rejects most words at a quarter of the cost.
_PREFIX_DIMENSIONS, _MIN_PREFIX_SIMILARITY = 96, 0.055
_SUFFIXES = ("s", "es", "d", "ed", "ing", "ly", "er", "ers")

RelatedWords = list[tuple[str, float]]


class EnglishVocabulary:
    def __init__(self, model: MiniLM) -> None:
        self._model = model
        self._related_cache: dict[str, RelatedWords] = {}

    def contains_word(self, word: str) -> bool:
        """Return True if `word` is alphabetic and in the vocabulary, with or without a suffix.

        Only `_SUFFIXES` are removed, and at least four letters must remain.
        """
        if not word.isalpha() or self._model.is_in_vocabulary(word):
            return word.isalpha()
        bases = (word.removesuffix(suffix) for suffix in _SUFFIXES if word.endswith(suffix))
        return any(len(base) > 3 and self._model.is_in_vocabulary(base) for base in bases)

    def find_related_words(self, words: Sequence[str]) -> list[RelatedWords]:
        """Return up to `_MAX_RELATED_WORDS` (word, cosine similarity) pairs for each of `words`.

        Similarities exceed `_MIN_SIMILARITY` and are in descending order. A list can include the
        input word itself.
        """
        if uncached_words := [word for word in words if word not in self._related_cache]:
            for word, vector in zip(
                uncached_words, self._model.embed_phrases(uncached_words), strict=True
            ):
                self._related_cache[word] = self._find_nearest_words(vector)
        return [self._related_cache[word] for word in words]

    def _find_nearest_words(self, vector: Vectors) -> RelatedWords:
        words, vectors = self._embedding_table
        (row_indexes,) = (
            vector[:_PREFIX_DIMENSIONS] @ self._prefix_matrix > _MIN_PREFIX_SIMILARITY
        ).nonzero()
        similarities = (vectors.take(row_indexes, axis=0) @ vector).round(4)
        (similar_indexes,) = (similarities > _MIN_SIMILARITY).nonzero()
        top_indexes = similar_indexes[
            np.argsort(-similarities[similar_indexes], kind="stable")[:_MAX_RELATED_WORDS]
        ]
        return [(words[row_indexes[index]], float(similarities[index])) for index in top_indexes]

    @cached_property
    def _embedding_table(self) -> tuple[list[str], Vectors]:
        return self._model.get_word_vectors(_MAX_VOCABULARY_TOKENS)

    @cached_property
    def _prefix_matrix(self) -> Vectors:
        return np.ascontiguousarray(self._embedding_table[1][:, :_PREFIX_DIMENSIONS].T)


@cache
def get_vocabulary(embedder: Embedder) -> EnglishVocabulary | None:
    """Return the cached vocabulary of `embedder`, or None if it is not MiniLM."""
    from s4lens.models.minilm import MiniLM

    return EnglishVocabulary(embedder) if isinstance(embedder, MiniLM) else None
