"""Findings as a Markdown review comment, grouped by cause, with evidence and locations."""

import re
from collections import defaultdict
from collections.abc import Iterator

from s4lens.domain.findings import Finding, Fix, Review, Severity
from s4lens.domain.verdicts import build_note_url
from s4lens.reports import messages
from s4lens.reports.locations import resolve_repository_paths
from s4lens.reports.omissions import iter_omission_sections
from s4lens.reports.portable import remove_absolute_paths
from s4lens.reports.serialization import sanitize_text

_MAX_COMMENT_CHARS = 60_000  # GitHub rejects comments over 65,536 characters
_MAX_OMISSION_CHARS = 3_000  # reserved in addition to _MAX_COMMENT_CHARS
_MAX_LOCATIONS_PER_GROUP = 10
_MARKUP_PATTERN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
# Mentions, issue references and URLs are autolinked even when backslash-escaped.
_AUTOLINK_PATTERN = re.compile(r"(@|[#!](?=\d)|:(?=//)|\bwww(?=\.))")


def render_review(review: Review, *, show_skipped: bool = False) -> Iterator[str]:
    """Yield a Markdown comment for `review`, omitting content beyond GitHub's size limit.

    `show_skipped` lists every skipped entry and suppressed finding.
    """
    review = remove_absolute_paths(review)
    yield f"## s4lens\n\n**{_escape_markdown(messages.format_summary(review))}**\n\n"
    repository_paths = resolve_repository_paths(review)
    used_char_count, omitted_count = 0, 0
    seen_quotations: set[str] = set()
    for findings in _group_by_cause(review):
        section = (
            "" if omitted_count else _render_section(findings, repository_paths, seen_quotations)
        )
        if omitted_count or used_char_count + len(section) > _MAX_COMMENT_CHARS:
            omitted_count += len(findings)
        else:
            used_char_count += len(section)
            yield section
    if omitted_count:
        yield (
            f"{messages.format_count(omitted_count, 'more finding')} "
            "would not fit in a comment.\n\n"
        )
    for line in _render_omissions(review, repository_paths, show_skipped):
        used_char_count += len(line)
        if used_char_count > _MAX_COMMENT_CHARS + _MAX_OMISSION_CHARS:
            yield "\nThe rest of the list would not fit in a comment.\n\n"
            break
        yield line
    listing_hint = "" if show_skipped else messages.format_listing_hint(review)
    for hint in filter(None, (listing_hint, messages.format_fix_summary(review))):
        yield re.sub(r"--[a-z-]+( --[a-z-]+)?", r"`\g<0>`", hint) + "\n"


def _render_omissions(
    review: Review, repository_paths: dict[str, str], show_all: bool
) -> Iterator[str]:
    for section in iter_omission_sections(review, show_all=show_all):
        yield f"{section.heading}\n\n"
        for row in section.rows:
            location = _format_code_span(row.format_location(repository_paths.__getitem__))
            yield f"- {location}: {_escape_markdown(row.reason)}\n"
        yield f"- and {section.hidden_row_count:,} more\n\n" if section.hidden_row_count else "\n"


def _group_by_cause(review: Review) -> list[list[Finding]]:
    findings_by_cause = defaultdict(list)
    for finding in review.findings:
        findings_by_cause[finding.severity, finding.rule, finding.object, finding.notes].append(
            finding
        )
    severity_order = list(Severity)
    return sorted(
        findings_by_cause.values(),
        key=lambda group: (severity_order.index(group[0].severity), -len(group)),
    )


def _render_section(
    findings: list[Finding], repository_paths: dict[str, str], seen_quotations: set[str]
) -> str:
    first_finding = findings[0]
    object_prefix = f"{_format_code_span(first_finding.object)} · " if first_finding.object else ""
    blocks = [
        f"### {first_finding.severity.title()}: {object_prefix}{first_finding.rule}",
        _render_explanation(first_finding),
    ]
    if (quotation := messages.format_quotation(first_finding)) and quotation not in seen_quotations:
        seen_quotations.add(quotation)
        blocks.append(f"> {_escape_markdown(quotation)}")
    locations = [
        _render_location(finding, repository_paths[finding.path], first_finding.message)
        for finding in findings[:_MAX_LOCATIONS_PER_GROUP]
    ]
    if len(findings) > _MAX_LOCATIONS_PER_GROUP:
        locations.append(f"- and {len(findings) - _MAX_LOCATIONS_PER_GROUP:,} more")
    return "\n\n".join((*blocks, "\n".join(locations), ""))


def _render_explanation(finding: Finding) -> str:
    parts = [_escape_markdown(finding.message)]
    if successors := messages.get_unmentioned_successors(finding):
        names = ", ".join(map(_format_code_span, successors))
        parts.append(f"{messages.format_successor_label(finding)}: {names}.")
    note_links = [
        f"[{note}]({build_note_url(note)})" if note.isdigit() else _escape_markdown(note)
        for note in finding.notes
    ]
    if note_links:
        parts.append(f"SAP Note{'s' if len(note_links) > 1 else ''} {', '.join(note_links)}.")
    return " ".join(parts)


def _render_location(finding: Finding, path: str, group_message: str) -> str:
    message = (
        "" if finding.message == group_message else f"\\\n  {_escape_markdown(finding.message)}"
    )
    source_line = messages.truncate_text(finding.source_line, 100)
    excerpt = f": {_format_code_span(source_line)}" if source_line else ""
    return (
        f"- {_format_code_span(f'{path}:{finding.line}')}"
        f"{excerpt}{_render_fix_label(finding.fix)}{message}"
    )


def _render_fix_label(fix: Fix | None) -> str:
    if fix is None:
        return ""
    reason = f": {_escape_markdown(fix.reason)}" if fix.reason else ""
    return " (fix)" if fix.safe else f" (unsafe fix{reason})"


def _escape_markdown(text: str) -> str:
    escaped_text = _MARKUP_PATTERN.sub(r"\\\g<0>", " ".join(sanitize_text(text).split()))
    return _AUTOLINK_PATTERN.sub("\\1\N{ZERO WIDTH SPACE}", escaped_text)


def _format_code_span(text: str) -> str:
    text = sanitize_text(text).replace("\n", " ")
    if "`" not in text:
        return f"`{text}`"
    fence = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{fence} {text} {fence}"
