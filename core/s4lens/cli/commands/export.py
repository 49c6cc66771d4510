from pathlib import Path

import click

from s4lens.cli.arguments import PathArgument
from s4lens.cli.output import print_line
from s4lens.command_line import add_database_option, open_assistant
from s4lens.files.output import is_stream
from s4lens.indexing.export import EXPORT_FORMATS


@click.command("export")
@click.argument("target", cls=PathArgument, type=click.Path(path_type=Path))
@click.option(
    "--format",
    "file_format",
    type=click.Choice(EXPORT_FORMATS, case_sensitive=False),
    help="Output format. Defaults to the file extension of TARGET.",
)
@add_database_option
def command(target: Path, file_format: str | None) -> None:
    """Export the ingested graph as GraphML, CSV or Cypher.

    TARGET is a file such as graph.graphml, graph.csv or graph.cypher. CSV output consists of a node
    file and an edge file, so TARGET may also be a directory.
    """
    for path in open_assistant().export_graph(target, file_format):
        if not is_stream(path):
            print_line(f"Wrote {path}")
