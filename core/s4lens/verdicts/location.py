"""Lookup of the local file and line that contain an evidence quote."""

import os
import re
from functools import lru_cache
from pathlib import Path

from s4lens.domain.verdicts import Evidence, Explanation, Location, Origin
from s4lens.settings import SETTINGS_FILE_NAME
from s4lens.store.database import Database
from s4lens.store.neighborhood import get_document_path

_TEXT_SUFFIXES = {".md", ".markdown", ".txt", ".html", ".htm", ".csv", ".tsv", ".toml"}
_MAX_SEARCHED_FILE_BYTES = 5_000_000
_WORD_PATTERN = re.compile(r"[^\W_]+")


def locate_explanation(database: Database, root: Path, explanation: Explanation) -> Location | None:
    """Return the first evidence location of `explanation` that has a line number.

    Return None if there is none, or if its object is not affected. `database` and `root` are as in
    `locate_evidence`.
    """
    if not explanation.verdict.status.is_affected:
        return None
    locations = (
        locate_evidence(database, root, evidence)
        for evidence in (*explanation.quotes, *explanation.verdict.evidence)
    )
    return next((location for location in locations if location and location.line), None)


def locate_evidence(database: Database, root: Path, evidence: Evidence) -> Location | None:
    """Return the file and line of `evidence`, or None if it has no local file.

    Built-in evidence has none, and a UNC path outside `root`, the project directory, is not local.
    `database` maps sources to files. The line is 1 if the quote is not found, and None if the file
    is unreadable, has no text suffix, or exceeds `_MAX_SEARCHED_FILE_BYTES`.
    """
    if evidence.origin is Origin.BUILTIN:
        return None
    is_override = evidence.origin is Origin.PROJECT
    file_path = (
        root / SETTINGS_FILE_NAME if is_override else get_document_path(database, evidence.source)
    )
    # A copied database may contain a UNC path; accessing it makes Windows authenticate to its host.
    if file_path is None or (
        str(file_path)[:2] in ("//", "\\\\") and not Path(file_path).is_relative_to(root)
    ):
        return None
    if not os.path.isfile(file_path):
        return None
    path, stat = Path(file_path), os.stat(file_path)
    if path.suffix.lower() not in _TEXT_SUFFIXES or stat.st_size > _MAX_SEARCHED_FILE_BYTES:
        return Location(path, None)
    return Location(path, _find_quote_line(path, stat.st_mtime_ns, evidence.quote))


@lru_cache(1024)
def _find_quote_line(path: Path, _mtime_ns: int, quote: str) -> int | None:
    from s4lens.files.encoding import decode_bytes

    try:
        text = decode_bytes(path.read_bytes()).text
    except OSError:
        return None
    # The quote has no markup, so match its leading words, trying the longest sequence first.
    words = _WORD_PATTERN.findall(quote)
    for word_count in (24, 8, 3):
        if words and (offset := _find_word_sequence(words[:word_count], text)) is not None:
            return text.count("\n", 0, offset) + 1
    return 1


def _find_word_sequence(words: list[str], text: str) -> int | None:
    match = re.search(r"[\W_]+".join(words), text)
    return match.start() if match else None
