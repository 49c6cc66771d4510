"""A format-independent property graph view of the user graph."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from s4lens.store import dump
from s4lens.store.database import Database

PropertyValue = str | int | float | bool
ENTITY_LABEL, CHUNK_LABEL = "Entity", "Chunk"

# Property names and types, for formats that declare a schema before the data.
NODE_PROPERTIES: Mapping[str, type] = {
    "name": str,
    "type": str,
    "source": str,
    "url": str,
    "page": int,
    "text": str,
}
EDGE_PROPERTIES: Mapping[str, type] = {
    "relation": str,
    "negated": bool,
    "confidence": float,
    "value": str,
    "qualifier": str,
    "kind": str,
    "chunk": str,
    "quote": str,
}


class ExportNode(NamedTuple):
    id: str
    label: str
    properties: Mapping[str, PropertyValue]


class ExportEdge(NamedTuple):
    source: str
    target: str
    label: str
    properties: Mapping[str, PropertyValue]


def iter_nodes(database: Database) -> Iterator[ExportNode]:
    """Yield a node for each entity in `database`, then for each chunk."""
    for row_id, name, entity_type in dump.iter_entities(database):
        yield ExportNode(
            f"e{row_id}", ENTITY_LABEL, _drop_empty_properties(name=name, type=entity_type)
        )
    for row_id, title, source, url, page_starts, text in dump.iter_chunks(database):
        page = json.loads(page_starts)[0][1] if page_starts else None
        properties = _drop_empty_properties(
            name=title, type="chunk", source=source, url=url, page=page, text=text
        )
        yield ExportNode(f"c{row_id}", CHUNK_LABEL, properties)


def iter_edges(database: Database) -> Iterator[ExportEdge]:
    """Yield an edge for each relation, fact and mention in `database`."""
    for head_id, relation, tail_id, is_negated, confidence, chunk_id, quote in dump.iter_relations(
        database
    ):
        properties = _drop_empty_properties(
            relation=relation, negated=bool(is_negated), confidence=confidence
        )
        yield ExportEdge(
            f"e{head_id}",
            f"e{tail_id}",
            "RELATION",
            properties | _build_evidence_properties(chunk_id, quote),
        )
    for (
        entity_id,
        kind,
        attribute,
        value,
        qualifier,
        confidence,
        chunk_id,
        quote,
        value_entity_id,
    ) in dump.iter_facts(database):
        # Successors and notes are nodes. For other values, the edge targets the evidence chunk.
        target_id = f"e{value_entity_id}" if value_entity_id else f"c{chunk_id}"
        properties = _drop_empty_properties(
            relation=attribute, confidence=confidence, value=value, qualifier=qualifier, kind=kind
        )
        yield ExportEdge(
            f"e{entity_id}",
            target_id,
            "FACT",
            properties | _build_evidence_properties(chunk_id, quote),
        )
    for chunk_id, entity_id, is_about in dump.iter_mentions(database):
        yield ExportEdge(f"c{chunk_id}", f"e{entity_id}", "ABOUT" if is_about else "MENTIONS", {})


def _build_evidence_properties(chunk_id: int, quote: str) -> dict[str, PropertyValue]:
    return _drop_empty_properties(chunk=f"c{chunk_id}", quote=quote)


def _drop_empty_properties(**properties: PropertyValue | None) -> dict[str, PropertyValue]:
    return {name: value for name, value in properties.items() if value not in (None, "")}
