"""Rule-based detection of capitalized names such as "Journal of Mathematical Physics"."""

from collections.abc import Iterator, Sequence

from s4lens.extraction.lexicon import Lexicon
from s4lens.extraction.syntax import SentenceToken, make_word_set

_MAX_NAME_TOKENS = 14
_NAME_PARTICLES = make_word_set(
    "de del della der des di do dos du da la le les el al van von den ibn bin y 's ’s . &"
)
_WEAK_CONNECTORS = frozenset(("and", "in", "at", "to", "from", "with", "on"))
_CONNECTORS = _WEAK_CONNECTORS | {"of", "the", "for", "a", "an"}
_QUOTES = frozenset('"“”')

TokenRun = Sequence[SentenceToken]


def iter_proper_names(tokens: Sequence[SentenceToken], lexicon: Lexicon) -> Iterator[TokenRun]:
    """Yield the token runs of the proper names in `tokens`: quoted names, then capitalized runs.

    `lexicon` identifies words that are capitalized only because they start the sentence. For each
    capitalized run, the most likely segmentation comes first, followed by overlapping alternatives
    that a title might match.
    """
    yield from _iter_quoted_names(tokens)
    for run in _iter_capitalized_runs(tokens, lexicon):
        parts = _split_run(run, _CONNECTORS)
        candidate_runs = [*_split_run(run, _WEAK_CONNECTORS), run]
        candidate_runs += [part for part in parts if len(part) > 1 or part is parts[-1]]
        candidate_runs += [part[1:] for part in parts if len(part) > 2]  # "King Lothair II"
        candidate_runs += _split_run(run, frozenset(("'s", "’s")))
        trimmed_runs = (_trim_run(name, _CONNECTORS | _NAME_PARTICLES) for name in candidate_runs)
        yield from {(name[0].index, len(name)): name for name in trimmed_runs if name}.values()


def _iter_quoted_names(tokens: Sequence[SentenceToken]) -> Iterator[TokenRun]:
    quote_indexes = [token.index for token in tokens if token.text in _QUOTES]
    for open_index, close_index in zip(quote_indexes[::2], quote_indexes[1::2], strict=False):
        run = tokens[open_index + 1 : close_index]
        if 1 < len(run) <= _MAX_NAME_TOKENS and run[0].text[0].isupper() and not run[0].names:
            yield run


def _iter_capitalized_runs(tokens: Sequence[SentenceToken], lexicon: Lexicon) -> Iterator[TokenRun]:
    run: list[SentenceToken] = []
    for token in tokens:
        if _is_capitalized(token, lexicon) or (run and _can_extend_run(run, token)):
            run.append(token)
        elif run:
            yield from _finalize_run(run, lexicon)
            run = []
    yield from _finalize_run(run, lexicon)


def _is_capitalized(token: SentenceToken, lexicon: Lexicon) -> bool:
    if token.names:  # An acronym can be part of a proper name; a list or technical name cannot.
        return token.text.isalpha() and token.text.isupper()
    is_sentence_opener = token.index == 0 and (
        token.lower in lexicon.stop_words or token.tag == "VB"
    )
    return token.text[0].isupper() and not is_sentence_opener and token.text != "I"


def _can_extend_run(run: TokenRun, token: SentenceToken) -> bool:
    if token.text == ".":
        return len(run[-1].text) <= 2
    if token.text.isdigit() or token.text == "I":
        return run[-1].text[0].isupper() and not token.names
    return token.text in _CONNECTORS or token.text in _NAME_PARTICLES


def _finalize_run(run: TokenRun, lexicon: Lexicon) -> Iterator[TokenRun]:
    run = _trim_run(run, _CONNECTORS | _NAME_PARTICLES)
    if not run or len(run) > _MAX_NAME_TOKENS:
        return
    first_token = run[0]
    if (
        first_token.index == 0
        and lexicon.is_english_word(first_token.lower)
        and not first_token.tag.startswith("NNP")
    ):
        # Capitalized only because it starts the sentence: "Born in Paris".
        if len(run) == 1:
            return
        if run[1].text in _CONNECTORS and not first_token.is_noun:
            run = _trim_run(run[1:], _CONNECTORS | _NAME_PARTICLES)
    if run:
        yield run


def _trim_run(run: TokenRun, words: frozenset[str]) -> TokenRun:
    content_indexes = [index for index, token in enumerate(run) if token.text not in words]
    return run[content_indexes[0] : content_indexes[-1] + 1] if content_indexes else ()


def _split_run(run: TokenRun, words: frozenset[str]) -> list[TokenRun]:
    parts: list[list[SentenceToken]] = [[]]
    for token in run:
        if token.text in words:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]
