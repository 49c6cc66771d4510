"""Display of streamed LLM output on one terminal line, cleared before the answer is printed."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from s4lens.cli.output import sanitize_text

_DRAFT_PREFIX = "Unchecked draft: "


@contextmanager
def show_draft() -> Iterator[Callable[[str], None]]:
    """Yield a callback that appends text to the draft line on stderr, and clear the line on exit.

    Write nothing if stderr is not a terminal, because a file or pipe would retain the unvalidated
    draft.
    """
    width, visible_text = shutil.get_terminal_size().columns - 1, ""

    def append_text(delta: str) -> None:
        nonlocal visible_text
        if sys.stderr.isatty():
            # Only ASCII has a predictable display width, and `\r` cannot clear a wrapped line.
            ascii_text = sanitize_text(delta).encode("ascii", "replace").decode()
            visible_text = (visible_text + ascii_text.replace("\n", " ").replace("\t", " "))[
                len(_DRAFT_PREFIX) - width :
            ]
            click.secho(
                f"\r{_DRAFT_PREFIX}{visible_text}"[: width + 1], dim=True, nl=False, err=True
            )

    try:
        yield append_text
    finally:
        if visible_text:
            click.echo(f"\r{'':{width}}\r", nl=False, err=True)
