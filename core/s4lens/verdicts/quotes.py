"""Selection and ranking of the quotes displayed with a verdict."""

import re
from dataclasses import dataclass

from s4lens.domain.documents import BlockKind
from s4lens.domain.verdicts import Evidence, Origin, Verdict
from s4lens.store import neighborhood
from s4lens.store.database import Database
from s4lens.store.evidence import get_page_number
from s4lens.text.sentences import iter_sentence_ends
from s4lens.text.titles import parse_item_number

MAX_QUOTES = 4
_MAX_QUOTE_CHARS = 500
_ANAPHORA_PATTERN = re.compile(r"(Only then|This|These|That|It|They|Again|Otherwise|See)\b")
# Built-in text has the lowest weight, because it only restates the verdict.
_ORIGIN_WEIGHTS = {
    Origin.PROJECT: 9.0,
    Origin.CATALOG: 4.0,
    Origin.EXTRACTED: 2.0,
    Origin.BUILTIN: 0.7,
}
# Indexed by the number of words that a quote shares with the statement.
_WORD_OVERLAP_SCORES = (0.0, 1.6, 2.2, 2.6)
_WORD_PATTERN = re.compile(r"[a-z0-9_/]{3,}")

# Maps ABAP keywords to the terms that documents use to describe such statements.
_KEYWORD_SYNONYMS = {
    ("select", "join"): "read reads reading select selects selection stored moved",
    ("insert", "update", "modify", "delete"): "write writes writing update updates insert modify",
    ("type", "like", "tables", "structure"): "declaration declarations structure type ddic defines",
    ("call", "submit"): "call calls calling called coding",
    ("using",): "batch input",
    ("exec", "define"): "native view views database",
}
_ABAP_STOP_WORDS = frozenset(
    {"and", "data", "for", "from", "into", "not", "table", "where", "with"}
)


@dataclass(frozen=True, slots=True)
class WeightedQuote:
    """A candidate quote with its context-independent weight and its lowercase words."""

    evidence: Evidence
    weight: float
    words: frozenset[str]


def collect_quotes(database: Database, verdict: Verdict) -> tuple[WeightedQuote, ...]:
    """Return the weighted candidate quotes for `verdict`.

    They are the verdict's evidence, and the distinct short prose sentences around the object's
    top-ranked mentions in `database`. If `verdict` has an origin, sentences from sections with an
    item number that it does not cite are omitted.
    """
    short_name = verdict.name.rpartition("-")[2]
    weighted_evidence: list[tuple[Evidence, float]] = []
    for rank, evidence in enumerate(verdict.evidence):
        is_first_of_origin = all(
            earlier_evidence.origin is not evidence.origin
            for earlier_evidence in verdict.evidence[:rank]
        )
        weight = (
            _ORIGIN_WEIGHTS[evidence.origin]
            + is_first_of_origin
            - 2 * (short_name not in evidence.quote.upper())
        )
        weighted_evidence.append((evidence, weight + _score_quote(evidence, verdict)))
    for mention in neighborhood.iter_entity_mentions(database, verdict.name):
        sentence = _extract_sentence(mention)
        if sentence is None or any(
            _is_duplicate_quote(sentence, evidence) for evidence, _ in weighted_evidence
        ):
            continue
        # Skip uncited simplification items: many mention a common object only incidentally.
        if _is_from_cited_item(sentence, verdict) or not (
            verdict.origin and parse_item_number(sentence.title)
        ):
            weighted_evidence.append(
                (sentence, mention.is_primary + _score_quote(sentence, verdict))
            )
    return tuple(
        WeightedQuote(evidence, weight, frozenset(_WORD_PATTERN.findall(evidence.quote.lower())))
        for evidence, weight in weighted_evidence
    )


def select_quotes(
    quotes: tuple[WeightedQuote, ...], name: str, statement: str
) -> tuple[Evidence, ...]:
    """Return the top `MAX_QUOTES` of `quotes`, by weight and word overlap with `statement`.

    The object's `name` does not count as a shared word.
    """
    words = set(_WORD_PATTERN.findall(statement.lower()))
    for keywords, synonyms in _KEYWORD_SYNONYMS.items():
        if not words.isdisjoint(keywords):
            words.update(synonyms.split())
    words -= _ABAP_STOP_WORDS | {name.lower()}
    ranked_quotes = sorted(
        quotes,
        key=lambda quote: -quote.weight - _WORD_OVERLAP_SCORES[min(len(words & quote.words), 3)],
    )
    return tuple(quote.evidence for quote in ranked_quotes[:MAX_QUOTES])


def _score_quote(evidence: Evidence, verdict: Verdict) -> float:
    """Score `evidence`, preferring short, self-contained prose that names a successor.

    Quotes from the primary simplification item of `verdict` score higher.
    """
    quote = evidence.quote
    return (
        -1.5 * (parse_item_number(evidence.title) in verdict.items[1:])
        + _is_from_cited_item(evidence, verdict)
        + any(successor in quote for successor in verdict.successors) / 2
        - max(quote.find(verdict.name), 0) / _MAX_QUOTE_CHARS
        - len(quote) / _MAX_QUOTE_CHARS
        - 2 * bool(_ANAPHORA_PATTERN.match(quote))
        - (" | " in quote and not quote.startswith(verdict.name))
    )


def _is_from_cited_item(evidence: Evidence, verdict: Verdict) -> bool:
    return parse_item_number(evidence.title) in verdict.items


def _is_duplicate_quote(evidence: Evidence, other_evidence: Evidence) -> bool:
    return evidence.quote in other_evidence.quote or other_evidence.quote in evidence.quote


def _extract_sentence(mention: neighborhood.StoredMention) -> Evidence | None:
    text = mention.text
    start, end = text.rfind("\n", 0, mention.start) + 1, text.find("\n", mention.start)
    end = len(text) if end < 0 else end
    block_kind = mention.layout[text.count("\n", 0, start)]
    if block_kind != BlockKind.TABLE_ROW:
        for boundary in iter_sentence_ends(text, start, end):
            if boundary > mention.start:
                end = boundary
                break
            start = boundary
    quote = text[start:end].strip()
    # Reject headings and lists of names, which are uninformative as quotes.
    is_prose = sum(word.islower() for word in quote.split()) >= 3
    if block_kind == BlockKind.HEADING or not is_prose or len(quote) > _MAX_QUOTE_CHARS:
        return None
    page = get_page_number(mention.page_starts, end - len(quote))
    return Evidence(quote, mention.source, mention.title, page, mention.url, Origin(mention.origin))
