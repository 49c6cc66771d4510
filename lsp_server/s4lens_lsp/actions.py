"""Code actions: quick fixes, suppression comments and the whole-file fix."""

from collections.abc import Iterator, Sequence

from lsprotocol import types

from s4lens.domain.findings import Edit, Finding, Fix
from s4lens.reports.line_diff import iter_line_changes
from s4lens_lsp.analysis import BufferAnalysis
from s4lens_lsp.buffer import TextBuffer
from s4lens_lsp.client_features import ClientFeatures
from s4lens_lsp.diagnostics import build_diagnostic

_QUICK_FIX_KIND = "quickfix"
# Most fixes compile only on S/4HANA. Kinds match by prefix, so this one is outside `source.fixAll`,
# which users enable on save for all languages.
_MIGRATE_KIND = "source.migrate.s4lens"
# An alias of `_MIGRATE_KIND`, returned only if the client requests this exact kind.
_FIX_ALL_KIND = "source.fixAll.s4lens"
ACTION_KINDS = [_QUICK_FIX_KIND, _MIGRATE_KIND, _FIX_ALL_KIND]


def build_code_actions(
    analysis: BufferAnalysis, params: types.CodeActionParams, client_features: ClientFeatures
) -> list[types.CodeAction]:
    """Build the code actions of `analysis` for the range and kinds in `params`.

    `client_features` determines whether their edits include the document version.
    """

    def build_action(fix: Fix, kind: str, finding: Finding | None = None) -> types.CodeAction:
        return types.CodeAction(
            title=_format_title(fix),
            kind=kind,
            diagnostics=[build_diagnostic(analysis.buffer, finding)] if finding else None,
            is_preferred=bool(finding and fix is finding.fix and fix.safe),
            edit=_build_workspace_edit(analysis.buffer, fix, client_features),
        )

    requested_kinds = params.context.only
    selected_findings = _find_selected_findings(analysis, params.range)
    actions = []
    if _is_kind_requested(_QUICK_FIX_KIND, requested_kinds):
        actions += [
            build_action(finding.fix, _QUICK_FIX_KIND, finding)
            for finding in selected_findings
            if finding.fix
        ]
        actions += [
            build_action(suppression_fix, _QUICK_FIX_KIND, finding)
            for finding in selected_findings
            if (suppression_fix := analysis.assistant.build_suppression_fix(finding))
        ]
    if kind := _select_fix_all_kind(params.context):
        actions += [build_action(fix, kind) for fix in _iter_whole_file_fixes(analysis)]
    return actions


def _format_title(fix: Fix) -> str:
    """Return the title of `fix`. For an unsafe fix, append a warning and its reason, if any."""
    if fix.safe:
        return fix.title
    return f"{fix.title} (check the result)" + (f": {fix.reason}" if fix.reason else "")


def _select_fix_all_kind(context: types.CodeActionContext) -> str | None:
    """Return the kind for the whole-file action, or None if `context` does not ask for it."""
    if not context.only:
        # Automatic requests follow each cursor move, which is too often to fix the whole file.
        return (
            None if context.trigger_kind == types.CodeActionTriggerKind.Automatic else _MIGRATE_KIND
        )
    for kind in (_MIGRATE_KIND, _FIX_ALL_KIND):
        if kind in context.only:
            return kind
    # A parent kind such as `source` counts only when the user opens a menu, never on save.
    is_invoked = context.trigger_kind == types.CodeActionTriggerKind.Invoked
    return _MIGRATE_KIND if is_invoked and _is_kind_requested(_MIGRATE_KIND, context.only) else None


def _is_kind_requested(kind: str, requested_kinds: Sequence[str] | None) -> bool:
    return not requested_kinds or any(
        f"{kind}.".startswith(f"{requested_kind}.") for requested_kind in requested_kinds
    )


def _find_selected_findings(analysis: BufferAnalysis, selection: types.Range) -> list[Finding]:
    """Return the findings on the lines of `selection`.

    If there are none, return the findings whose statement overlaps those lines.
    """
    first_line, last_line = selection.start.line + 1, selection.end.line + 1
    overlapping_findings = [
        finding
        for finding in analysis.reported_findings
        if finding.first_line <= last_line and finding.last_line >= first_line
    ]
    return [
        finding for finding in overlapping_findings if first_line <= finding.line <= last_line
    ] or overlapping_findings


def _iter_whole_file_fixes(analysis: BufferAnalysis) -> Iterator[Fix]:
    """Yield one fix that combines all safe fixes, if there are any.

    It edits only the changed lines, which preserves the cursor position and bookmarks.
    """
    if not any(finding.fix and finding.fix.safe for finding in analysis.reported_findings):
        return
    old_lines, new_lines = analysis.buffer.lines, TextBuffer("", analysis.fixed_text).lines
    edits = tuple(
        Edit(start + 1, 1, end + 1, 1, "".join(new_lines[new_start:new_end]))
        for start, end, new_start, new_end in iter_line_changes(old_lines, new_lines)
    )
    yield Fix("Apply all safe s4lens fixes in this file", edits, safe=True)


def _build_workspace_edit(
    buffer: TextBuffer, fix: Fix, client_features: ClientFeatures
) -> types.WorkspaceEdit:
    edits = [buffer.to_text_edit(edit) for edit in fix.edits]
    if not client_features.supports_versioned_edits:
        return types.WorkspaceEdit(changes={buffer.uri: edits})
    document = types.OptionalVersionedTextDocumentIdentifier(buffer.uri, buffer.version)
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, edits)])
