"""Lazy splitting of masked code into statements."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from string import ascii_uppercase, digits
from typing import NamedTuple

from s4lens.errors import InputError

IDENTIFIER_REGEX = r"[\w/]++"
# Lookbehind that excludes components, qualified columns, host variables and field symbols.
TOKEN_START_REGEX = r"(?<![\w/~@<>=*%-])"
MAX_CHAIN_EXPANSION_CHARS = 50_000_000

_OPERAND_CHARACTERS = f"{ascii_uppercase}{digits}_/<>=-"
_MAX_OPERAND_LENGTH = 200
_KEYWORD_PATTERN = re.compile(r"[\w/%$-]*+")


@dataclass(slots=True, eq=False)
class Statement:
    """One statement without its period. The code of a chained statement includes the prefix."""

    code: str
    start: int  # source offset, excluding a chain prefix that an earlier statement covers
    end: int
    # Source map: each segment's index in `code` and source offset (None for text of a macro body).
    segments: tuple[tuple[int, int | None], ...]
    is_chained: bool = False
    keyword: str = field(init=False)

    def __post_init__(self) -> None:
        match = _KEYWORD_PATTERN.match(self.code)
        self.keyword = match[0] if match else ""

    @property
    def is_expanded(self) -> bool:
        """Whether the statement results from a macro expansion."""
        return self.segments[0][1] is None

    def to_source_offset(self, index: int) -> int | None:
        """Convert `index` in `code` to a source offset; return None for text of a macro body."""
        for segment_index, segment_offset in reversed(self.segments):
            if segment_index <= index:
                return None if segment_offset is None else segment_offset + index - segment_index
        return None

    def to_code_index(self, offset: int) -> int | None:
        """Convert the source `offset` to an index in `code`, or None if no segment covers it."""
        end = len(self.code)
        for segment_index, segment_offset in reversed(self.segments):
            if segment_offset is not None and 0 <= offset - segment_offset < end - segment_index:
                return segment_index + offset - segment_offset
            end = segment_index
        return None


class StatementIndex:
    """The statements of a file, parsed on demand.

    A sentence is the code between two periods: one statement or a chain of statements.
    """

    def __init__(self, code: str) -> None:
        self._code = code
        self._sentence_cache: dict[int, _AbapSentence] = {}
        self._last_sentence = _AbapSentence(0, -1, [], [])

    def __iter__(self) -> Iterator[Statement]:
        start = 0
        for sentence in self._code.split("."):
            # Read the cache but do not populate it, to bound memory use on large files.
            yield from (
                self._sentence_cache.get(start) or _parse_sentence(sentence, start)
            ).statements
            start += len(sentence) + 1

    def get_statements_at(self, offset: int) -> list[Statement]:
        """Return the statement at `offset`, or the whole chain if `offset` is in a chain prefix.

        Return an empty list if the sentence at `offset` is blank.
        """
        start, end, statements, separator_offsets = self._last_sentence
        if not start <= offset <= end:
            self._last_sentence = _, _, statements, separator_offsets = self._get_sentence_at(
                offset
            )
        if len(statements) < 2 or offset < separator_offsets[0]:
            return statements
        return [statements[bisect_right(separator_offsets, offset) - 1]]

    def iter_sentences(self, keyword_regex: str) -> Iterator[tuple[int, str, str]]:
        """Yield (offset, keyword, remainder) of sentences whose keyword matches `keyword_regex`.

        Assignments to a variable with the name of the keyword are skipped.
        """
        for match in _compile_sentence_pattern(keyword_regex).finditer(f".{self._code}"):
            yield match.start(1) - 1, match[1], match[2]

    def iter_statements_by_keyword(self, keyword_regex: str) -> Iterator[Statement]:
        """Yield the statements of each sentence whose keyword matches `keyword_regex`."""
        for offset, _, _ in self.iter_sentences(keyword_regex):
            yield from self.get_statements_at(offset)

    def _get_sentence_at(self, offset: int) -> _AbapSentence:
        code = self._code
        start = code.rfind(".", 0, offset) + 1
        if start not in self._sentence_cache:
            end = code.find(".", offset)
            self._sentence_cache[start] = _parse_sentence(
                code[start : end if end >= 0 else None], start
            )
        return self._sentence_cache[start]


class _AbapSentence(NamedTuple):
    start: int
    end: int
    statements: list[Statement]
    separator_offsets: list[int]  # the offset of the colon or comma before each part of a chain


def get_operand_prefix(code: str, index: int) -> str:
    """Return the part of the operand in `code` that precedes `index`, such as `<row>-`."""
    preceding_code = code[max(0, index - _MAX_OPERAND_LENGTH) : index]
    return preceding_code[len(preceding_code.rstrip(_OPERAND_CHARACTERS)) :].lstrip("=>-")


@cache
def _compile_sentence_pattern(keyword_regex: str) -> re.Pattern[str]:
    return re.compile(rf"\.\s*+({keyword_regex})(?![^\s:.])(?!\s++=\s)([^.]*+)")


def _parse_sentence(sentence: str, sentence_start: int) -> _AbapSentence:
    stripped_sentence, period_offset = sentence.lstrip(), sentence_start + len(sentence)
    start = period_offset - len(stripped_sentence)
    prefix, colon, chain_body = stripped_sentence.partition(":")
    if not colon:
        unchained_statements = (
            [Statement(stripped_sentence.rstrip(), start, period_offset, ((0, start),))]
            if stripped_sentence
            else []
        )
        return _AbapSentence(sentence_start, period_offset, unchained_statements, [])
    parts = _split_chain(chain_body.replace(":", " "))
    offset, prefix = start + len(prefix) + 1, f"{prefix.rstrip()} ".lstrip()
    if len(prefix) * len(parts) > MAX_CHAIN_EXPANSION_CHARS:
        raise InputError(
            f"A chained statement expands to more than {MAX_CHAIN_EXPANSION_CHARS:,} characters."
        )
    statements: list[Statement] = []
    separator_offsets = []
    for part in parts:
        end, part_code = offset + len(part), part.lstrip()
        part_start = end - len(part_code)
        segments = ((0, start), (len(prefix), part_start))
        code = (prefix + part_code).rstrip()
        statements.append(Statement(code, part_start if statements else start, end, segments, True))
        separator_offsets.append(offset - 1)
        offset = end + 1
    return _AbapSentence(sentence_start, period_offset, statements, separator_offsets)


def _split_chain(chain_body: str) -> list[str]:
    """Split `chain_body` at the commas outside parentheses."""
    parts, pending_fragments, depth = [], [], 0
    for fragment in chain_body.split(","):
        pending_fragments.append(fragment)
        depth += fragment.count("(") - fragment.count(")")
        if depth <= 0:
            parts.append(",".join(pending_fragments))
            pending_fragments, depth = [], 0
    return [*parts, ",".join(pending_fragments)] if pending_fragments else parts
