"""Iterative application of fixes to source text, up to a fixed point."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from s4lens.domain.findings import LINE_ENDING_PATTERN, Edit, Finding, Fix

_MAX_PASSES = 20
_OffsetEdit = tuple[int, int, str]


@dataclass(frozen=True, slots=True)
class RewriteResult:
    text: str
    fix_count: int  # the number of findings fixed


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Return `text` with the non-overlapping `edits` applied.

    Inserted line breaks use the line ending of the edited line.
    """
    mapper = _EditOffsetMapper(text)
    return _apply_offset_edits(text, map(mapper.to_offset_edit, edits))


def rewrite_source(
    text: str,
    get_findings: Callable[[str], Sequence[Finding]],
    *,
    allow_unsafe: bool = False,
    selected_findings: Iterable[Finding] | None = None,
) -> RewriteResult:
    """Apply the safe fixes from `get_findings` to `text` repeatedly, until the text is stable.

    Return the new text and the fix count, or `text` and 0 if the text still changes in pass
    `_MAX_PASSES`. `allow_unsafe` also applies unsafe fixes. If `selected_findings` is given, the
    other findings of the original text are not fixed.
    """
    findings = get_findings(text)
    excluded_fingerprints: set[str] = set()
    if selected_findings is not None:
        selected_keys = set(map(_get_finding_key, selected_findings))
        excluded_fingerprints = {
            finding.fingerprint
            for finding in findings
            if _get_finding_key(finding) not in selected_keys
        }
        findings = [finding for finding in findings if _get_finding_key(finding) in selected_keys]
    current_text, fix_count = text, 0
    for _ in range(_MAX_PASSES):
        fixes = [finding.fix for finding in findings if finding.fix]
        fixed_text, applied_count = _apply_fixes(
            current_text, [fix for fix in fixes if fix.safe or allow_unsafe]
        )
        if fixed_text == current_text:
            return RewriteResult(current_text, fix_count)
        current_text, fix_count = fixed_text, fix_count + applied_count
        findings = [
            finding
            for finding in get_findings(current_text)
            if finding.fingerprint not in excluded_fingerprints
        ]
    return RewriteResult(text, 0)  # no convergence within _MAX_PASSES: discard all fixes


def _get_finding_key(finding: Finding) -> tuple[int, int, str]:
    return finding.line, finding.column, finding.fingerprint


def _apply_fixes(text: str, fixes: Sequence[Fix]) -> tuple[str, int]:
    """Apply each of `fixes` atomically, skipping those that overlap or adjoin an applied one.

    Return the new text and the number of fixes applied. A fix whose edits were all applied by
    earlier fixes counts as applied.
    """
    if not fixes:
        return text, 0
    mapper = _EditOffsetMapper(text)
    selected_edits: set[_OffsetEdit] = set()
    edited_offsets: set[int] = set()
    applied_count = 0
    for fix in fixes:
        edits = set(map(mapper.to_offset_edit, fix.edits))
        offsets = {offset for start, end, _ in edits for offset in range(start, end + 1)}
        # Several findings may share one fix.
        if edits <= selected_edits or edited_offsets.isdisjoint(offsets):
            selected_edits |= edits
            edited_offsets |= offsets
            applied_count += 1
    return _apply_offset_edits(text, selected_edits), applied_count


def _apply_offset_edits(text: str, edits: Iterable[_OffsetEdit]) -> str:
    parts: list[str] = []
    previous_end = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        parts += (text[previous_end:start], replacement)
        previous_end = end
    return "".join((*parts, text[previous_end:]))


class _EditOffsetMapper:
    """Converter from an edit's lines and columns to character offsets in one text."""

    def __init__(self, text: str) -> None:
        line_breaks = list(LINE_ENDING_PATTERN.finditer(text))
        self._line_starts = [0, *(match.end() for match in line_breaks), len(text)]
        self._line_endings = [match.group() for match in line_breaks] or ["\n"]

    def to_offset_edit(self, edit: Edit) -> _OffsetEdit:
        line_ending = self._line_endings[min(edit.line, len(self._line_endings)) - 1]
        start = self._line_starts[edit.line - 1] + edit.column - 1
        end = self._line_starts[edit.end_line - 1] + edit.end_column - 1
        return start, end, LINE_ENDING_PATTERN.sub(line_ending, edit.text)
