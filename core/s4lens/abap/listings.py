"""Parsing of listings: source code with line numbers, page headers or captions."""

import re
from itertools import pairwise
from typing import NamedTuple

from s4lens.abap.detection import has_statement, iter_caption_spans

# Matches `12 `, `000012`, `12: `, `12. `, `12) `, `12 | ` and `|  12|`, but no date or decimal.
_LINE_NUMBER_PATTERN = re.compile(
    r"[\ufeff \t\xa0]*+(?P<frame>\|[ \t]*+)?(?P<number>\d{1,7}+)(?![.:/-]\d)"
    r"(?(frame)(?:[ \t]*+\|)?|(?:[.:)]|[ \t]*+\|(?=\s|$)|\|)?)(?P<gap>[ \t\xa0]*+)"
)
_NUMBERED_LINE_PATTERN = re.compile(r"[\r\n][\ufeff \t\xa0|]*+\d")
_LINE_PATTERN = re.compile(r"[^\r\n]++")
_RULER_CHARACTERS = "\ufeff \t\xa0\f\x1a-=_|+"
_MAX_HEADER_CHARS = 2000
_MIN_ASCENDING_RATIO = 0.7  # below 1, because numbering restarts at each include


class Listing(NamedTuple):
    """The source text of a listing, with line numbers, page headers and captions blanked."""

    text: str  # has the offsets of the original text, with line numbers replaced by spaces
    ignored_offsets: list[int]  # the start of each header or caption that was replaced by spaces


def parse_listing(text: str) -> Listing | None:
    """Replace the line numbers and page headers of `text` with spaces, preserving offsets.

    Return None if `text` is not a listing with line numbers.
    """
    header = f"\n{text[:_MAX_HEADER_CHARS]}"
    first_number_match = _NUMBERED_LINE_PATTERN.search(header)
    # In ordinary code, a line that starts with a number continues a statement.
    if not first_number_match or has_statement(header[: first_number_match.start()]):
        return None
    lines = [(line, _LINE_NUMBER_PATTERN.match(line[0])) for line in _LINE_PATTERN.finditer(text)]
    prefix_matches = [prefix_match for _, prefix_match in lines if prefix_match]
    unnumbered_count = sum(
        not prefix_match and _has_content(line[0]) for line, prefix_match in lines
    )
    if len(prefix_matches) <= unnumbered_count / 2 or not _is_ascending(prefix_matches):
        return None
    code_prefix_matches = [
        prefix_match
        for prefix_match in prefix_matches
        if prefix_match.string[prefix_match.end() :].strip("| ")
    ]
    min_gap_width = min(
        (len(prefix_match["gap"]) for prefix_match in code_prefix_matches), default=0
    )
    min_column = min((prefix_match.end() for prefix_match in code_prefix_matches), default=0)
    parts: list[str] = []
    ignored_offsets, position = [], 0
    for line, prefix_match in lines:
        code = line[0]
        if prefix_match:
            # Numbers may be aligned left, aligned right or unpadded.
            is_unindented = (
                len(prefix_match["gap"]) == min_gap_width or prefix_match.end() == min_column
            )
            code = _remove_line_number(prefix_match, is_unindented=is_unindented)
        elif not (code.lstrip().startswith('"') or has_statement(code)):
            ignored_offsets += [line.start()] * _has_content(code)
            code = " " * len(code)
        parts += (text[position : line.start()], code)
        position = line.end()
    return Listing("".join((*parts, text[position:])), ignored_offsets)


def remove_captions(text: str, listing: Listing | None) -> Listing | None:
    """Return a listing of `text` with its captions blanked, or `listing` if there are none.

    `listing` is the result of `parse_listing(text)`. Unless it is None, its text replaces `text`.
    """
    text, ignored_offsets = listing or (text, [])
    if not (spans := list(iter_caption_spans(text))):
        return listing
    parts: list[str] = []
    position = 0
    for start, end in spans:
        parts += (text[position:start], re.sub(r"[^\r\n]", " ", text[start:end]))
        position = end
    caption_offsets = [start for start, _ in spans]
    return Listing("".join((*parts, text[position:])), ignored_offsets + caption_offsets)


def _has_content(line: str) -> bool:
    return bool(line.strip(_RULER_CHARACTERS)) and not line.startswith("*")


def _is_ascending(prefix_matches: list[re.Match[str]]) -> bool:
    number_increments = [
        int(second["number"]) - int(first["number"]) for first, second in pairwise(prefix_matches)
    ]
    return sum(increment > 0 for increment in number_increments) >= int(
        len(number_increments) * _MIN_ASCENDING_RATIO
    )


def _remove_line_number(prefix_match: re.Match[str], *, is_unindented: bool) -> str:
    """Return the line of `prefix_match` with spaces in place of its number and frame.

    If `is_unindented`, a leading `*` is also written to the first column, to start a comment.
    """
    line, code = prefix_match.string, prefix_match.string[prefix_match.end() :]
    if prefix_match["frame"]:
        code = code.rstrip().removesuffix("|")
    # An asterisk starts a comment only in the first column.
    comment_marker = "*" if is_unindented and code.startswith("*") else ""
    return (comment_marker.ljust(prefix_match.end()) + code).ljust(len(line))
