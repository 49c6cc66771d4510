"""The few-shot triple extraction prompt, and the parser for its response."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from s4lens.models.llm import Prompt
from s4lens.models.llm_errors import InvalidResponseError

OffsetRange = tuple[int, int]  # start and end character offsets

_INSTRUCTIONS = """\
Write down what the numbered sentences state, one fact a line: number | head | relation | tail
Copy head and tail word for word from that sentence. Each is one name or a short noun phrase. \
Where the sentence has a pronoun, copy the head from the sentence before.
The relation is a verb in its base form or a preposition, of four words at most. Begin it with \
"not" if the sentence denies it.
A sentence with " | " in it is a table row. If there are no facts, reply NONE."""
_EXAMPLES = (
    (
        (
            "The audit team rewrote the report ZAUDIT_LIST for billing.",
            "It no longer reads table ZLEDGER.",
            "Thank you.",
            "ZLEDGER | replaced by ZJOURNAL",
        ),
        "1 | audit team | rewrite | ZAUDIT_LIST\n"
        "1 | ZAUDIT_LIST | for | billing\n"
        "2 | ZAUDIT_LIST | not read | ZLEDGER\n"
        "4 | ZJOURNAL | replace | ZLEDGER",
    ),
    (("See below.",), "NONE"),
    (
        ("Brake discs are supplied by Halden Metals from its plant in Bergen.",),
        "1 | Halden Metals | supply | Brake discs\n1 | plant | in | Bergen",
    ),
)
_TRIPLE_LINE_PATTERN = re.compile(
    r"^\W*(\d{1,4}) *\|([^|\n]+)\| *(not )?([^|\n]{1,40})\|([^|\n]+)\|? *$", re.I | re.M
)
_RELATION_PATTERN = re.compile(r"[^\W\d_]+(?: [^\W\d_]+){0,4}")


class TripleClaim(NamedTuple):
    """A triple parsed from an LLM response.

    Head and tail are stored as offsets, so that the cache contains no document text.
    """

    sentence_index: int
    head_sentence_index: int
    head_span: OffsetRange
    relation: str
    tail_span: OffsetRange
    is_negated: bool


def build_triples_prompt(sentences: Sequence[str]) -> Prompt:
    """Return the few-shot prompt that requests the triples in `sentences`."""
    examples = tuple((_enumerate_sentences(example), response) for example, response in _EXAMPLES)
    return Prompt(_INSTRUCTIONS, _enumerate_sentences(sentences), examples)


def parse_claims(response: str, sentences: Sequence[str]) -> list[TripleClaim]:
    """Parse `response` into claims about `sentences`, skipping invalid lines.

    A valid line cites an existing sentence and has a relation of at most five alphabetic words. Its
    tail must occur in the cited sentence, and its head in that sentence or the previous one. Raise
    `InvalidResponseError` if the response has no triple line and is not NONE.
    """
    lines = _TRIPLE_LINE_PATTERN.findall(response.replace("\r", ""))
    if not lines and not re.fullmatch(r"\W*none\W*", response, re.IGNORECASE):
        raise InvalidResponseError("The LLM response contains neither triples nor NONE.")
    claims = []
    for sentence_number, head, negation, verb, tail in lines:
        sentence_index, relation = (
            int(sentence_number) - 1,
            " ".join(verb.lower().replace("_", " ").split()),
        )
        if not (0 <= sentence_index < len(sentences) and _RELATION_PATTERN.fullmatch(relation)):
            continue
        head_sentence_index = (
            sentence_index
            if _find_phrase_span(head, sentences[sentence_index])
            else max(sentence_index - 1, 0)
        )
        head_span, tail_span = (
            _find_phrase_span(head, sentences[head_sentence_index]),
            _find_phrase_span(tail, sentences[sentence_index]),
        )
        if head_span and tail_span:
            claims.append(
                TripleClaim(
                    sentence_index,
                    head_sentence_index,
                    head_span,
                    relation,
                    tail_span,
                    bool(negation),
                )
            )
    return claims


def _enumerate_sentences(sentences: Sequence[str]) -> dict[str, object]:
    return {str(number): sentence for number, sentence in enumerate(sentences, 1)}


def _find_phrase_span(phrase: str, sentence: str) -> OffsetRange | None:
    pattern = r"\s+".join(map(re.escape, phrase.strip(" \"'`*.").split()))
    match = pattern and re.search(rf"(?<!\w){pattern}(?!\w)", sentence, re.IGNORECASE)
    return match.span() if match else None
