"""Options and input error reporting shared by `check` and `report`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import click

from s4lens.assistant import Assistant
from s4lens.cli.output import sanitize_text
from s4lens.command_line import add_knowledge_options, create_setting_option, is_database_missing
from s4lens.domain.findings import Review
from s4lens.reports.messages import NO_KNOWLEDGE_MESSAGE

STDIN = "-"


def add_review_options[CommandT: Callable[..., Any]](command: CommandT) -> CommandT:
    """Add the review options to `command`, which receives `hints` and `show_skipped`."""
    for decorator in (
        add_knowledge_options,
        create_setting_option(
            "--ignore-rule", "ignore_rules", metavar="RULE", multiple=True, help="Disable a rule."
        ),
        create_setting_option(
            "--exclude", metavar="PATTERN", multiple=True, help="Exclude matching files."
        ),
        create_setting_option(
            "--target",
            type=click.Choice(["s4hana", "cloud"], case_sensitive=False),
            help="cloud also reports APIs not allowed in ABAP Cloud.  [default: s4hana]",
        ),
        click.option("--all", "hints", is_flag=True, help="Also report compatible uses, as hints."),
        click.option(
            "--show-skipped",
            is_flag=True,
            help="List every unread file, unjudged statement and suppressed finding.",
        ),
    ):
        command = decorator(command)
    return command


def add_database_warning(review: Review, assistant: Assistant) -> Review:
    """Return `review`, plus a warning if the database of `assistant` is configured but missing."""
    if not is_database_missing(assistant.settings):
        return review
    database_name = assistant.settings.db.name
    warning = f"The database {database_name} does not exist, so no ingested document was used."
    return replace(review, warnings=(*review.warnings, warning))


def report_input_problems(review: Review, searched_paths: Sequence[str]) -> None:
    """Print an error to stderr if `review` has unreadable files, no source or no knowledge.

    The error for no source lists `searched_paths`.
    """
    error_messages = [
        f"{entry.path}: {entry.reason}" for entry in review.skipped if entry.unreadable
    ]
    if not review.has_source:
        path_labels = (
            "standard input" if path == STDIN else os.path.abspath(path) for path in searched_paths
        )
        error_messages.append(f"No ABAP source found in {', '.join(path_labels)}.")
    if not review.has_knowledge:
        error_messages.append(NO_KNOWLEDGE_MESSAGE)
    for message in error_messages:
        click.echo(sanitize_text(f"Error: {message}"), err=True)
