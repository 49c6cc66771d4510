"""The path patterns of `exclude`, `trusted` and `--source`.

A pattern matches a file or directory at any depth, in any letter case. `*` and `?` are wildcards
that also match a separator. Brackets are literal, because file names often contain them.
"""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def matches_path(path: str, patterns: Iterable[str]) -> bool:
    """Return whether any of `patterns` matches one or more consecutive components of `path`."""
    normalized_path = f"/{_normalize_path(path)}/"
    return any(fnmatchcase(normalized_path, f"*/{_to_glob(pattern)}/*") for pattern in patterns)


def matches_whole_text(text: str, patterns: Iterable[str]) -> bool:
    """Return whether any of `patterns` matches all of `text`, such as a document title."""
    return any(fnmatchcase(_normalize_path(text), _to_glob(pattern)) for pattern in patterns)


def _to_glob(pattern: str) -> str:
    relative_pattern = _normalize_path(pattern).removeprefix("./").removeprefix("**/").strip("/")
    return relative_pattern.replace("[", "[[]")


def _normalize_path(text: str) -> str:
    return text.replace("\\", "/").casefold()
