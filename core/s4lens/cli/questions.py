"""Options, batch processing and text wrapping shared by `search`, `ask` and `eval`."""

import textwrap
from collections.abc import Callable
from typing import IO, Any

import click

from s4lens.cli.arguments import PathOption
from s4lens.cli.options import create_format_option
from s4lens.cli.output import print_json
from s4lens.command_line import add_knowledge_options, create_setting_option
from s4lens.domain.answers import Mode
from s4lens.errors import EXIT_BAD_INPUT, InputError
from s4lens.files.encoding import decode_bytes
from s4lens.reports.console import print_warning

_LINE_WIDTH = 100

MODE_CHOICE = click.Choice([mode.value for mode in Mode], case_sensitive=False)


def add_reranker_option[CommandT: Callable[..., Any]](command: CommandT) -> CommandT:
    """Add --reranker to `command`."""
    return create_setting_option(
        "--reranker", metavar="MODEL", help="Rerank with a cross-encoder."
    )(command)


def add_question_options[CommandT: Callable[..., Any]](command: CommandT) -> CommandT:
    """Add the options of `search` and `ask` to `command`.

    The command receives `words`, `batch`, `sources` and `output_format`.
    """
    for decorator in (
        create_format_option(),
        add_knowledge_options,
        add_reranker_option,
        create_setting_option("--mode", type=MODE_CHOICE, help="Retrieval mode.  [default: graph]"),
        click.option(
            "--source",
            "sources",
            metavar="PATTERN",
            multiple=True,
            help="Restrict to this file, directory or title. Supports * and is repeatable.",
        ),
        click.option(
            "--batch",
            cls=PathOption,
            type=click.File("rb"),
            help="Read one question per line (- for stdin) and print JSON Lines.",
        ),
        click.argument("words", metavar="QUESTION", nargs=-1),
    ):
        command = decorator(command)
    return command


def parse_question(words: tuple[str, ...], batch_file: IO[bytes] | None) -> str:
    """Return `words` joined into a question.

    Raise `click.UsageError` unless exactly one of `words` and `batch_file` is given.
    """
    if bool(words) == bool(batch_file):
        raise click.UsageError("Specify either a question or --batch FILE.")
    return " ".join(words)


def run_batch(batch_file: IO[bytes], handle_question: Callable[[str], object]) -> None:
    """Call `handle_question` on each non-blank line of `batch_file` and print JSON Lines.

    An invalid question produces an error object, so output lines stay aligned with the questions,
    and causes exit status 2.
    """
    has_failed = False
    lines = (
        decode_bytes(batch_file.read()).text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    )
    for line_number, line in enumerate(lines, 1):
        if question := line.strip():
            try:
                print_json(handle_question(question))
            except InputError as error:
                has_failed = True
                print_warning(f"Line {line_number}: {error}")
                print_json({"question": question, "error": str(error)})
    if has_failed:
        click.get_current_context().exit(EXIT_BAD_INPUT)


def wrap_text(text: str, indent: str = "") -> str:
    """Wrap `text` at whitespace to `_LINE_WIDTH` columns, prefixing each line with `indent`."""
    wrapper = textwrap.TextWrapper(
        _LINE_WIDTH, indent, indent, break_on_hyphens=False, break_long_words=False
    )
    return "\n".join(wrapper.fill(line) for line in text.split("\n"))
