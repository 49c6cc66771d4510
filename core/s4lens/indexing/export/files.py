"""Selection of the export format and output files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from s4lens.errors import InputError
from s4lens.files.output import open_output
from s4lens.indexing.export import formats
from s4lens.indexing.export.graph import iter_edges, iter_nodes
from s4lens.store.database import USER_GRAPH, Database

EXPORT_FORMATS = ("graphml", "csv", "cypher")


def export_graph(
    database: Database,
    output_path: Path,
    file_format: str | None,
    validate_output: Callable[[Path], None],
) -> list[Path]:
    """Export the user graph of `database` to `output_path` and return the written paths.

    `file_format` defaults to the suffix of `output_path`. CSV produces a node file and an edge
    file, next to `output_path` if it ends in `.csv` and inside it otherwise. `validate_output`
    raises an error for a file that must not be written. Raise InputError if the format is unknown
    or there is no user graph.
    """
    file_format = file_format or output_path.suffix.lower().removeprefix(".")
    if file_format not in EXPORT_FORMATS:
        raise InputError(f"Specify the format of {output_path}: {', '.join(EXPORT_FORMATS)}.")
    with database.open_snapshot():
        if database.path is None or USER_GRAPH not in database.graphs:
            raise InputError("Nothing has been ingested, so there is nothing to export.")
        validate_output(output_path)
        if file_format == "csv":
            return _export_csv_tables(database, output_path, validate_output)
        write_graph = formats.write_graphml if file_format == "graphml" else formats.write_cypher
        with _open_atomic_output(output_path) as stream:
            write_graph(stream, iter_nodes(database), iter_edges(database))
    return [output_path]


def _export_csv_tables(
    database: Database, output_path: Path, validate_output: Callable[[Path], None]
) -> list[Path]:
    if output_path.suffix.lower() == ".csv":
        paths = [output_path.with_suffix(f".{table_name}.csv") for table_name in ("nodes", "edges")]
    else:
        paths = [output_path / f"{table_name}.csv" for table_name in ("nodes", "edges")]
    for path in paths:
        validate_output(path)
    # Without a byte order mark, Excel decodes the file with the system code page.
    with (
        _open_atomic_output(paths[0], "utf-8-sig") as node_stream,
        _open_atomic_output(paths[1], "utf-8-sig") as edge_stream,
    ):
        formats.write_node_table(node_stream, iter_nodes(database))
        formats.write_edge_table(edge_stream, iter_edges(database))
    return paths


@contextmanager
def _open_atomic_output(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    with open_output(path) as output, TextIOWrapper(output, encoding, newline="") as stream:
        yield stream
