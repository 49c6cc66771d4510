"""CLI entry point: dispatches subcommands and maps errors to a message and an exit status."""

import importlib
import io
import pkgutil
import sys
from typing import override

import click

from s4lens import __version__
from s4lens.cli import commands
from s4lens.cli.output import sanitize_text
from s4lens.command_line import LiteralCommand, create_setting_option
from s4lens.errors import EXIT_BAD_INPUT, S4LensError


class _LazyCommandGroup(LiteralCommand, click.Group):
    """A group that imports only the invoked subcommand, to reduce startup time."""

    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    @override
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    @override
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (S4LensError, OSError) as error:
            click.echo(f"Error: {sanitize_text(str(error))}", err=True)
            ctx.exit(EXIT_BAD_INPUT)


@click.group(cls=_LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="s4lens")
@create_setting_option("--db", metavar="FILE", help="Database file.")
def program() -> None:
    """Find S/4HANA incompatibilities and their successors, with citations."""


def main() -> None:
    """Configure UTF-8 output and run the CLI."""
    # Redirected output on Windows defaults to a code page that lacks most characters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    program(prog_name="s4lens")
