"""The entities that a sentence mentions: ABAP names, proper names and merged noun phrases."""

from collections.abc import Sequence

from s4lens.domain.graph import Entity, Mention
from s4lens.extraction.lexicon import Lexicon
from s4lens.extraction.proper_names import iter_proper_names
from s4lens.extraction.syntax import ParsedSentence, SentenceToken, make_word_set
from s4lens.text.abap_names import create_concept

_MODIFIER_DEPENDENCIES = ("compound", "amod", "nmod")
_DEICTIC_WORDS = make_word_set("following above below respective corresponding such other same")


class SentenceEntities:
    """The concept mentions of a sentence, and the entities that each token denotes."""

    def __init__(self, sentence: ParsedSentence, lexicon: Lexicon) -> None:
        self.sentence = sentence
        self.concepts: list[Mention] = []
        self._lexicon = lexicon
        self._entities_by_token: dict[SentenceToken, tuple[Entity, ...]] = {}
        for token in sentence.tokens:
            if token.names:
                self._entities_by_token[token] = tuple(name.entity for name in token.names)
        for run in iter_proper_names(sentence.tokens, lexicon):
            if not all(token.names for token in run):
                self._add_concept(run)
        for token in sentence.tokens:
            if (
                token.is_noun
                and token.dep not in _MODIFIER_DEPENDENCIES
                and token not in self._entities_by_token
            ):
                self._add_concept(self._get_noun_phrase(token))

    def get_entities(self, token: SentenceToken) -> tuple[Entity, ...]:
        """Return the entities that `token` denotes.

        "The table KONV" denotes KONV, regardless of which word the parser made the head.
        """
        if not token.names:
            for child in token.get_dependents("appos", "nummod", "compound"):
                if child.names and (child.dep != "compound" or token.index == child.index + 1):
                    return self._entities_by_token[child]
        return self._entities_by_token.get(token, ())

    def _get_noun_phrase(self, head: SentenceToken) -> Sequence[SentenceToken]:
        tokens, start_index = self.sentence.tokens, head.index
        while start_index and self._is_modifier(tokens[start_index - 1], head):
            start_index -= 1
        return tokens[start_index : head.index + 1]

    def _is_modifier(self, token: SentenceToken, head: SentenceToken) -> bool:
        return (
            token.dep in _MODIFIER_DEPENDENCIES
            and token.head is not None
            and token.index < token.head.index <= head.index
            and not token.names
            and token.lower not in _DEICTIC_WORDS
            and token.lower not in self._lexicon.stop_words
        )

    def _add_concept(self, run: Sequence[SentenceToken]) -> None:
        start, end, offset = run[0].start, run[-1].end, self.sentence.span.start
        entity = create_concept(self.sentence.text[start - offset : end - offset])
        if entity and entity.name not in self._lexicon.stop_words:
            self.concepts.append(Mention(entity, start, end))
            for token in run:
                self._entities_by_token.setdefault(token, (entity,))
