"""Message formatting shared by all output formats."""

from collections import Counter
from collections.abc import Iterable

from s4lens.domain.findings import Finding, Fix, Review, Severity, Suppression
from s4lens.domain.verdicts import Origin
from s4lens.reports.serialization import format_citation
from s4lens.text import truncation

MAX_QUOTE_CHARACTERS = 400
NO_KNOWLEDGE_MESSAGE = (
    "No object was judged: the built-in knowledge is disabled, and there is no ingested verdict "
    "or override."
)
_PLURAL_LABELS_BY_SUPPRESSION = {
    Suppression.PSEUDO_COMMENT: "pseudo-comments",
    Suppression.OVERRIDE: "overrides",
    Suppression.IGNORED_RULE: "ignore_rules",
}


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, pluralized unless `count` is 1."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("x") else "s")


def format_severity_counts(findings: Iterable[Finding]) -> str:
    """Return the number of `findings` per severity, such as "3 errors, 1 warning"."""
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(
        format_count(counts[severity], severity) for severity in Severity if counts[severity]
    )


def format_summary(review: Review) -> str:
    """Return the finding, file and line counts of `review` and its caveats, as one line."""
    return f"{_format_finding_counts(review)} {format_caveats(review)}".rstrip()


def _format_finding_counts(review: Review) -> str:
    if not review.files:
        return "No files were checked."
    scope = f"{format_count(review.files, 'file')} ({format_count(review.lines, 'line')})"
    if not review.findings:
        return f"No {'new ' if review.accepted else ''}findings in {scope}."
    affected_file_count = len({finding.path for finding in review.findings})
    affected_prefix = f"{affected_file_count:,} of " if affected_file_count < review.files else ""
    return f"{format_severity_counts(review.findings)} in {affected_prefix}{scope}."


def format_caveats(review: Review) -> str:
    """Return the omission counts and the warnings of `review`, or "" if there are none."""
    unread_file_count, statement_count = len(review.unread_files), len(review.unjudged_statements)
    suppression_counts = Counter(entry.suppressed_by for entry in review.suppressed)
    sentences = (
        review.accepted and f"{review.accepted:,} more in the baseline.",
        *(
            suppression_counts[suppression]
            and f"{format_count(suppression_counts[suppression], 'finding')} suppressed by {label}."
            for suppression, label in _PLURAL_LABELS_BY_SUPPRESSION.items()
        ),
        unread_file_count and f"{format_count(unread_file_count, 'file')} not read.",
        statement_count and f"{format_count(statement_count, 'statement')} not judged.",
        *list_run_warnings(review),
    )
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))


def list_run_warnings(review: Review) -> list[str]:
    """Return `review.warnings`, preceded by messages for missing source code or knowledge."""
    return [
        *([] if review.has_source else ["No ABAP source was found."]),
        *([] if review.has_knowledge else [NO_KNOWLEDGE_MESSAGE]),
        *review.warnings,
    ]


def format_listing_hint(review: Review) -> str:
    """Return a sentence that suggests --show-skipped for the omissions of `review`.

    Return "" if nothing is skipped or suppressed, not counting the findings in the baseline.
    """
    has_omissions = review.skipped or len(review.suppressed) > review.accepted
    return "--show-skipped lists all that is skipped or suppressed." if has_omissions else ""


def format_fix_title(fix: Fix) -> str:
    """Return the title of `fix`, followed by the reason why `fix` is unsafe, if it has one."""
    return f"{fix.title.removesuffix('.')}. {fix.reason}" if fix.reason else fix.title


def format_fix_summary(review: Review) -> str:
    """Return sentences with the fix counts of `review` and the flags to apply them, or ""."""
    counts_by_safety = Counter(finding.fix.safe for finding in review.findings if finding.fix)
    qualifier = " more" if counts_by_safety[True] else ""
    sentences = (
        f"{counts_by_safety[True]:,} can be fixed with --fix." if counts_by_safety[True] else "",
        f"{counts_by_safety[False]:,}{qualifier} can be fixed with --fix --unsafe-fixes."
        if counts_by_safety[False]
        else "",
        "--preview shows the changes first." if counts_by_safety else "",
    )
    return " ".join(filter(None, sentences))


def get_unmentioned_successors(finding: Finding) -> tuple[str, ...]:
    """Return all successors of `finding`, or () if its message already contains them all."""
    are_all_mentioned = all(name in finding.message for name in finding.successors)
    return () if are_all_mentioned else finding.successors


def format_successor_label(finding: Finding) -> str:
    """Return the label for the successors of `finding`, qualified if its verdict is unconfirmed."""
    return "Use instead" if finding.confirmed else "Possible successor, not confirmed"


def format_remediation(finding: Finding) -> str:
    """Return sentences with the successors and SAP Notes that `finding.message` omits, or "".

    If the message omits any successor, all successors are listed.
    """
    successors = get_unmentioned_successors(finding)
    notes = [note for note in finding.notes if note not in finding.message]
    parts = (
        f"{format_successor_label(finding)}: {', '.join(successors)}." if successors else "",
        f"SAP Note{'s' if len(notes) > 1 else ''} {', '.join(notes)}." if notes else "",
    )
    return " ".join(filter(None, parts))


def format_description(finding: Finding) -> str:
    """Return the message of `finding` followed by its remediation."""
    return f"{finding.message} {format_remediation(finding)}".rstrip()


def truncate_text(text: str, max_chars: int = MAX_QUOTE_CHARACTERS) -> str:
    """Collapse whitespace in `text` and truncate it to `max_chars`, preferably at a word boundary.

    The appended ellipsis does not count toward `max_chars`.
    """
    return truncation.truncate_text(" ".join(text.split()), max_chars)


def truncate_to_limit(text: str, max_chars: int) -> str:
    """Truncate `text` to a hard limit of `max_chars`, including the ellipsis. Keep whitespace."""
    return text if len(text) <= max_chars else truncation.truncate_text(text, max_chars - len(" …"))


def format_quotation(finding: Finding) -> str:
    """Return the first evidence quote of `finding` with its citation, or "" without evidence.

    A long quote is truncated. Skip built-in quotes whose first sentence starts the finding's
    message. If all quotes are skipped, return only the first citation.
    """
    for evidence in finding.evidence:
        is_redundant = finding.message.startswith(evidence.quote.partition(". ")[0])
        if not (is_redundant and evidence.origin is Origin.BUILTIN):
            return f'"{truncate_text(evidence.quote)}" — {format_citation(evidence)}'
    return format_citation(finding.evidence[0]) if finding.evidence else ""
