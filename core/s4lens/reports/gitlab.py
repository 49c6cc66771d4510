"""Findings as a GitLab Code Quality report."""

from collections.abc import Iterator

from s4lens.domain.findings import Review, Severity
from s4lens.reports import messages
from s4lens.reports.json import encode_json_array
from s4lens.reports.locations import iter_fingerprinted_findings, resolve_repository_paths
from s4lens.reports.portable import remove_absolute_paths

_GITLAB_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "minor", Severity.HINT: "info"}


def render_review(review: Review) -> Iterator[str]:
    """Yield the fragments of a JSON array with one issue per finding in `review`."""
    review = remove_absolute_paths(review)
    repository_paths = resolve_repository_paths(review)
    issues = (
        {
            "description": messages.format_description(finding),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": _GITLAB_SEVERITIES[finding.severity],
            "location": {"path": repository_paths[finding.path], "lines": {"begin": finding.line}},
        }
        for finding, fingerprint in iter_fingerprinted_findings(review, repository_paths)
    )
    yield from encode_json_array(issues)
    yield "\n"
