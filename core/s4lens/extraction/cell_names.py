"""Recognition of table cells that consist of a lowercase standard name, such as "acdoca"."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import cache

from s4lens.domain.documents import BlockKind, Section
from s4lens.extraction.column_labels import find_column_key
from s4lens.extraction.lexicon import Lexicon
from s4lens.store.database import Database
from s4lens.store.facts import get_affected_names, get_retained_names

_LOWERCASE_WORD_PATTERN = re.compile(r"[a-z]{4,30}")


def iter_lowercase_name_cells(section: Section, lexicon: Lexicon) -> Iterator[tuple[int, int]]:
    """Yield the spans of the body cells in `section` that are a built-in name in lowercase.

    A word in `lexicon`, such as "lips", counts only in an object or successor column.
    """
    name_columns: set[int] = set()
    for block in section.blocks:
        cells = [section.text[start:end] for start, end in block.cells]
        if block.kind is BlockKind.TABLE_HEADER:
            name_columns = {
                index
                for index, cell in enumerate(cells)
                if find_column_key(cell) in ("name", "successor")
            }
            continue
        for index, cell in enumerate(cells):
            if (
                _LOWERCASE_WORD_PATTERN.fullmatch(cell)
                and (index in name_columns or not lexicon.is_english_word(cell))
                and cell.upper() in _load_builtin_names()
            ):
                yield block.cells[index]


@cache
def _load_builtin_names() -> set[str]:
    with closing(Database(None)) as database:
        return get_affected_names(database) | get_retained_names(database)
