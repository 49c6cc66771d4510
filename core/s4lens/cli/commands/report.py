"""`s4lens report`: write the HTML impact report and the XLSX worklist."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from s4lens.cli.arguments import PathArgument, PathOption
from s4lens.cli.output import sanitize_text
from s4lens.cli.review_options import (
    add_database_warning,
    add_review_options,
    report_input_problems,
)
from s4lens.command_line import open_assistant
from s4lens.errors import EXIT_BAD_INPUT, InputError
from s4lens.files.output import is_stream
from s4lens.reports import messages
from s4lens.reports.console import print_warning
from s4lens.reports.omissions import iter_omission_lines

_DEFAULT_PAGE_PATH, _DEFAULT_WORKLIST_PATH = (
    Path("s4lens-report.html"),
    Path("s4lens-worklist.xlsx"),
)
_FILE_PATH_TYPE = click.Path(dir_okay=False, path_type=Path)


@click.command("report")
@click.argument(
    "paths", cls=PathArgument, nargs=-1, type=click.Path(exists=True), metavar="[PATH]..."
)
@click.option(
    "-o",
    "--output",
    "page_path",
    cls=PathOption,
    type=_FILE_PATH_TYPE,
    help=f"The HTML page.  [default: {_DEFAULT_PAGE_PATH}]",
)
@click.option(
    "--xlsx", "worklist_path", cls=PathOption, type=_FILE_PATH_TYPE, help="Also write a worklist."
)
@click.option(
    "--atc",
    cls=PathOption,
    type=_FILE_PATH_TYPE,
    help="An ATC result (XLSX or CSV) to add to the worklist.",
)
@add_review_options
def command(
    paths: tuple[str, ...],
    page_path: Path | None,
    worklist_path: Path | None,
    atc: Path | None,
    hints: bool,
    show_skipped: bool,
) -> None:
    """Write the impact analysis as an HTML page and optionally as an XLSX worklist.

    PATH defaults to the current directory. With --atc and neither PATH nor --output, no code is
    reviewed: the ATC rows are annotated with successors and evidence and written to --xlsx
    (default: s4lens-worklist.xlsx).
    """
    from s4lens.reports.page import write_page
    from s4lens.reports.worklist import validate_overwrite, write_worklist

    paths = paths or (() if atc and not page_path else (".",))
    is_default_page, is_default_worklist = page_path is None, worklist_path is None
    page_path, worklist_path = (
        page_path or _DEFAULT_PAGE_PATH,
        worklist_path or (_DEFAULT_WORKLIST_PATH if atc else None),
    )
    _validate_output_suffixes(page_path, worklist_path)
    if worklist_path:
        validate_overwrite(worklist_path)
    assistant = open_assistant(paths)
    input_paths = [atc] if atc else []
    if paths:
        assistant.validate_output(page_path, *input_paths, is_default=is_default_page)
    if worklist_path:
        assistant.validate_output(worklist_path, *input_paths, is_default=is_default_worklist)
    if not assistant.has_knowledge():
        raise InputError(messages.NO_KNOWLEDGE_MESSAGE)
    # An output stream may be stdout, which must then contain nothing else.
    use_stderr = any(is_stream(path) for path in (page_path, worklist_path) if path)

    def print_message(text: str) -> None:
        click.echo(sanitize_text(text), err=use_stderr)

    atc_export = assistant.read_atc_export(atc) if atc else None
    impact = assistant.impact(*paths, hints=hints) if paths else None
    if impact:
        impact = replace(impact, review=add_database_warning(impact.review, assistant))
        report_input_problems(impact.review, paths)
        for line in iter_omission_lines(impact.review, show_all=True) if show_skipped else ():
            print_message(line)
        print_message(messages.format_summary(impact.review))
        write_page(page_path, impact, atc_export)
        print_message(f"Wrote {page_path}")
    if atc_export:
        for warning in atc_export.warnings:
            print_warning(warning)
        matched_count, row_count = sum(map(bool, atc_export.advice)), len(atc_export.advice)
        print_message(
            f"Added evidence to {matched_count:,} of {messages.format_count(row_count, 'ATC row')}."
        )
    if worklist_path:
        write_worklist(worklist_path, impact, atc_export)
        print_message(f"Wrote {worklist_path}")
    if impact and not impact.review.is_successful:
        sys.exit(EXIT_BAD_INPUT)


def _validate_output_suffixes(page_path: Path, worklist_path: Path | None) -> None:
    if page_path.suffix.lower() not in (".html", ".htm") and not is_stream(page_path):
        raise click.UsageError(
            f"--output must be an .html file, got {page_path}. For a worklist, use --xlsx FILE."
        )
    if worklist_path and worklist_path.suffix.lower() != ".xlsx":
        raise click.UsageError(f"--xlsx must be an .xlsx file, got {worklist_path}.")
