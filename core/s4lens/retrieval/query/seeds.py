"""Entity linking for questions, without a parser."""

from s4lens.domain.documents import BlockKind
from s4lens.domain.graph import EntityType
from s4lens.retrieval.index.corpus import Corpus
from s4lens.retrieval.index.tokenization import STOP_WORDS, WORD_PATTERN, get_stems
from s4lens.retrieval.query.parsing import iter_name_tokens
from s4lens.retrieval.query.terms import SynonymTable
from s4lens.retrieval.results import Seed
from s4lens.store import search
from s4lens.store.search import StoredChunk, StoredEntity
from s4lens.text.abap_names import normalize_concept_name

_MAX_SEEDS = 12
_MAX_TITLE_WORDS, _MAX_SCANNED_WORDS = 12, 80
_MAX_SAMPLED_CHUNKS = 40


def find_name_seeds(text: str, corpus: Corpus, synonyms: SynonymTable) -> list[Seed]:
    """Return up to `_MAX_SEEDS` seeds for the objects and notes of `corpus` that `text` names.

    Case is ignored. Stop words, words in `synonyms`, and words that `corpus` mostly uses as
    ordinary words are skipped, as are names nested in a longer one.
    """
    spans_by_name = dict(reversed(list(iter_name_tokens(text))))
    seeds = [
        Seed(entity, *spans_by_name[entity.name])
        for entity in search.fetch_entities_by_name(corpus.graph, spans_by_name)
        if entity.type != EntityType.CONCEPT and _is_used_as_name(entity, corpus, synonyms)
    ]
    return _select_outermost_seeds(seeds)


def find_title_seeds(text: str, corpus: Corpus) -> list[Seed]:
    """Return seeds for the phrases in `text` that are section subjects in `corpus`.

    A phrase has up to `_MAX_TITLE_WORDS` words, does not start with a lowercase letter and is not a
    stop word. Only the first `_MAX_SCANNED_WORDS` words are scanned, and up to `_MAX_SEEDS`
    outermost phrases are kept.
    """
    word_matches = list(WORD_PATTERN.finditer(text))[:_MAX_SCANNED_WORDS]
    spans_by_name = {
        normalize_concept_name(text[first_word.start() : last_word.end()]): (
            first_word.start(),
            last_word.end(),
        )
        for index, first_word in enumerate(word_matches)
        if not first_word[0][0].islower()
        for last_word in word_matches[index : index + _MAX_TITLE_WORDS]
    }
    entities = (
        search.fetch_entities_by_name(corpus.graph, spans_by_name.keys() - STOP_WORDS)
        if spans_by_name
        else []
    )
    return _select_outermost_seeds(
        [Seed(entity, *spans_by_name[entity.name]) for entity in entities if entity.is_subject]
    )


def is_object_entity(entity: StoredEntity, corpus: Corpus) -> bool:
    """Return True if `entity` is likely an object or note, not an acronym or English word.

    It must have facts, a non-letter in its name, or a name of four or more letters that is not in
    the vocabulary of `corpus`.
    """
    name, vocabulary = entity.name, corpus.vocabulary
    is_word = vocabulary is not None and vocabulary.contains_word(name.lower())
    return entity.has_facts or not name.isalpha() or (len(name) > 3 and not is_word)


def _is_used_as_name(entity: StoredEntity, corpus: Corpus, synonyms: SynonymTable) -> bool:
    """Return True if a sample of `corpus` uses the name of `entity` mostly as an identifier.

    STATUS and LIPS are both English words, but documents use only STATUS as a word. Stop words and
    words in `synonyms` are never names; other names with a non-letter always are. If the sample is
    empty, return whether `entity` has facts.
    """
    word = entity.name.lower()
    (stem,) = get_stems([word])
    if word in STOP_WORDS or (word.isalnum() and stem in synonyms):
        return False
    if not word.isalpha():
        return True
    postings = corpus.get_postings(((stem,),))
    texts = list(
        map(_strip_code_lines, corpus.get_chunks(postings.chunk_ids[:_MAX_SAMPLED_CHUNKS].tolist()))
    )
    word_usage_count = sum(word in text or word.capitalize() in text for text in texts)
    return sum(entity.name in text for text in texts) > word_usage_count or (
        not texts and entity.has_facts
    )


def _strip_code_lines(chunk: StoredChunk) -> str:
    """Return the text of `chunk` without code lines, where case does not indicate an identifier."""
    if BlockKind.CODE not in chunk.layout:
        return chunk.text
    lines = zip(chunk.text.split("\n"), chunk.layout, strict=False)
    return "\n".join(line for line, kind in lines if kind != BlockKind.CODE)


def _select_outermost_seeds(seeds: list[Seed]) -> list[Seed]:
    """Return the `seeds` that are not nested in a longer one, in text order.

    At most `_MAX_SEEDS` are kept, preferring entities with facts.
    """
    outermost_seeds: list[Seed] = []
    for seed in sorted(seeds, key=lambda seed: (seed.start, -seed.end, seed.entity.type)):
        if not outermost_seeds or seed.end > outermost_seeds[-1].end:
            outermost_seeds.append(seed)
    return sorted(
        sorted(outermost_seeds, key=lambda seed: not seed.entity.has_facts)[:_MAX_SEEDS],
        key=outermost_seeds.index,
    )
