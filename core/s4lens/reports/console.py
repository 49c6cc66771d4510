"""Warnings on stderr, in one format for all programs."""

import click

from s4lens.reports.serialization import sanitize_text


def print_warning(message: str) -> None:
    """Print `message` to stderr as a warning."""
    click.secho(f"Warning: {sanitize_text(message)}", fg="yellow", err=True)
