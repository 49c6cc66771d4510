"""Findings as workflow commands, which GitHub Actions displays as annotations."""

from collections.abc import Iterator

from s4lens.domain.findings import Review, Severity
from s4lens.reports import messages
from s4lens.reports.locations import resolve_repository_paths
from s4lens.reports.omissions import iter_omission_lines
from s4lens.reports.portable import remove_absolute_paths
from s4lens.reports.serialization import sanitize_text

_COMMANDS_BY_SEVERITY = {
    Severity.ERROR: "error",
    Severity.WARNING: "warning",
    Severity.HINT: "notice",
}


def render_review(review: Review, *, show_skipped: bool = False) -> Iterator[str]:
    """Yield one workflow command per finding in `review`.

    If `review` has caveats, yield a summary command first. `show_skipped` lists every skipped entry
    and suppressed finding in that summary.
    """
    review = remove_absolute_paths(review)
    repository_paths = resolve_repository_paths(review)
    # The summary comes first, because GitHub displays only the first annotations of each level.
    if messages.format_caveats(review):
        lines = iter_omission_lines(
            review, show_all=show_skipped, format_path=repository_paths.__getitem__
        )
        summary = "\n".join((messages.format_summary(review), *lines))
        command = "notice" if review.is_successful else "error"
        yield f"::{command} title=s4lens::{_escape_command_data(summary)}\n"
    for finding in review.findings:
        path, line = repository_paths[finding.path], finding.line
        escaped_path = _escape_command_data(path).replace(":", "%3A").replace(",", "%2C")
        position = f"line={line},endLine={line},col={finding.column},endColumn={finding.end_column}"
        # Repeat the location: GitHub limits annotations, and the log shows only the message.
        message = (
            f"{path}:{line}: {messages.format_description(finding)}\n"
            f"{messages.format_quotation(finding)}"
        )
        properties = f"file={escaped_path},{position},title=s4lens {finding.rule}"
        yield (
            f"::{_COMMANDS_BY_SEVERITY[finding.severity]} {properties}::"
            f"{_escape_command_data(message.rstrip())}\n"
        )


def _escape_command_data(text: str) -> str:
    text = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    return text if text.isprintable() else sanitize_text(text)
