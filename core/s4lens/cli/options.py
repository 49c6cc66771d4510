"""The --format option of the subcommands."""

from collections.abc import Callable
from typing import Any

import click


def create_format_option[CommandT: Callable[..., Any]](
    *extra_formats: str,
) -> Callable[[CommandT], CommandT]:
    """Return a decorator for --format, which accepts text, json and `extra_formats`.

    The command receives the value as `output_format`.
    """
    choices = click.Choice(["text", "json", *extra_formats], case_sensitive=False)
    return click.option(
        "--format", "output_format", type=choices, default="text", show_default=True
    )
