"""spaCy's tagger and dependency parser, applied to pre-tokenized sentences."""

from collections.abc import Sequence

import spacy
from spacy.tokens import Doc

from s4lens.domain.graph import EntityType
from s4lens.errors import ModelError
from s4lens.extraction.lexicon import Lexicon
from s4lens.extraction.syntax import ParsedSentence, SentenceToken

_EXCLUDED_COMPONENTS = ("ner", "senter", "attribute_ruler")
_LEMMA_TABLES = ("lemma_index", "lemma_exc", "lemma_rules")
_SENTENCE_BATCH_SIZE = 64
# Parsing is most accurate when names are replaced by words from the training data.
_PLACEHOLDER_WORDS = {EntityType.OBJECT: "IBM", EntityType.NOTE: "12"}


class DependencyParser:
    """A spaCy pipeline, and the lexicon built from its lemmatizer tables."""

    def __init__(self, pipeline: str) -> None:
        try:
            self._nlp = spacy.load(pipeline, exclude=_EXCLUDED_COMPONENTS, disable=["lemmatizer"])
        except (OSError, ValueError) as error:
            raise ModelError(f"Cannot load the spaCy pipeline {pipeline}: {error}") from error
        if missing_components := {"tagger", "parser", "lemmatizer"} - set(
            self._nlp.component_names
        ):
            raise ModelError(
                f"The spaCy pipeline {pipeline} is missing required components: "
                f"{', '.join(sorted(missing_components))}."
            )
        lookups = self._nlp.get_pipe("lemmatizer").lookups  # type: ignore[attr-defined]
        lemma_index, irregular_forms, suffix_rules = (
            lookups.get_table(name, {}) for name in _LEMMA_TABLES
        )
        self.lexicon = Lexicon(
            lemma_index, irregular_forms, suffix_rules, frozenset(self._nlp.Defaults.stop_words)
        )

    def parse(self, sentences: Sequence[ParsedSentence]) -> None:
        """Set the tag, dependency, head and children of each token in `sentences`.

        Sentences that are identical after name substitution are parsed once.
        """
        sentences_by_words: dict[tuple[str, ...], list[ParsedSentence]] = {}
        for sentence in sentences:
            sentences_by_words.setdefault(tuple(map(_get_parser_word, sentence.tokens)), []).append(
                sentence
            )
        string_store = self._nlp.vocab.strings
        with self._nlp.memory_zone():  # prevents unbounded growth of spaCy's string store
            docs = self._nlp.pipe(
                map(self._build_doc, sentences_by_words), batch_size=_SENTENCE_BATCH_SIZE
            )
            for doc, sentence_group in zip(docs, sentences_by_words.values(), strict=True):
                tag_and_dependency_ids = doc.to_array(["TAG", "DEP"]).tolist()
                head_offsets = doc.to_array("HEAD").astype("int64").tolist()
                for sentence in sentence_group:
                    for token, (tag, dep), head_offset in zip(
                        sentence.tokens, tag_and_dependency_ids, head_offsets, strict=True
                    ):
                        token.tag, token.dep = string_store[tag], string_store[dep]
                        if head_offset:
                            token.head = sentence.tokens[token.index + head_offset]
                            token.head.children.append(token)

    def _build_doc(self, words: tuple[str, ...]) -> Doc:
        sentence_starts: list[bool | int | None] = [True, *[False] * (len(words) - 1)]
        return Doc(self._nlp.vocab, words=list(words), sent_starts=sentence_starts)


def _get_parser_word(token: SentenceToken) -> str:
    return (
        _PLACEHOLDER_WORDS[token.names[0].entity.type]
        if token.names
        else token.text.replace("’", "'")
    )
