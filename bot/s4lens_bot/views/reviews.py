"""Rendering of a code review, with findings grouped by severity and message."""

import difflib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from s4lens.assistant import Assistant
from s4lens.domain.findings import MAX_ABAP_LINE_CHARACTERS, Finding, Fix, Review, Severity
from s4lens.domain.verdicts import Evidence, build_note_url
from s4lens.reports.grouping import group_findings, group_skipped_lines
from s4lens.reports.messages import (
    format_caveats,
    format_count,
    format_fix_title,
    format_severity_counts,
    truncate_to_limit,
)
from s4lens.reports.omissions import format_suppression
from s4lens_bot.views import blocks
from s4lens_bot.views.blocks import Json

_SEVERITY_ICONS = {Severity.ERROR: "🔴", Severity.WARNING: "🟡", Severity.HINT: "🔵"}
_MAX_EXCERPT_LINES = 3
_MAX_NOTE_LINKS = 3


def render_review(result: Review, source: str, name: str) -> list[Json]:
    """Render `result`, the review of `source`, as blocks under the title `name`."""
    lines = source.split("\n")
    rendered_blocks = [
        blocks.build_section(
            blocks.build_label(name, bold=True), blocks.build_span(f": {_format_summary(result)}")
        )
    ]
    cited_evidence: set[Evidence] = set()
    for findings in group_findings(result.findings):
        rendered_blocks += [blocks.build_divider(), *_render_finding_group(findings, lines)]
        for evidence in set(findings[0].evidence[:1]) - cited_evidence:
            rendered_blocks += [
                blocks.build_citation(evidence),
                *blocks.build_quote_blocks(evidence.quote),
            ]
            cited_evidence.add(evidence)
    return rendered_blocks + _render_omissions(result)


def render_skipped_files(file_names: Sequence[str]) -> list[Json]:
    """Render a notice that the files in `file_names` were not reviewed, if there are any."""
    rows = [f"{name} is not ABAP source, so I did not review it." for name in file_names]
    advice = 'An admin can add a document by attaching it to a message that says "add".'
    return blocks.build_paragraphs("\n".join([*rows, advice])) if rows else []


def _format_summary(result: Review) -> str:
    return (
        f"{format_severity_counts(result.findings) or 'no findings'} "
        f"in {format_count(result.lines, 'line')}. {format_caveats(result)}"
    ).rstrip()


def _render_finding_group(findings: Sequence[Finding], lines: Sequence[str]) -> list[Json]:
    first_finding = findings[0]
    line_numbers = sorted({finding.line for finding in findings})
    title = (
        f"{_SEVERITY_ICONS[first_finding.severity]} {first_finding.severity.capitalize()}, "
        f"{_format_line_numbers(line_numbers)}"
    )
    excerpt = (
        f"{number:>4}  {_truncate_line(lines[number - 1].strip())}"
        for number in line_numbers[:_MAX_EXCERPT_LINES]
    )
    rendered_blocks = blocks.build_paragraphs(title, bold=True) + blocks.build_paragraphs(
        first_finding.message
    )
    rendered_blocks += blocks.build_code_blocks("\n".join(excerpt))
    return (
        rendered_blocks + _render_fixes(findings, lines) + _render_note_links(first_finding.notes)
    )


def _render_fixes(findings: Sequence[Finding], lines: Sequence[str]) -> list[Json]:
    diffs_by_title: dict[str, list[str]] = defaultdict(list)
    for fix in dict.fromkeys(finding.fix for finding in findings if finding.fix):
        label = "Fix" if fix.safe else "Suggested change, to be checked"
        diffs_by_title[f"{label}: {format_fix_title(fix)}"].append(_format_diff(fix, lines))
    return [
        block
        for title, diffs in diffs_by_title.items()
        for block in (*blocks.build_paragraphs(title), *blocks.build_code_blocks("\n".join(diffs)))
    ]


def _render_note_links(notes: Sequence[str]) -> list[Json]:
    spans = []
    for note in notes[:_MAX_NOTE_LINKS]:
        spans += [
            blocks.build_span(" · "),
            blocks.build_link(build_note_url(note), f"SAP Note {note}"),
        ]
    return [blocks.build_section(*spans[1:])] if spans else []


def _format_diff(fix: Fix, lines: Sequence[str]) -> str:
    """Return the lines that `fix` removes from and adds to `lines`, prefixed with `-` and `+`."""
    offset = min(edit.line for edit in fix.edits) - 1
    old_lines = lines[offset : max(edit.end_line for edit in fix.edits)]
    edits = [
        replace(edit, line=edit.line - offset, end_line=edit.end_line - offset)
        for edit in fix.edits
    ]
    new_lines = Assistant.apply_edits("\n".join(old_lines), edits).split("\n")
    diff_lines = list(difflib.unified_diff(old_lines, new_lines, n=0))[2:]
    return "\n".join(f"{row[0]} {_truncate_line(row[1:])}" for row in diff_lines if row[0] in "+-")


def _render_omissions(result: Review) -> list[Json]:
    rows = [
        f"Not judged, {_format_line_numbers(line_numbers)}: {reason}"
        if line_numbers
        else f"Not judged: {reason}"
        for reason, line_numbers in group_skipped_lines(result.skipped).items()
    ]
    line_numbers_by_text = defaultdict(list)
    for suppression in result.suppressed:
        line_numbers_by_text[format_suppression(suppression)].append(suppression.finding.line)
    rows += [
        f"{_format_line_numbers(line_numbers).capitalize()}: {text}"
        for text, line_numbers in line_numbers_by_text.items()
    ]
    return (
        [blocks.build_divider(), *blocks.build_paragraphs("\n".join(rows), italic=True)]
        if rows
        else []
    )


def _format_line_numbers(line_numbers: Sequence[int]) -> str:
    return f"{'line' if len(line_numbers) == 1 else 'lines'} {', '.join(map(str, line_numbers))}"


def _truncate_line(line: str) -> str:
    return truncate_to_limit(line, MAX_ABAP_LINE_CHARACTERS)
