"""Result types of ingestion and diagnostics."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PureWindowsPath

# Arguments: the operation's description, the completed step count and the total step count.
ProgressCallback = Callable[[str, int, int], None]


@dataclass(frozen=True, slots=True)
class Failure:
    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class IngestReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    failed: tuple[Failure, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Source:
    source: str
    title: str
    origin: str
    chunks: int


@dataclass(frozen=True, slots=True)
class GraphSize:
    documents: int = 0
    chunks: int = 0
    entities: int = 0
    relations: int = 0
    mentions: int = 0
    facts: int = 0


class Health(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """One result of a `doctor` check."""

    subject: str
    health: Health
    message: str
    advice: str | None = None


def get_document_name(source: str) -> str:
    """Return the base name of `source`, which may be a POSIX or a Windows path."""
    return PureWindowsPath(source).name
