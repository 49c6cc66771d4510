"""Grouping of findings, skipped statements and citations for compact display."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from s4lens.domain.findings import Finding, Severity, Skipped, sort_by_severity
from s4lens.domain.verdicts import Evidence


def group_findings(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group `findings` by severity and message, most severe first."""
    groups: dict[tuple[Severity, str], list[Finding]] = defaultdict(list)
    for finding in sort_by_severity(findings):
        groups[finding.severity, finding.message].append(finding)
    return list(groups.values())


def group_skipped_lines(skipped_items: Iterable[Skipped]) -> dict[str, list[int]]:
    """Return the sorted, distinct line numbers of `skipped_items` for each reason."""
    line_numbers_by_reason: dict[str, set[int]] = defaultdict(set)
    for item in skipped_items:
        line_numbers_by_reason[item.reason].update([item.line] if item.line else [])
    return {reason: sorted(numbers) for reason, numbers in line_numbers_by_reason.items()}


def group_citations(
    citations: Iterable[Evidence], first_number: int = 1
) -> dict[Evidence, dict[int, Evidence]]:
    """Group the `citations` that differ only in their quote, numbered from `first_number`.

    Each key is a citation with an empty quote, and each value maps numbers to citations.
    """
    citations_by_source: dict[Evidence, dict[int, Evidence]] = defaultdict(dict)
    for number, citation in enumerate(citations, first_number):
        citations_by_source[replace(citation, quote="")][number] = citation
    return citations_by_source
