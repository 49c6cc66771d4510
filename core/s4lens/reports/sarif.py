"""Findings as SARIF 2.1.0, for code scanning services and viewers."""

import gzip
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote

from s4lens import __version__
from s4lens.domain.findings import Edit, Finding, Fix, Review, Severity, Skipped
from s4lens.reports import messages
from s4lens.reports.json import count_omissions, encode_json, encode_json_array
from s4lens.reports.locations import iter_fingerprinted_findings, resolve_repository_paths
from s4lens.reports.omissions import format_suppression
from s4lens.reports.portable import remove_absolute_paths
from s4lens.review.rule import Rule
from s4lens.review.rule_docs import render_description, render_markdown, render_text
from s4lens.review.rules import RULES

_SCHEMA_URL = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS_BY_SEVERITY = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.HINT: "note"}
_RULE_INDEXES = {rule.name: index for index, rule in enumerate(RULES)}
_SEVERITY_RANKS = {severity: rank for rank, severity in enumerate(Severity)}
_JsonObject = dict[str, object]

# GitHub rejects a run with more than 25,000 results, and a file over 10 MB after gzip. The size
# limit here is lower because the upload action adds a fingerprint to each result.
MAX_RESULTS = 25_000
MAX_COMPRESSED_BYTES = 9_000_000


def render_review(
    review: Review, on_warning: Callable[[str], None] | None = None, *, show_skipped: bool = False
) -> Iterator[str]:
    """Yield a SARIF log for `review` within GitHub's limits.

    Omit the least severe results and notifications if necessary, and report that both in the log
    and to `on_warning`. `show_skipped` adds a notification for each suppressed finding.
    """
    review = remove_absolute_paths(review)
    repository_paths = resolve_repository_paths(review)
    findings = list(iter_fingerprinted_findings(review, repository_paths))
    # A suppressed finding is not a result, for which GitHub would open an alert.
    notices = list(review.skipped) + [
        Skipped(entry.finding.path, entry.finding.line, format_suppression(entry))
        for entry in (review.suppressed if show_skipped else ())
    ]
    max_count = min(MAX_RESULTS, max(len(findings), len(notices)))
    while True:
        results = _select_top(findings, max_count, lambda item: _SEVERITY_RANKS[item[0].severity])
        skipped_entries = _select_top(notices, max_count, lambda entry: not entry.unreadable)
        warning = _describe_omission(review, results, len(notices) - len(skipped_entries))
        log = "".join(_render_log(review, repository_paths, results, skipped_entries, warning))
        upload_size_bytes = _get_upload_size(log)
        if upload_size_bytes <= MAX_COMPRESSED_BYTES or not max_count:
            break
        max_count = int(max_count * 0.95 * MAX_COMPRESSED_BYTES / upload_size_bytes)
    if warning and on_warning:
        on_warning(warning)
    yield log


def _select_top[T](items: Sequence[T], max_count: int, get_rank: Callable[[T], int]) -> Sequence[T]:
    """Return up to `max_count` `items` with the lowest `get_rank`, in their original order."""
    if len(items) <= max_count:
        return items
    indexes = sorted(range(len(items)), key=lambda index: get_rank(items[index]))[:max_count]
    return [items[index] for index in sorted(indexes)]


def _get_upload_size(log: str) -> int:
    """Return the gzip size of `log`, or its plain size if that is already within the limit."""
    data = log.encode(errors="replace")
    return len(data if len(data) <= MAX_COMPRESSED_BYTES else gzip.compress(data, compresslevel=6))


def _describe_omission(
    review: Review, results: Sequence[tuple[Finding, str]], omitted_notification_count: int
) -> str | None:
    omitted_counts = Counter(finding.severity for finding in review.findings)
    omitted_counts.subtract(finding.severity for finding, _ in results)
    count_labels = [
        messages.format_count(omitted_counts[severity], severity)
        for severity in Severity
        if omitted_counts[severity]
    ]
    if omitted_notification_count:
        count_labels.append(messages.format_count(omitted_notification_count, "notification"))
    if not count_labels:
        return None
    return (
        f"The SARIF log omits {', '.join(count_labels)} to stay within GitHub's limits of "
        f"{MAX_RESULTS:,} results and 10 MB compressed. It contains {len(results):,} of "
        f"{len(review.findings):,} findings, selected by severity. --format json lists all."
    )


def _render_log(
    review: Review,
    repository_paths: dict[str, str],
    results: Sequence[tuple[Finding, str]],
    skipped_entries: Sequence[Skipped],
    warning: str | None,
) -> Iterator[str]:
    artifact_locations = {
        path: _build_artifact_location(relative_path)
        for path, relative_path in repository_paths.items()
    }
    driver = {"name": "s4lens", "version": __version__, "rules": list(map(_serialize_rule, RULES))}
    notifications = [
        _serialize_notification(entry, artifact_locations[entry.path]) for entry in skipped_entries
    ]
    if warning:
        notifications.insert(0, {"level": "warning", "message": _build_message(warning)})
    notifications += [
        {"level": "warning", "message": _build_message(text)}
        for text in messages.list_run_warnings(review)
    ]
    invocation = {
        "executionSuccessful": review.is_successful,
        "toolExecutionNotifications": notifications,
        "properties": {"summary": messages.format_summary(review), **count_omissions(review)},
    }
    yield f'{{"$schema":"{_SCHEMA_URL}","version":"2.1.0","runs":[{{'
    yield f'"tool":{encode_json({"driver": driver})},"invocations":{encode_json([invocation])},'
    yield '"columnKind":"unicodeCodePoints","results":'
    yield from encode_json_array(
        _serialize_result(finding, fingerprint, artifact_locations[finding.path])
        for finding, fingerprint in results
    )
    yield "}]}\n"


def _serialize_rule(rule: Rule) -> _JsonObject:
    return {
        "id": rule.name,
        "shortDescription": _build_message(rule.summary),
        "fullDescription": _build_message(
            messages.truncate_text(render_description(rule.doc), 1000)
        ),
        "help": {
            "text": _escape_message(render_text(rule.doc)),
            "markdown": _escape_message(render_markdown(rule.doc)),
        },
    }


def _serialize_result(
    finding: Finding, fingerprint: str, artifact_location: _JsonObject
) -> _JsonObject:
    region = _serialize_region(
        Edit(finding.line, finding.column, finding.line, finding.end_column, "")
    )
    result: _JsonObject = {
        "ruleId": finding.rule,
        "ruleIndex": _RULE_INDEXES[finding.rule],
        "level": _LEVELS_BY_SEVERITY[finding.severity],
        "message": _build_message(_describe_finding(finding)),
        "locations": [
            {"physicalLocation": {"artifactLocation": artifact_location, "region": region}}
        ],
        "partialFingerprints": {"s4lensStatement/v1": fingerprint},
        "properties": {
            "object": finding.object,
            "successors": finding.successors,
            "notes": finding.notes,
            "confirmed": finding.confirmed,
        },
    }
    if finding.fix and finding.fix.safe:
        result["fixes"] = [_serialize_fix(finding.fix, artifact_location)]
    return result


def _describe_finding(finding: Finding) -> str:
    fix = finding.fix
    parts = (
        messages.format_description(finding),
        f"Unsafe fix: {messages.format_fix_title(fix)}" if fix and fix.reason else "",
        messages.format_quotation(finding),
    )
    return " ".join(filter(None, parts))


def _serialize_fix(fix: Fix, artifact_location: _JsonObject) -> _JsonObject:
    replacements = [
        {"deletedRegion": _serialize_region(edit), "insertedContent": {"text": edit.text}}
        for edit in fix.edits
    ]
    change = {"artifactLocation": artifact_location, "replacements": replacements}
    return {"description": _build_message(fix.title), "artifactChanges": [change]}


def _serialize_notification(entry: Skipped, artifact_location: _JsonObject) -> _JsonObject:
    region = {"region": {"startLine": entry.line}} if entry.line else {}
    return {
        "level": "error" if entry.unreadable else "note",
        "message": _build_message(entry.reason),
        "locations": [{"physicalLocation": {"artifactLocation": artifact_location, **region}}],
    }


def _serialize_region(span: Edit) -> _JsonObject:
    return {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }


def _build_artifact_location(path: str) -> _JsonObject:
    return {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}


def _build_message(text: str) -> _JsonObject:
    return {"text": _escape_message(text)}


def _escape_message(text: str) -> str:
    """Escape SARIF's placeholder and link syntax in `text`."""
    return text.replace("{", "{{").replace("}", "}}").replace("](", "] (")
