"""`s4lens propose`: print LLM-generated migration code as a diff."""

import sys
from pathlib import Path

import click

from s4lens.cli.arguments import PathArgument
from s4lens.cli.options import create_format_option
from s4lens.cli.output import EXIT_FINDINGS, format_citation, print_json, sanitize_text
from s4lens.cli.progress import show_progress
from s4lens.command_line import add_knowledge_options, create_setting_option, open_assistant
from s4lens.domain.proposals import Attempt, Proposal
from s4lens.reports import patch
from s4lens.reports.messages import format_count, format_severity_counts


@click.command("propose")
@click.argument(
    "file", cls=PathArgument, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--apply", "should_write", is_flag=True, help="Also write the proposal to the file.")
@create_setting_option(
    "--ignore-rule", "ignore_rules", metavar="RULE", multiple=True, help="Disable a rule."
)
@add_knowledge_options
@create_format_option()
def command(file: Path, should_write: bool, output_format: str) -> None:
    """Generate migrated code with an LLM and print it as a diff.

    Each draft is validated by rerunning the check. The exit status is 1 if findings remain.
    """
    assistant = open_assistant([file])
    with show_progress("The file is unchanged.") as progress:
        proposal = assistant.propose_migration(file, write=should_write, progress=progress)
    changes = [(proposal.path, proposal.before, proposal.after)]
    if output_format == "json":
        json_fields = {name: getattr(proposal, name) for name in ("path", "attempts", "remaining")}
        diff = "".join(patch.render_diff(changes))
        print_json({"diff": diff, "applied": should_write and bool(diff), **json_fields})
    else:
        if sys.stdout.isatty():
            diff = "".join(patch.render_diff(changes, is_terminal=True))
            click.echo(diff, nl=False)
        else:
            # Write bytes to preserve the line endings.
            click.echo("".join(patch.render_diff(changes)).encode(), nl=False)
        for line in (
            *map(_format_attempt, proposal.attempts),
            _format_summary(proposal, should_write),
        ):
            click.echo(sanitize_text(line), err=True)
    sys.exit(EXIT_FINDINGS if proposal.remaining else 0)


def _format_attempt(attempt: Attempt) -> str:
    finding_labels = dict.fromkeys(finding.object or finding.rule for finding in attempt.findings)
    location = f"Line {attempt.first_line} ({', '.join(finding_labels)})"
    if attempt.refusal:
        return f"{location}: no draft. {attempt.refusal}"
    citations = dict.fromkeys(
        format_citation(evidence) for finding in attempt.findings for evidence in finding.evidence
    )
    return f"{location}: drafted by the LLM" + (
        f" from {'; '.join(citations)}." if citations else "."
    )


def _format_summary(proposal: Proposal, is_written: bool) -> str:
    if not proposal.findings:
        return f"No findings in {proposal.path}."
    count_text = format_count(len(proposal.findings), "finding")
    if proposal.after == proposal.before:
        return f"Nothing to propose for {count_text}."
    return (
        f"Checked again: {count_text} before, "
        f"{format_severity_counts(proposal.remaining) or 'none'} after. "
        "The code was not compiled, so review and test it. "
        + (f"{proposal.path} was changed." if is_written else "The file is unchanged.")
    )
