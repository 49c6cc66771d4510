"""Heuristic pronoun resolution within a section."""

from s4lens.domain.graph import Entity
from s4lens.extraction.sentence_entities import SentenceEntities
from s4lens.extraction.syntax import SentenceToken

_PERSONAL_PRONOUNS = frozenset(("he", "she", "him", "her"))
_IMPERSONAL_PRONOUNS = frozenset(("it", "they", "them", "this", "these", "both"))
_RELATIVE_PRONOUN_TAGS = frozenset(("WDT", "WP"))
_SUBJECT_DEPENDENCIES = ("nsubj", "nsubjpass")


class CoreferenceResolver:
    """Antecedent state for one section.

    Impersonal pronouns resolve to an earlier subject of their sentence, or else to the last
    recorded subject; "he" and "she" resolve to the last recorded person. Both recorded antecedents
    start as the section's topic entities.
    """

    def __init__(self, topic_entities: tuple[Entity, ...]) -> None:
        self._last_subject = self._last_person = topic_entities

    def resolve_pronoun(
        self, token: SentenceToken, sentence_entities: SentenceEntities
    ) -> tuple[Entity, ...]:
        """Return the antecedents of `token`, or an empty tuple if it is no resolvable pronoun.

        `sentence_entities` holds the entities of the token's sentence. A dummy "it" has no
        antecedents.
        """
        verb = token.head
        if token.tag in _RELATIVE_PRONOUN_TAGS:
            is_relative = verb is not None and verb.dep == "relcl"
            return (
                sentence_entities.get_entities(verb.head)
                if is_relative and verb and verb.head
                else ()
            )
        if token.lower in _PERSONAL_PRONOUNS:
            return self._last_person
        if token.lower not in _IMPERSONAL_PRONOUNS or (verb and _is_dummy_subject(token, verb)):
            return ()
        return _find_preceding_subject(token.index, sentence_entities) or self._last_subject

    def update_antecedents(self, sentence_entities: SentenceEntities) -> None:
        """Record the first subject that has entities in `sentence_entities` as the antecedent.

        A proper-noun subject can also become the antecedent of "he" and "she". Call once after each
        sentence.
        """
        for token in sentence_entities.sentence.tokens:
            if token.dep in _SUBJECT_DEPENDENCIES and (
                entities := sentence_entities.get_entities(token)
            ):
                self._last_subject = entities
                if (
                    token.tag == "NNP"
                    and not token.get_dependents("det")
                    and not self._is_last_person(entities)
                ):
                    self._last_person = entities
                return

    def _is_last_person(self, entities: tuple[Entity, ...]) -> bool:
        """Return whether `entities[0]` shares a word, such as a surname, with the last person."""
        return any(
            set(entities[0].name.split()) & set(person.name.split()) for person in self._last_person
        )


def _is_dummy_subject(token: SentenceToken, verb: SentenceToken) -> bool:
    """Return whether `token` is a dummy "it", as in "it is possible to"."""
    clauses = verb.get_dependents("ccomp", "xcomp")
    return token.lower == "it" and any(clause.index > verb.index for clause in clauses)


def _find_preceding_subject(index: int, sentence_entities: SentenceEntities) -> tuple[Entity, ...]:
    subjects = (
        token
        for token in sentence_entities.sentence.tokens[:index]
        if token.dep in _SUBJECT_DEPENDENCIES
    )
    return next(filter(None, map(sentence_entities.get_entities, subjects)), ())
