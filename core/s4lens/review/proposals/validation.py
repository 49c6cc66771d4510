"""Static validation of LLM drafts, without compiling them."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

from s4lens.abap.clauses import SqlClauses
from s4lens.abap.files import create_unit
from s4lens.abap.program import Program
from s4lens.abap.references import iter_global_references
from s4lens.abap.source import Dialect
from s4lens.abap.unit import SourceUnit
from s4lens.domain.findings import MAX_ABAP_LINE_CHARACTERS, Finding, Review, Severity
from s4lens.domain.verdicts import Access

_IDENTIFIER_PATTERN = re.compile(r"[\w/]+")
_NOTE_NUMBER_PATTERN = re.compile(r"\b\d{6,10}\b")
_SUPPRESSION_PATTERN = re.compile(r"#EC\b|##\w", re.IGNORECASE)
_INLINE_DECLARATION_PATTERN = re.compile(r"\b(?:DATA|FINAL|FIELD-SYMBOL)\(([^\s()]+)\)")
# Ignores a WHERE clause on MANDT alone, because ABAP SQL adds the client condition implicitly.
_WHERE_CLAUSE_PATTERN = re.compile(r"\bWHERE\b(?!\s+MANDT\s*=\s*\S+\s*(?:\.|ENDEXEC))")
_BLOCK_KEYWORDS = ("IF", "CASE", "LOOP", "DO", "WHILE", "TRY", "FORM", "METHOD", "EXEC")
_SIDE_EFFECT_ACCESSES = (Access.WRITE, Access.CALL, Access.BATCH_INPUT, Access.NATIVE)

UseCounts = Counter[tuple[str, Access | None]]


def validate_lines(old_text: str, new_text: str, path: str, context: str) -> str | None:
    """Return the reason to reject `new_text` as a replacement for `old_text`, or None.

    `path` determines the dialect. `context` is the file text and evidence, which must contain every
    note number in `new_text`.
    """
    if any(len(line) > MAX_ABAP_LINE_CHARACTERS for line in new_text.split("\n")):
        return f"It has a line of over {MAX_ABAP_LINE_CHARACTERS} characters."
    if any(
        not (character.isprintable() or character in "\n\t" or character in old_text)
        for character in new_text
    ):
        return "It has characters that cannot be seen."
    old_unit, new_unit = (create_unit(text, PurePath(path).name) for text in (old_text, new_text))
    new_code, old_code = new_unit.source.code.strip(), old_unit.source.code.strip()
    is_abap = old_unit.source.dialect is Dialect.ABAP
    failures_by_reason = {
        "It only removes the code.": not new_code,
        "It hides the finding behind a pseudo-comment or pragma.": (
            len(_SUPPRESSION_PATTERN.findall(new_text))
            > len(_SUPPRESSION_PATTERN.findall(old_text))
        ),
        "It names a note that the evidence does not.": (
            any(note.lstrip("0") not in context for note in _NOTE_NUMBER_PATTERN.findall(new_text))
        ),
        "Its last statement does not end as the old one does.": (
            is_abap and new_code[-1:] != old_code[-1:]
        ),
        "It opens or closes other blocks than the old code.": (
            is_abap and _count_open_blocks(old_unit) != _count_open_blocks(new_unit)
        ),
        "It drops a variable that the old code declares.": (
            not new_unit.source.words.issuperset(
                _IDENTIFIER_PATTERN.findall(" ".join(_INLINE_DECLARATION_PATTERN.findall(old_code)))
            )
        ),
        "It drops the WHERE clause.": (
            bool(_WHERE_CLAUSE_PATTERN.search(old_code) and _parse_selects(new_unit))
            and not _WHERE_CLAUSE_PATTERN.search(new_code)
        ),
    }
    return next((reason for reason, has_failed in failures_by_reason.items() if has_failed), None)


def validate_object_uses(
    old_uses: UseCounts, new_text: str, path: str, findings: Iterable[Finding], context: str
) -> str | None:
    """Return the reason to reject the object uses that `new_text` adds to `old_uses`, or None.

    Each added object must occur in `context`. An added write is allowed only if an access in
    `findings` has side effects. `path` determines the dialect.
    """
    added_uses = count_uses(new_text, path) - old_uses
    known_names = set(_IDENTIFIER_PATTERN.findall(context.upper()))
    for name, _ in added_uses:
        if not known_names.issuperset(_IDENTIFIER_PATTERN.findall(name)):
            return f"It uses {name}, which neither the file nor the evidence names."
    has_side_effects = any(finding.access in _SIDE_EFFECT_ACCESSES for finding in findings)
    if not has_side_effects and (
        written_names := [name for name, access in added_uses if access is Access.WRITE]
    ):
        return f"It writes to {written_names[0]}, where the old code only reads."
    return None


def validate_review(
    old_review: Review, new_review: Review, findings: Iterable[Finding]
) -> str | None:
    """Return the reason to reject a draft that turns `old_review` into `new_review`, or None.

    The draft must reduce the error count, or else the finding count, and add no skipped statement.
    The only new findings allowed are warnings on a successor named in `findings`.
    """
    successors = {name for finding in findings for name in finding.successors}
    added_keys = Counter(map(_get_finding_key, new_review.findings)) - Counter(
        map(_get_finding_key, old_review.findings)
    )
    for finding in new_review.findings:
        is_expected = finding.severity is Severity.WARNING and finding.object in successors
        if _get_finding_key(finding) in added_keys and not is_expected:
            return f"It brings a new finding: {finding.message}"
    if len(new_review.skipped) > len(old_review.skipped):
        return "It names an object at run time, which cannot be checked."
    return (
        "It removes no finding."
        if _count_findings(new_review) >= _count_findings(old_review)
        else None
    )


def _count_findings(review: Review) -> tuple[int, int]:
    """Return the error count and the total finding count of `review`."""
    error_count = sum(finding.severity is Severity.ERROR for finding in review.findings)
    return error_count, len(review.findings)


def _get_finding_key(finding: Finding) -> tuple[str, str | None]:
    return finding.rule, finding.object


def count_uses(text: str, path: str) -> UseCounts:
    """Count the global object uses in `text` by name and access; `path` determines the dialect."""
    program = Program(create_unit(text, PurePath(path).name))
    return Counter(
        (use.name, use.access)
        for use in iter_global_references(program, lambda reference: reference.access)
    )


def _count_open_blocks(unit: SourceUnit) -> list[int]:
    keyword_counts = Counter(statement.keyword for statement in unit.statements)
    # ENDEXEC is the last word of its statement, so it is never a statement's keyword.
    keyword_counts["ENDEXEC"] = len(re.findall(r"\bENDEXEC\b", unit.source.code))
    loop_count = sum(map(_is_select_loop, _parse_selects(unit)))
    return [
        loop_count - keyword_counts["ENDSELECT"],
        *(keyword_counts[keyword] - keyword_counts[f"END{keyword}"] for keyword in _BLOCK_KEYWORDS),
    ]


def _is_select_loop(select: SqlClauses) -> bool:
    is_single_row = "SINGLE" in select.modifiers or (
        "(" in select.columns and not select.find_clause("GROUP")
    )
    return not is_single_row and not (select.target and select.target.is_table)


def _parse_selects(unit: SourceUnit) -> list[SqlClauses]:
    return [
        SqlClauses(statement.code) for statement in unit.statements if statement.keyword == "SELECT"
    ]
