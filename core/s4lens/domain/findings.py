"""Result types of a code review. Lines and columns are 1-based; columns count characters."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from s4lens.domain.verdicts import Access, Conflict, Evidence, Kind, Outcome, Status

MAX_ABAP_LINE_CHARACTERS = 255  # a longer line does not compile
LINE_ENDING_PATTERN = re.compile(r"\r\n|\r|\n")


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    HINT = "hint"

    def is_at_least(self, threshold: Severity) -> bool:
        """Return whether this severity equals or exceeds `threshold`."""
        severities = list(Severity)
        return severities.index(self) <= severities.index(threshold)


SEVERITIES_BY_OUTCOME = {
    Outcome.FAILS: Severity.ERROR,
    Outcome.RISKY: Severity.WARNING,
    Outcome.WORKS: Severity.HINT,
}


@dataclass(frozen=True, slots=True)
class Edit:
    """A replacement of a text range. The end position is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int
    text: str


@dataclass(frozen=True, slots=True)
class Fix:
    title: str
    edits: tuple[Edit, ...]
    safe: bool  # preserves semantics and compiles
    reason: str | None = None  # why an unsafe fix requires review


@dataclass(frozen=True, slots=True)
class Finding:
    path: str
    line: int
    column: int
    end_column: int
    first_line: int
    last_line: int
    rule: str
    severity: Severity
    object: str | None
    access: Access | None
    message: str
    successors: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    kind: Kind | None = None
    status: Status | None = None
    topic: str | None = None  # a built-in topic's slug
    source_line: str = ""  # the complete line that contains the name
    fingerprint: str = ""  # hash of rule, object and statement; independent of line numbers
    pseudo_comment: str | None = None  # suppression comment, such as "#EC CI_USAGE_OK[2220005]
    fix: Fix | None = None
    confirmed: bool = True  # false if the verdict is disputed or only extracted
    conflicts: tuple[Conflict, ...] = ()  # the sources that contradict the verdict


@dataclass(frozen=True, slots=True)
class Skipped:
    """A statement that was not judged, or, if `line` is None, an unread file or directory."""

    path: str
    line: int | None
    reason: str
    unreadable: bool = False  # reading the file failed; false for an unsupported type of file


class Suppression(StrEnum):
    """The mechanism that suppresses a finding."""

    PSEUDO_COMMENT = "pseudo_comment"
    OVERRIDE = "override"
    IGNORED_RULE = "ignored_rule"
    BASELINE = "baseline"


@dataclass(frozen=True, slots=True)
class SuppressedFinding:
    """A finding that is not reported, and the mechanism that suppresses it."""

    finding: Finding
    suppressed_by: Suppression
    reason: str | None = None  # the reason that an override states


@dataclass(frozen=True, slots=True)
class Review:
    findings: tuple[Finding, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    files: int = 0
    lines: int = 0
    accepted: int = 0  # number of findings suppressed by the baseline
    suppressed: tuple[SuppressedFinding, ...] = ()  # includes those that `accepted` counts
    warnings: tuple[str, ...] = ()  # run-level problems, such as a missing database
    has_source: bool = True  # the paths contain source code, even if excluded or unchanged
    has_knowledge: bool = True  # there is built-in knowledge, an ingested verdict or an override

    @property
    def paths(self) -> list[str]:
        """The distinct paths of the findings, skipped entries and suppressed findings."""
        findings = (*self.findings, *(entry.finding for entry in self.suppressed))
        paths = (*(finding.path for finding in findings), *(entry.path for entry in self.skipped))
        return list(dict.fromkeys(paths))

    @property
    def unread_files(self) -> list[Skipped]:
        """The entries of `skipped` for whole files and directories."""
        return [entry for entry in self.skipped if entry.line is None]

    @property
    def unjudged_statements(self) -> list[Skipped]:
        """The entries of `skipped` for single statements."""
        return [entry for entry in self.skipped if entry.line is not None]

    @property
    def is_successful(self) -> bool:
        """Whether source code and knowledge were available, and no file was unreadable."""
        has_failure = any(entry.unreadable for entry in self.skipped)
        return self.has_source and self.has_knowledge and not has_failure

    def get_findings_at(self, line: int, column: int) -> list[Finding]:
        """Return the findings on `line` whose range includes `column`, most severe first.

        `end_column` counts as included. Paths are ignored, so the review must be of a single file.
        """
        return sort_by_severity(
            finding
            for finding in self.findings
            if finding.line == line and finding.column <= column <= finding.end_column
        )


@dataclass(frozen=True, slots=True)
class Use:
    """The name at a position in source code, and its access type."""

    name: str  # upper case; a field is TABLE-FIELD, a note its number
    kind: Kind
    access: Access | None
    line: int
    column: int
    end_column: int
    statement: str


def sort_by_severity(findings: Iterable[Finding]) -> list[Finding]:
    """Return `findings` in a stable order, most severe first."""
    return sorted(findings, key=lambda finding: list(Severity).index(finding.severity))
