"""Conversion of findings to LSP diagnostics and inlay hints."""

from lsprotocol import types

from s4lens.domain.findings import Finding, Severity
from s4lens.domain.verdicts import Status, build_note_url
from s4lens_lsp.analysis import BufferAnalysis
from s4lens_lsp.buffer import TextBuffer

_DIAGNOSTIC_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
}
_DEPRECATED_TAG_STATUSES = (Status.REMOVED, Status.DEPRECATED)
_MAX_INLAY_SUCCESSORS = 2


def build_diagnostics(analysis: BufferAnalysis) -> list[types.Diagnostic]:
    """Build a diagnostic for each reported finding of `analysis`."""
    return [build_diagnostic(analysis.buffer, finding) for finding in analysis.reported_findings]


def build_diagnostic(buffer: TextBuffer, finding: Finding) -> types.Diagnostic:
    """Convert `finding` to a diagnostic with a range in `buffer`."""
    code_description = (
        types.CodeDescription(build_note_url(finding.notes[0])) if finding.notes else None
    )
    return types.Diagnostic(
        range=buffer.to_range(finding.line, finding.column, finding.end_column),
        message=finding.message,
        severity=_DIAGNOSTIC_SEVERITIES[finding.severity],
        code=finding.rule,
        code_description=code_description,
        source="s4lens",
        tags=[types.DiagnosticTag.Deprecated]
        if finding.status in _DEPRECATED_TAG_STATUSES
        else None,
    )


def build_inlay_hints(
    analysis: BufferAnalysis, visible_range: types.Range
) -> list[types.InlayHint]:
    """Build inlay hints that list the successors for the findings of `analysis` in `visible_range`.

    Return an empty list if the `inlay_hints` setting is off.
    """
    if not analysis.assistant.settings.inlay_hints:
        return []
    successors_by_position = {
        (finding.line, _get_hint_column(finding)): finding.successors
        for finding in analysis.reported_findings
        if finding.successors
        and visible_range.start.line < finding.line <= visible_range.end.line + 1
    }
    return [
        types.InlayHint(
            analysis.buffer.to_position(*position),
            _format_hint_label(successors),
            padding_left=True,
        )
        for position, successors in successors_by_position.items()
    ]


def _get_hint_column(finding: Finding) -> int:
    """Return the column after the name in `finding`, or after its literal's closing quote."""
    return finding.end_column + finding.source_line.startswith(("'", "`"), finding.end_column - 1)


def _format_hint_label(successors: tuple[str, ...]) -> str:
    suffix = ", …" if len(successors) > _MAX_INLAY_SUCCESSORS else ""
    return f"→ {', '.join(successors[:_MAX_INLAY_SUCCESSORS])}{suffix}"
