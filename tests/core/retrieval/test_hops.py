import pytest

from s4lens.store import search, traversal
from s4lens.store.database import USER_GRAPH, Database


@pytest.fixture
def graph(database):
    return search.GraphReader(Database(database, builtin=False), USER_GRAPH)


@pytest.mark.parametrize(
    ("sql", "parameters", "expected_steps"),
    [
        (
            traversal.SELECT_ONE_HOP_RELATIONS,
            ("[1]", 9),
            ["COVERING INDEX relations_by_head (head_id=?)", "COVERING INDEX relations_by_tail"],
        ),
        (
            traversal.SELECT_ADJACENT_CHUNKS,
            ("[1]", 9, 9),
            ["mentions USING PRIMARY KEY (entity_id=? AND about=?)"],
        ),
        (traversal.SELECT_MENTION_CHUNKS, (1, 9), ["mentions USING PRIMARY KEY (entity_id=?)"]),
        (traversal.SELECT_CHUNK_MENTIONS, (1,), ["COVERING INDEX mentions_by_chunk (chunk_id=?)"]),
        (
            traversal.SELECT_CHUNK_RELATIONS,
            ("[1]", "[1]"),
            ["INDEX relations_by_chunk (chunk_id=?)"],
        ),
        (
            traversal.SELECT_SUCCESSOR_EDGES,
            ("[1]", 9),
            ["INDEX facts_by_entity (entity_id=? AND attribute=?)"],
        ),
    ],
)
def test_traversal_query_plan_uses_indexes(graph, sql, parameters, expected_steps):
    plan = [row[3] for row in graph.fetch_rows(f"EXPLAIN QUERY PLAN {sql}", *parameters)]
    for step in expected_steps:
        assert any(step in line for line in plan), plan
    tables = ("relations", "mentions", "entities", "facts", "head", "tail", "successor")
    assert not [line for line in plan if line.startswith("SCAN") and line.endswith(tables)]
    assert not [line for line in plan if "FOR ORDER BY" in line or "AUTOMATIC" in line]


def test_one_hop_returns_incoming_and_outgoing_relations(graph):
    (seed,) = search.fetch_entities_by_name(graph, ["Z_CALC_TWO"])
    endpoints = {
        endpoint
        for relation in traversal.fetch_one_hop_relations(graph, [seed.id], 10)
        for endpoint in (relation.head, relation.tail)
    }
    assert {"Z_CALC_ONE", "Z_CALC_THREE"} <= endpoints
    assert len(traversal.fetch_one_hop_relations(graph, [seed.id], 1)) == 2


def test_entity_above_degree_limit_has_no_adjacent_chunks(graph):
    (seed,) = search.fetch_entities_by_name(graph, ["Z_CALC_TWO"])
    assert (
        len(traversal.fetch_adjacent_chunks(graph, [seed.id], 2, 2)[seed.id].mention_chunk_ids) == 2
    )
    assert traversal.fetch_adjacent_chunks(graph, [seed.id], 1, 1)[seed.id].mention_chunk_ids == []
