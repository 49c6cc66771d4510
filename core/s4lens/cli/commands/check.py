"""`s4lens check`: report findings in ABAP source files."""

import sys
from pathlib import Path
from typing import Any

import click

from s4lens.abap.files import detect_dialect_by_name
from s4lens.cli.arguments import PathArgument, PathOption
from s4lens.cli.check_run import CheckOptions, CheckRun
from s4lens.cli.options import create_format_option
from s4lens.cli.review_options import STDIN, add_review_options
from s4lens.command_line import create_setting_option, open_assistant
from s4lens.domain.findings import Severity


@click.command("check")
@click.argument("paths", cls=PathArgument, nargs=-1, metavar="[PATH]...")
@create_setting_option(
    "--fail-on",
    type=click.Choice([*map(str, Severity), "never"], case_sensitive=False),
    help="Minimum severity that causes exit status 1.  [default: error]",
)
@create_format_option("concise", "sarif", "github", "gitlab", "markdown")
@click.option(
    "-o",
    "--output",
    cls=PathOption,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the result to a file, in UTF-8.",
)
@click.option("--diff", "base", metavar="BASE", help="Check only changes since a git revision.")
@create_setting_option(
    "--baseline", metavar="FILE", help="Baseline file.  [default: s4lens-baseline.json]"
)
@click.option(
    "--write-baseline", is_flag=True, help="Write current errors and warnings to the baseline."
)
@click.option("--no-baseline", is_flag=True, help="Also report findings in the baseline.")
@click.option("--fix", is_flag=True, help="Apply safe fixes, which preserve behavior.")
@click.option(
    "--unsafe-fixes", is_flag=True, help="With --fix, also apply fixes that require review."
)
@click.option("--preview", is_flag=True, help="Print the fixes as a diff without modifying files.")
@click.option("--stdin-filename", metavar="NAME", help="The path of the source on standard input.")
@add_review_options
def command(paths: tuple[str, ...], **option_values: Any) -> None:
    """Check ABAP files and directories for S/4HANA incompatibilities.

    PATH defaults to the current directory, and - is standard input. The exit status is 0 on
    success, 1 for findings at or above --fail-on, and 2 for unreadable input, no source or no
    knowledge.
    """
    options = CheckOptions(
        paths or (STDIN if option_values["stdin_filename"] else ".",), **option_values
    )
    _validate_options(options)
    paths = (options.stdin_filename,) if options.stdin_filename else options.paths
    assistant = open_assistant([path for path in paths if path != STDIN])
    sys.exit(CheckRun(assistant, options).execute())


def _validate_options(options: CheckOptions) -> None:
    """Raise `click.UsageError` if `options` contains an invalid combination."""
    should_fix, uses_stdin = options.fix or options.preview, STDIN in options.paths
    conditions_by_message = {
        "--unsafe-fixes requires --fix or --preview.": options.unsafe_fixes and not should_fix,
        "--preview prints a diff and cannot be combined with --format.": (
            options.preview and options.output_format != "text"
        ),
        "--write-baseline cannot be combined with --fix, --preview, --diff or standard input.": (
            options.write_baseline and (should_fix or options.base or uses_stdin)
        ),
        "Standard input cannot be combined with other paths or --diff.": (
            uses_stdin and (len(options.paths) > 1 or options.base)
        ),
        "--stdin-filename cannot be combined with paths.": options.stdin_filename
        and not uses_stdin,
        "--diff requires a branch, tag or commit.": options.base == "",
        f"--output would overwrite the source file {options.output}.": (
            options.output and not uses_stdin and _is_source_file(options.output, options.paths)
        ),
        "--write-baseline cannot be combined with --output. Use --baseline FILE.": (
            options.write_baseline and options.output
        ),
    }
    for message, is_invalid in conditions_by_message.items():
        if is_invalid:
            raise click.UsageError(message)


def _is_source_file(file_path: Path, checked_paths: tuple[str, ...]) -> bool:
    """Return whether `file_path` has a source extension or is one of `checked_paths`."""
    return bool(detect_dialect_by_name(file_path.name)) or file_path.resolve() in {
        Path(path).resolve() for path in checked_paths
    }
