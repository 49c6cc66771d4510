"""Streaming writers for GraphML, CSV and Cypher. Each escapes the document text."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, islice
from typing import TextIO
from xml.sax.saxutils import escape

from s4lens.indexing.export.graph import (
    CHUNK_LABEL,
    EDGE_PROPERTIES,
    ENTITY_LABEL,
    NODE_PROPERTIES,
    ExportEdge,
    ExportNode,
    PropertyValue,
)

_XML_TYPES = {str: "string", int: "int", float: "double", bool: "boolean"}
_INVALID_XML_CHAR_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
_MAX_ROWS_PER_STATEMENT = 500


def write_graphml(stream: TextIO, nodes: Iterable[ExportNode], edges: Iterable[ExportEdge]) -> None:
    """Write `nodes` and `edges` to `stream` as a directed GraphML graph."""
    stream.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    stream.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    # Neo4j's importer requires the key names `labels` and `label`.
    for element_name, properties in (
        ("node", {"labels": str, **NODE_PROPERTIES}),
        ("edge", {"label": str, **EDGE_PROPERTIES}),
    ):
        for name, property_type in properties.items():
            key_attributes = f'attr.name="{name}" attr.type="{_XML_TYPES[property_type]}"'
            stream.write(f'<key id="{name}" for="{element_name}" {key_attributes}/>\n')
    stream.write('<graph edgedefault="directed">\n')
    for node in nodes:
        data = _format_xml_data({"labels": f":{node.label}", **node.properties})
        stream.write(f'<node id="{node.id}">{data}</node>\n')
    for edge in edges:
        data = _format_xml_data({"label": edge.label, **edge.properties})
        stream.write(f'<edge source="{edge.source}" target="{edge.target}">{data}</edge>\n')
    stream.write("</graph>\n</graphml>\n")


def write_node_table(stream: TextIO, nodes: Iterable[ExportNode]) -> None:
    """Write `nodes` to `stream` as CSV with a header row."""
    csv_writer = csv.writer(stream)
    csv_writer.writerow(["id", *NODE_PROPERTIES])
    csv_writer.writerows(
        [node.id, *_iter_csv_cells(node.properties, NODE_PROPERTIES)] for node in nodes
    )


def write_edge_table(stream: TextIO, edges: Iterable[ExportEdge]) -> None:
    """Write `edges` to `stream` as CSV with a header row."""
    csv_writer = csv.writer(stream)
    csv_writer.writerow(["source", "target", "label", *EDGE_PROPERTIES])
    csv_writer.writerows(
        [*edge[:3], *_iter_csv_cells(edge.properties, EDGE_PROPERTIES)] for edge in edges
    )


def write_cypher(stream: TextIO, nodes: Iterable[ExportNode], edges: Iterator[ExportEdge]) -> None:
    """Write to `stream` the Cypher statements that create ID indexes, `nodes` and `edges`."""
    for label in (ENTITY_LABEL, CHUNK_LABEL):
        stream.write(f"CREATE INDEX IF NOT EXISTS FOR (n:{label}) ON (n.id);\n")
    for label, node_group in groupby(nodes, lambda node: node.label):
        for rows in _iter_cypher_lists(
            _format_cypher_map({"id": node.id, **node.properties}) for node in node_group
        ):
            stream.write(f"UNWIND {rows} AS row CREATE (n:{label}) SET n = row;\n")
    while batch := list(islice(edges, 4 * _MAX_ROWS_PER_STATEMENT)):
        for (source_label, label, target_label), edge_group in groupby(
            sorted(batch, key=_get_edge_labels), _get_edge_labels
        ):
            for rows in _iter_cypher_lists(map(_format_cypher_edge, edge_group)):
                stream.write(
                    f"UNWIND {rows} AS row MATCH (a:{source_label} {{id: row.source}}) "
                    f"MATCH (b:{target_label} {{id: row.target}}) "
                    f"CREATE (a)-[r:{label}]->(b) SET r = row.properties;\n"
                )


def _format_xml_data(properties: Mapping[str, PropertyValue]) -> str:
    return "".join(
        f'<data key="{name}">'
        f"{escape(_INVALID_XML_CHAR_PATTERN.sub(' ', _format_value(value)))}</data>"
        for name, value in properties.items()
    )


def _iter_csv_cells(properties: Mapping[str, PropertyValue], names: Iterable[str]) -> Iterator[str]:
    for name in names:
        text = _format_value(properties.get(name, ""))
        # The apostrophe prevents Excel from evaluating the cell as a formula.
        yield f"'{text}" if text.startswith(_FORMULA_PREFIXES) else text


def _format_value(value: PropertyValue) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _get_edge_labels(edge: ExportEdge) -> tuple[str, str, str]:
    source_label, target_label = (
        CHUNK_LABEL if node_id.startswith("c") else ENTITY_LABEL for node_id in edge[:2]
    )
    return source_label, edge.label, target_label


def _format_cypher_edge(edge: ExportEdge) -> str:
    properties = _format_cypher_map(edge.properties)
    return f'{{source: "{edge.source}", target: "{edge.target}", properties: {properties}}}'


def _format_cypher_map(properties: Mapping[str, PropertyValue]) -> str:
    return (
        "{"
        + ", ".join(
            f"{name}: {_format_cypher_literal(value)}" for name, value in properties.items()
        )
        + "}"
    )


def _format_cypher_literal(value: PropertyValue) -> str:
    # Neo4j resolves \u escapes before it parses, so "u" must not follow an escaped backslash.
    return json.dumps(value, ensure_ascii=False).replace("\\\\u", '\\\\" + "u')


def _iter_cypher_lists(rows: Iterator[str]) -> Iterator[str]:
    while batch := list(islice(rows, _MAX_ROWS_PER_STATEMENT)):
        yield f"[{', '.join(batch)}]"
