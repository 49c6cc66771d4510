"""Findings as terminal text, with source excerpts or one line per finding."""

from collections import Counter
from collections.abc import Iterator
from unicodedata import combining, east_asian_width

from click import style

from s4lens.domain.findings import Finding, Review, Severity
from s4lens.domain.verdicts import Evidence
from s4lens.reports import messages
from s4lens.reports.omissions import iter_omission_lines
from s4lens.reports.serialization import sanitize_text

_SEVERITY_COLORS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.HINT: "cyan"}
_MAX_EXCERPT_CHARS = 120
_MAX_CAUSES = 10
# Output with more findings than this exceeds one screen, so it ends with a summary by cause.
_CAUSE_SUMMARY_THRESHOLD = 20


def render_review(
    review: Review, *, use_color: bool = False, is_concise: bool = False, show_skipped: bool = False
) -> Iterator[str]:
    """Yield the text report for `review`, with ANSI styles if `use_color` is set.

    `is_concise` omits excerpts, details and the summary by cause. `show_skipped` lists every
    skipped entry and suppressed finding.
    """
    styler = _TerminalStyler(use_color)
    seen_evidence: set[tuple[Evidence, ...]] = set()
    for finding in review.findings:
        yield _render_header(finding, styler)
        if not is_concise:
            yield (
                _render_excerpt(finding, styler)
                + _render_details(finding, seen_evidence, styler)
                + "\n"
            )
    yield from _render_omissions(review, styler, show_skipped)
    if len(review.findings) > _CAUSE_SUMMARY_THRESHOLD and not is_concise:
        yield from _render_top_causes(review, styler)
    is_clean = not (review.findings or messages.format_caveats(review))
    yield styler(messages.format_summary(review), "green" if is_clean else None, bold=True) + "\n"
    if not show_skipped and (listing_hint := messages.format_listing_hint(review)):
        yield listing_hint + "\n"
    if fix_summary := messages.format_fix_summary(review):
        yield fix_summary + "\n"


class _TerminalStyler:
    """Applies ANSI styles, and sanitizes all user text to prevent escape sequence injection."""

    def __init__(self, use_color: bool) -> None:
        self._use_color = use_color

    def __call__(self, text: str, fg: str | None = None, bold: bool = False) -> str:
        if not text.isprintable():
            text = sanitize_text(text).replace("\n", " ").replace("\t", " ")
        return style(text, fg=fg, bold=bold or None) if self._use_color and (fg or bold) else text

    def apply_dim(self, text: str) -> str:
        return style(self(text), dim=True) if self._use_color else self(text)


def _render_header(finding: Finding, styler: _TerminalStyler) -> str:
    location = styler(f"{finding.path}:{finding.line}:{finding.column}:", bold=True)
    severity = styler(f"{finding.severity}:", _SEVERITY_COLORS[finding.severity], bold=True)
    return (
        f"{location} {severity} {styler(finding.message)} {styler.apply_dim(f'[{finding.rule}]')}\n"
    )


def _render_excerpt(finding: Finding, styler: _TerminalStyler) -> str:
    line = finding.source_line.rstrip()
    if not line:
        return ""
    start, end = finding.column - 1, finding.end_column - 1
    excerpt_start = min(len(line) - len(line.lstrip()), start)
    if end - excerpt_start > _MAX_EXCERPT_CHARS:
        excerpt_start = max(excerpt_start, start - _MAX_EXCERPT_CHARS // 2)
    excerpt_end = excerpt_start + _MAX_EXCERPT_CHARS
    prefix = ("…" if line[:excerpt_start].strip() else "") + line[excerpt_start:start]
    excerpt = prefix + line[start:excerpt_end] + ("…" if line[excerpt_end:] else "")
    marker = " " * _measure_display_width(prefix) + "^" * max(
        1, _measure_display_width(line[start : min(end, excerpt_end)])
    )
    return (
        f"{styler.apply_dim(f'{finding.line:>6} |')} {styler(excerpt)}\n"
        f"{styler.apply_dim('       |')} "
        f"{styler(marker, _SEVERITY_COLORS[finding.severity], bold=True)}\n"
    )


def _measure_display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        2 if east_asian_width(char) in "WF" else 0 if combining(char) else 1 for char in text
    )


def _render_details(
    finding: Finding, seen_evidence: set[tuple[Evidence, ...]], styler: _TerminalStyler
) -> str:
    lines = [styler(remediation)] if (remediation := messages.format_remediation(finding)) else []
    if finding.evidence and finding.evidence not in seen_evidence:
        seen_evidence.add(finding.evidence)
        lines.append(styler.apply_dim(messages.format_quotation(finding)))
    if fix := finding.fix:
        label = "Fix" if fix.safe else "Unsafe fix"
        lines.append(styler(f"{label}: {messages.format_fix_title(fix)}", "green"))
    return "".join(f"{styler.apply_dim('       =')} {line}\n" for line in lines)


def _render_omissions(review: Review, styler: _TerminalStyler, show_all: bool) -> Iterator[str]:
    lines = list(iter_omission_lines(review, show_all=show_all))
    yield from (styler(line, bold=not line.startswith(" ")) + "\n" for line in lines)
    yield "\n" * bool(lines)


def _render_top_causes(review: Review, styler: _TerminalStyler) -> Iterator[str]:
    cause_counts = Counter(
        (finding.severity, finding.rule, finding.object or "") for finding in review.findings
    )
    severity_order = list(Severity)
    ranked_causes = sorted(
        cause_counts.items(), key=lambda cause: (severity_order.index(cause[0][0]), -cause[1])
    )
    yield styler("Fix these first:", bold=True) + "\n"
    for (severity, rule, object_name), count in ranked_causes[:_MAX_CAUSES]:
        severity_label = styler(f"{severity:<7}", _SEVERITY_COLORS[severity])
        yield f"{count:>6,}  {severity_label}  {styler(f'{object_name} [{rule}]'.lstrip())}\n"
    yield "\n"
