"""Result types of `propose`: migrated code for manual review."""

from dataclasses import dataclass

from s4lens.domain.findings import Finding


@dataclass(frozen=True, slots=True)
class Attempt:
    """The result of an LLM rewrite of a line range in the original file."""

    first_line: int
    last_line: int
    findings: tuple[Finding, ...]
    code: str | None = None
    refusal: str | None = None  # the reason that `code` is None


@dataclass(frozen=True, slots=True)
class Proposal:
    path: str
    before: str
    after: str
    findings: tuple[Finding, ...]  # in `before`
    remaining: tuple[Finding, ...]  # in `after`
    attempts: tuple[Attempt, ...]
