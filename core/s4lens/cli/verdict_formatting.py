"""Single-line formatting of verdicts for the terminal."""

from s4lens.cli.output import format_citation
from s4lens.domain.verdicts import Evidence, Status, Verdict
from s4lens.verdicts.messages import format_statement

STATUS_COLORS = {Status.REMOVED: "red", Status.REDIRECTED: "yellow", Status.DEPRECATED: "yellow"}


def format_verdict(verdict: Verdict, kind_label: str = "") -> str:
    """Return one line with `kind_label` and the name, status and successors of `verdict`.

    The status is followed by the suffix from `format_qualifier`.
    """
    successor_label = "use" if verdict.has_confirmed_successors else "suggested:"
    successor_suffix = (
        f"; {successor_label} {', '.join(verdict.successors)}" if verdict.successors else ""
    )
    status_text = f"{verdict.status}{format_qualifier(verdict)}"
    return f"{kind_label} {verdict.name}: {status_text}{successor_suffix}".lstrip()


def format_qualifier(verdict: Verdict) -> str:
    """Return a suffix such as " (not confirmed)" if `verdict` is unconfirmed or has conflicts.

    Return "" otherwise.
    """
    labels = ["not confirmed"] * (not verdict.confirmed)
    labels += ["sources disagree"] * bool(verdict.conflicts)
    return f" ({', '.join(labels)})" if labels else ""


def format_dated_citation(evidence: Evidence) -> str:
    """Return the citation of `evidence`, with the date of its source if it has one."""
    return format_citation(evidence) + (f", dated {evidence.date}" if evidence.date else "")


def format_conflicts(verdict: Verdict) -> list[str]:
    """Return one line per conflict of `verdict`, with its statement, citation and quote."""
    return [
        f"{format_statement(conflict.status, conflict.successors, conflict.release)}, "
        f'says {format_dated_citation(conflict.evidence)}: "{conflict.evidence.quote}"'
        for conflict in verdict.conflicts
    ]
