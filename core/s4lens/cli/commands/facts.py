"""`s4lens facts`: list the affected objects, or those with conflicting sources."""

from collections.abc import Sequence

import click

from s4lens.cli.options import create_format_option
from s4lens.cli.output import print_json, print_line
from s4lens.cli.verdict_formatting import (
    STATUS_COLORS,
    format_conflicts,
    format_dated_citation,
    format_qualifier,
)
from s4lens.command_line import add_knowledge_options, open_assistant
from s4lens.domain.verdicts import Verdict
from s4lens.verdicts.messages import format_kind, format_statement


@click.command()
@click.option("--conflicts", is_flag=True, help="List only objects with conflicting sources.")
@add_knowledge_options
@create_format_option()
def command(conflicts: bool, output_format: str) -> None:
    """List the verdict that `check` uses for each affected object."""
    assistant = open_assistant()
    verdicts = (
        assistant.list_conflicting_verdicts() if conflicts else assistant.list_affected_verdicts()
    )
    if output_format == "json":
        print_json({"verdicts": verdicts})
    elif not verdicts:
        print_line("No sources disagree." if conflicts else "No affected object is known.")
    elif conflicts:
        _print_conflicts(verdicts)
    else:
        _print_table(verdicts)


def _print_table(verdicts: Sequence[Verdict]) -> None:
    print_line(_format_row("Object", "Kind", "Status", "Origin", "Note", "Use instead"), bold=True)
    rows = (
        _format_row(
            verdict.name,
            verdict.kind,
            verdict.status,
            verdict.origin,
            "".join(verdict.notes[:1]),
            _format_successors(verdict) + format_qualifier(verdict),
        )
        for verdict in verdicts
    )
    print_line("\n".join(rows))


def _format_successors(verdict: Verdict) -> str:
    is_suggestion = verdict.confirmed and not verdict.has_confirmed_successors
    return ", ".join(verdict.successors) + " (suggested)" * is_suggestion


def _format_row(*cells: object) -> str:
    return "{!s:<30} {!s:<12} {!s:<10} {!s:<9} {!s:<7} {}".format(*cells).rstrip()


def _print_conflicts(verdicts: Sequence[Verdict]) -> None:
    for verdict in verdicts:
        statement = format_statement(verdict.status, verdict.successors, verdict.release)
        headline = f"{verdict.name} ({format_kind(verdict.kind)}): {statement}"
        print_line(headline, fg=STATUS_COLORS.get(verdict.status), bold=True)
        label = "decided by" if verdict.confirmed else "not confirmed; stated by"
        print_line(f"  {label} {format_dated_citation(verdict.evidence[0])}")
        for line in format_conflicts(verdict):
            print_line(f"  {line}")
