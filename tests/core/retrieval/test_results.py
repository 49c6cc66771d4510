import gc
import pickle
import weakref
from dataclasses import replace

import pytest

from s4lens.domain.answers import Hop
from s4lens.retrieval.fusion import fuse_rankings
from s4lens.retrieval.retriever import Retriever
from s4lens.settings import Settings
from s4lens.store.database import Database


@pytest.fixture
def retriever(database):
    retriever = Retriever(Database(database, builtin=False), Settings(db=database, builtin=False))
    with retriever.open_snapshot():
        yield retriever


def test_result_is_serializable_data_with_chunk_details(retriever):
    (query,) = retriever.analyze_question("ZOLD_PRICE waves")
    # A reference to the corpus or the database would include a lock or a connection.
    result = pickle.loads(pickle.dumps(retriever.retrieve_hits(query, 2)))
    chunks = sorted((hit.chunk for hit in result.hits), key=lambda chunk: chunk.title)
    assert [chunk.title for chunk in chunks] == ["Pricing tables", "Warehouse waves"]
    assert (result.get_term_scores(chunks) > 0).tolist() == [[True, False], [False, True]]
    assert "ZNEW_PRICE" in {mention.name for mention in result.details[chunks[0].id].mentions}


def test_retriever_does_not_retain_analyzed_query(retriever):
    reference = weakref.ref(retriever.analyze_question("waves")[0])
    gc.collect()
    assert reference() is None


def test_rank_fusion_sums_reciprocal_ranks_and_keeps_hop(retriever):
    (query,) = retriever.analyze_question("not available")
    first_hit, second_hit, third_hit = retriever.retrieve_hits(query, 3).hits
    second_hit = replace(second_hit, hop=Hop("Front desk", "3100055"))
    hits = fuse_rankings(
        {"keyword": [first_hit, second_hit, third_hit], "dense": [second_hit]}, 4, 2
    )
    assert [(hit.chunk, hit.score, hit.signals) for hit in hits] == [
        (second_hit.chunk, 1 / 6 + 1 / 5, {"keyword": 1 / 6, "dense": 1 / 5}),
        (first_hit.chunk, 1 / 5, {"keyword": 1 / 5}),
    ]
    assert hits[0].hop == second_hit.hop
