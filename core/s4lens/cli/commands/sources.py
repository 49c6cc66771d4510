import click

from s4lens.cli.options import create_format_option
from s4lens.cli.output import print_json, print_line
from s4lens.command_line import add_database_option, open_assistant


@click.command("sources")
@add_database_option
@create_format_option()
def command(output_format: str) -> None:
    """List the ingested documents."""
    assistant = open_assistant()
    sources = assistant.list_sources()
    if output_format == "json":
        print_json({"sources": sources, "size": assistant.get_graph_size()})
    elif not sources:
        print_line("Nothing has been ingested. Add documents with `s4lens ingest PATH`.")
    else:
        print_line(f"{'Chunks':>6}  {'Origin':<9}  Source", bold=True)
        for document in sources:
            title_suffix = "" if document.title == document.source else f"  ({document.title})"
            print_line(
                f"{document.chunks:>6}  {document.origin:<9}  {document.source}{title_suffix}"
            )
