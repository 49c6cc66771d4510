"""Parsing of question text, independent of any corpus."""

import re
from collections.abc import Iterable, Iterator

_NAME_TOKEN_PATTERN = re.compile(
    r"(?<![\w.])[A-Za-z]{1,2}[.+]\d\w?\b|(?:(?<!\w)/\w+/)?\w+(?:[-~]\w+)*"
)
_NOTE_QUESTION_PATTERN = re.compile(r"\b(?:notes?|oss|kba)\b(?! *#?\d{5})", re.IGNORECASE)


def is_note_question(question: str) -> bool:
    """Return True if `question` has "note", "OSS" or "KBA" with no note number after it."""
    return bool(_NOTE_QUESTION_PATTERN.search(question))


def iter_name_tokens(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yield each candidate name in `text`, uppercased and normalized as stored, with its span.

    A compound such as VBAK-GBSTK also yields VBAK and GBSTK.
    """
    for token in _NAME_TOKEN_PATTERN.finditer(text):
        name, start = strip_leading_zeros(token[0].upper().replace("~", "-")), token.start()
        yield name, token.span()
        for part in name.split("-") if "-" in name else ():
            yield part, (start, start + len(part))
            start += len(part) + 1


def strip_leading_zeros(word: str) -> str:
    """Return `word` without leading zeros if it can be a zero-padded note number, else unchanged.

    A note number has five or more digits after the zeros.
    """
    return word.lstrip("0") if word.isdigit() and len(word.lstrip("0")) > 4 else word


def iter_prefix_matches(
    prefix_groups: Iterable[Iterable[str]], text: str
) -> Iterator[tuple[int, int]]:
    """Yield the group index and offset of each match of `prefix_groups` at a word start in `text`.

    The prefixes must be lowercase, and the case of `text` is ignored.
    """
    text = text.lower()
    for group_index, prefixes in enumerate(prefix_groups):
        for prefix in prefixes:
            offset = -1
            while (offset := text.find(prefix, offset + 1)) >= 0:
                if not text[offset - 1 : offset].isalnum():
                    yield group_index, offset
