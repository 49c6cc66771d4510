"""The text and masked code of one file, with lookup of lines and words by offset."""

import re
from bisect import bisect_right
from collections import defaultdict
from enum import Enum
from functools import cached_property
from itertools import accumulate
from string import ascii_letters, digits

from s4lens.abap.listings import Listing
from s4lens.abap.masking import mask_abap, mask_cds, mask_view_xml
from s4lens.errors import InputError

MAX_SOURCE_SIZE = 20_000_000  # in characters for a string, in bytes for a file
MAX_LINE_LENGTH = 10_000

_WORD_CHARACTERS = f"{ascii_letters}{digits}_/".encode()
_NON_WORD_TO_SPACE_TABLE = bytes(
    byte if byte in _WORD_CHARACTERS else ord(" ") for byte in range(256)
)
_WORD_PATTERN = re.compile(r"\S+")
_MAX_SCANS_BEFORE_INDEXING = 200


class Dialect(Enum):
    ABAP = "abap"
    CDS = "cds"
    VIEW_XML = "view_xml"


_MASK_FUNCTION_BY_DIALECT = {
    Dialect.ABAP: mask_abap,
    Dialect.CDS: mask_cds,
    Dialect.VIEW_XML: mask_view_xml,
}


def validate_source_size(size: int) -> None:
    """Raise `InputError` if `size` exceeds `MAX_SOURCE_SIZE`."""
    if size > MAX_SOURCE_SIZE:
        raise InputError(f"The source is larger than {MAX_SOURCE_SIZE // 1_000_000} MB.")


def _validate_line_lengths(text: str) -> None:
    # An overlong line spans at least one full window, so most texts need not be split into lines.
    window_size = MAX_LINE_LENGTH // 2
    if any(
        text.find("\n", start, start + window_size) < 0
        for start in range(0, len(text) - window_size, window_size)
    ):
        for line_number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            if len(line) > MAX_LINE_LENGTH:
                raise InputError(
                    f"Line {line_number} is longer than {MAX_LINE_LENGTH:,} characters."
                )


class SourceCode:
    """Source `text` and its masked `code`, which share offsets. Lines and columns are 1-based.

    For a `listing`, `text` has spaces where `original_text` has line numbers, headers or captions.
    The constructor raises `InputError` if a line exceeds `MAX_LINE_LENGTH`.
    """

    def __init__(
        self, text: str, dialect: Dialect = Dialect.ABAP, listing: Listing | None = None
    ) -> None:
        _validate_line_lengths(text)
        self.original_text = text
        self.listing = listing
        self.text = listing.text if listing else text
        self.dialect = dialect
        self.code = _MASK_FUNCTION_BY_DIALECT[dialect](self.text)
        self._offsets_by_word: dict[str, list[int]] = {}

    @cached_property
    def words(self) -> frozenset[str]:
        """The distinct sequences of letters, digits, `_` and `/` in `code`."""
        return frozenset(self._padded_word_text.split())

    def find_word_offsets(self, word: str) -> list[int]:
        """Return the sorted offsets of all whole-word occurrences of `word` in `code`."""
        if word not in self.words:
            return []
        if word not in self._offsets_by_word:
            if len(self._offsets_by_word) < _MAX_SCANS_BEFORE_INDEXING:
                self._offsets_by_word[word] = self._scan_word_offsets(word)
            else:
                self._offsets_by_word = self._build_word_index()
        return self._offsets_by_word[word]

    def get_word_span(self, offset: int) -> tuple[int, int]:
        """Return the span of the word that contains or ends at `offset`, or an empty span."""
        padded_text = self._padded_word_text
        return padded_text.rfind(" ", 0, offset + 1), padded_text.find(" ", offset + 1) - 1

    @cached_property
    def code_end(self) -> int:
        """The offset after the last non-whitespace character of `code`."""
        return len(self.code.rstrip())

    @property
    def line_count(self) -> int:
        """The number of lines in `text`."""
        line_break_count = self.text.count("\n") or self.text.count("\r")
        return line_break_count + (self.text[-1:] not in "\r\n")

    def get_position(self, offset: int) -> tuple[int, int]:
        """Return the 1-based line and column of `offset`."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def get_line_span(self, line: int) -> tuple[int, int]:
        """Return the start and end offsets of `line`, excluding its line ending.

        If `line` is out of range, return an empty span at the end of the text.
        """
        line_starts, text_length = self._line_starts, len(self.text)
        if not 1 <= line <= len(line_starts):
            return text_length, text_length
        start, end = (
            line_starts[line - 1],
            line_starts[line] if line < len(line_starts) else text_length,
        )
        while end > start and self.text[end - 1] in "\r\n":
            end -= 1
        return start, end

    @cached_property
    def _line_starts(self) -> list[int]:
        # Unlike str.splitlines, bytes.splitlines splits only at CR and LF, as editors do.
        lines = f"{self.text} ".encode("ascii", "replace").splitlines(keepends=True)
        return list(accumulate(map(len, lines[:-1]), initial=0))

    @cached_property
    def _padded_word_text(self) -> str:
        return f" {self.code} ".encode().translate(_NON_WORD_TO_SPACE_TABLE).decode()

    def _scan_word_offsets(self, word: str) -> list[int]:
        # Check delimiters separately: searching for " word " is slow in space-filled comments.
        padded_text, offsets = self._padded_word_text, []
        start = padded_text.find(word)
        while start >= 0:
            end = start + len(word)
            if padded_text[start - 1] == padded_text[end] == " ":
                offsets.append(start - 1)
            start = padded_text.find(word, end)
        return offsets

    def _build_word_index(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for match in _WORD_PATTERN.finditer(self._padded_word_text):
            index[match[0]].append(match.start() - 1)
        return index
