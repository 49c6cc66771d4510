"""English word and lemma lookup, built from the tables of spaCy's lemmatizer."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

_PARTS_OF_SPEECH = ("verb", "noun", "adj", "adv")
_CONTRACTION_LEMMAS = {"'s": "be", "’s": "be", "'re": "be", "’re": "be"}


class Lexicon:
    """English lemmas, inflection rules and stop words."""

    def __init__(
        self,
        lemma_index: Mapping[str, Any],
        irregular_forms: Mapping[str, Any],
        suffix_rules: Mapping[str, Any],
        stop_words: frozenset[str],
    ) -> None:
        self.stop_words = stop_words
        self._lemmas = {
            part_of_speech: frozenset(lemma_index.get(part_of_speech, ()))
            for part_of_speech in _PARTS_OF_SPEECH
        }
        self._irregular_forms = {
            part_of_speech: irregular_forms.get(part_of_speech, {})
            for part_of_speech in _PARTS_OF_SPEECH
        }
        self._suffix_rules = {
            part_of_speech: suffix_rules.get(part_of_speech, ())
            for part_of_speech in _PARTS_OF_SPEECH
        }
        self._find_lemma_cached = lru_cache(maxsize=100_000)(self._find_lemma)

    def find_verb_lemma(self, word: str) -> str | None:
        """Return the infinitive of lowercase `word`, or None if it cannot be a verb."""
        return _CONTRACTION_LEMMAS.get(word) or self._find_lemma_cached(word, "verb")

    def is_english_word(self, word: str) -> bool:
        """Return whether lowercase `word` is a stop word or has a known lemma."""
        return word in self.stop_words or any(
            self._find_lemma_cached(word, part_of_speech) for part_of_speech in _PARTS_OF_SPEECH
        )

    def _find_lemma(self, word: str, part_of_speech: str) -> str | None:
        if lemmas := self._irregular_forms[part_of_speech].get(word):
            return str(lemmas[0])
        if word in self._lemmas[part_of_speech]:
            return word
        candidate_lemmas = (
            word.removesuffix(suffix) + replacement
            for suffix, replacement in self._suffix_rules[part_of_speech]
            if word.endswith(suffix)
        )
        return next(
            (lemma for lemma in candidate_lemmas if lemma in self._lemmas[part_of_speech]),
            None,
        )
