"""Spelling correction for query words. It never corrects a word to an identifier."""

from string import ascii_lowercase

from s4lens.retrieval.index.corpus import Corpus
from s4lens.retrieval.index.tokenization import STOP_WORDS, get_stems
from s4lens.retrieval.index.vocabulary import EnglishVocabulary
from s4lens.store.search_terms import filter_indexed_terms

_CORRECTABLE_LENGTHS = range(5, 25)


def correct_spelling(corpus: Corpus, word: str, vocabulary: EnglishVocabulary | None) -> str | None:
    """Return a correction that is one edit from `word` and whose stem is in `corpus`, or None.

    The stem that occurs in the most chunks is preferred. Only words of 5 to 24 ASCII letters are
    corrected, with the edits of `_generate_edit_candidates`, and never to an identifier. If
    `vocabulary` is given, only its words are candidates.
    """
    if not (word.isascii() and word.isalpha() and len(word) in _CORRECTABLE_LENGTHS):
        return None
    candidates = _generate_edit_candidates(word)
    if vocabulary:
        candidates = list(filter(vocabulary.contains_word, candidates))
    words_by_term = dict(zip(get_stems(candidates), candidates, strict=True))
    postings_by_term = {
        term: corpus.get_postings(((term,),))
        for term in filter_indexed_terms(corpus.graph, words_by_term)
    }
    for term in sorted(
        postings_by_term, key=lambda term: (corpus.compute_idf(postings_by_term[term]), term)
    ):
        if words_by_term[term] in STOP_WORDS or _has_lowercase_occurrence(
            corpus, term, words_by_term[term]
        ):
            return words_by_term[term]
    return None


def _generate_edit_candidates(word: str) -> list[str]:
    """Return the transpositions, insertions, deletions and substitutions of `word`.

    The first letter is fixed, and no letter is appended. If `word` has at most six letters, only
    doubled letters are deleted and none is substituted.
    """
    splits = [(word[:index], word[index:]) for index in range(1, len(word))]
    candidates = {head + tail[1] + tail[0] + tail[2:] for head, tail in splits[:-1]}
    candidates |= {head + tail[1:] for head, tail in splits if len(word) > 6 or head[-1] == tail[0]}
    candidates |= {head + letter + tail for head, tail in splits for letter in ascii_lowercase}
    if len(word) > 6:
        candidates |= {
            head + letter + tail[1:] for head, tail in splits for letter in ascii_lowercase
        }
    return sorted(candidates)


def _has_lowercase_occurrence(corpus: Corpus, term: str, word: str) -> bool:
    """Return True if `term` is common in `corpus`, or a prefix of `word` occurs in lowercase.

    Only the first 20 chunks with `term` are checked.
    """
    postings = corpus.get_postings(((term,),))
    sampled_chunks = corpus.get_chunks(postings.chunk_ids[:20].tolist())
    return postings.is_common or any(
        word[: max(len(term) - 1, 4)] in chunk.text for chunk in sampled_chunks
    )
