"""Heuristic detection of table headers, for formats whose header markup is absent or unreliable."""

import re
from collections.abc import Iterable, Iterator, Sequence

from s4lens.documents.lines import TABLE_KINDS, DocumentLine
from s4lens.domain.documents import BlockKind

_MAX_LABEL_CHARACTERS = 90
_LABEL_WORD_PATTERN = re.compile(
    r"\b(S/?4 ?(HANA)?|R/3|ECC ?6(\.0)?|EHP ?\d|SAP|ECC|ERP|ID|API|UI|GUI|URL|ABAP|ATC|BAPI|BADI"
    r"|CDS|DDIC|IDOC|RFC|TCODE|TABLE|OBJECT|NAME)\b"
)
_DATA_VALUE_PATTERN = re.compile(r"\d{6}|\b[A-Z]+\d[A-Z\d]*\b|[A-Z]_[A-Z\d]|/[A-Z]{3,}/|\w \w+\.$")
_UPPERCASE_NAME_PATTERN = re.compile(r"[A-Z][A-Z\d_/-]{2,}")


def is_data_row(cells: Sequence[str]) -> bool:
    """Return whether `cells` are data (identifiers, note numbers or sentences), not labels."""
    masked_texts = [_LABEL_WORD_PATTERN.sub("x", cell) for cell in cells if cell]
    if any(
        len(text) > _MAX_LABEL_CHARACTERS or _DATA_VALUE_PATTERN.search(text)
        for text in masked_texts
    ):
        return True
    uppercase_flags = [bool(_UPPERCASE_NAME_PATTERN.fullmatch(text)) for text in masked_texts]
    return any(uppercase_flags) and not "".join(cells).isupper()


def normalize_table_headers(lines: Iterable[DocumentLine]) -> Iterator[DocumentLine]:
    """Yield `lines` without repeated table headers. A header that contains data becomes a row.

    Dropping the repeated header merges a table that a page break split.
    """
    header: Sequence[str] = ()
    for line in lines:
        if line.kind is BlockKind.TABLE_HEADER:
            if line.content == header:
                continue
            if is_data_row(line.content):
                line = line._replace(kind=BlockKind.TABLE_ROW)
            else:
                header = line.content
        elif line.kind not in TABLE_KINDS:
            header = ()
        yield line
