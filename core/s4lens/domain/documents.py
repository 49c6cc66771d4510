"""A parsed document: sections, each with its text, blocks and chunks."""

from dataclasses import dataclass
from enum import StrEnum

MAX_CHUNK_CHARACTERS = 2048
CHUNK_OVERLAP_CHARACTERS = 200
OMISSION_MARK = "[…]"  # replaces a strikethrough heading, table cell or sentence subject


class BlockKind(StrEnum):
    """The type of a line of section text. The values encode a stored chunk's layout."""

    HEADING = "h"
    PARAGRAPH = "p"
    LIST_ITEM = "l"
    TABLE_HEADER = "t"
    TABLE_ROW = "r"
    CODE = "c"


@dataclass(frozen=True, slots=True)
class Block:
    """One line of a section's text, without markup. Table cells are joined by ` | `."""

    kind: BlockKind
    start: int
    end: int
    cells: tuple[tuple[int, int], ...] = ()  # spans in the section's text, empty cells included


@dataclass(frozen=True, slots=True)
class Chunk:
    """A span of a section's text.

    If the span starts in a table below its header line, `header` repeats that line, truncated if it
    is long.
    """

    start: int
    end: int
    header: str = ""  # ends with a line break unless empty


@dataclass(frozen=True, slots=True)
class Section:
    """The unit of citation and of parallel analysis: an item, chapter, sheet or record."""

    title: str
    text: str
    blocks: tuple[Block, ...]
    chunks: tuple[Chunk, ...]
    page_starts: tuple[tuple[int, int], ...] = ()  # (offset in the text, page), ascending

    def get_chunk_text(self, chunk: Chunk) -> str:
        """Return the text of `chunk` as it is stored and searched, including its table header."""
        return chunk.header + self.text[chunk.start : chunk.end]


@dataclass(frozen=True, slots=True)
class Document:
    """A file, or one record of a JSON Lines file."""

    source: str
    title: str
    sections: tuple[Section, ...]
    url: str | None = None
