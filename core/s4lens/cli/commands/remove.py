import click

from s4lens.cli.arguments import PathArgument
from s4lens.cli.options import create_format_option
from s4lens.cli.output import print_json, print_line
from s4lens.command_line import add_database_option, open_assistant
from s4lens.reports.console import print_warning


@click.command("remove")
@click.argument("sources", cls=PathArgument, nargs=-1, required=True)
@add_database_option
@create_format_option()
def command(sources: tuple[str, ...], output_format: str) -> None:
    """Remove documents from the graph without deleting their files.

    SOURCES are files, directories, or names listed by `s4lens sources`.
    """
    removed_sources = open_assistant().remove_documents(*sources, on_warning=print_warning)
    if output_format == "json":
        print_json({"removed": removed_sources})
    else:
        for source in removed_sources:
            print_line(f"Removed {source}")
