"""Output of results to stdout."""

import click

from s4lens.reports.serialization import format_citation, sanitize_text, to_json

__all__ = [
    "EXIT_FINDINGS",
    "format_citation",
    "print_json",
    "print_line",
    "sanitize_text",
]

EXIT_FINDINGS = 1


def print_line(
    text: str = "", *, fg: str | None = None, bold: bool = False, dim: bool = False
) -> None:
    """Print `text` styled with `fg`, `bold` and `dim`, with control characters replaced."""
    click.secho(sanitize_text(text), fg=fg, bold=bold or None, dim=dim or None)


def print_json(value: object) -> None:
    """Print `value` as one line of JSON."""
    click.echo(to_json(value))
