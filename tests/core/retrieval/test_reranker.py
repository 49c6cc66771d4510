import sys

import pytest

from s4lens import Assistant
from s4lens.errors import ModelError
from tests.core.retrieval.corpus import list_file_names

RERANKER_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


@pytest.mark.sentence_transformers
def test_cross_encoder_rank_contributes_to_score(database):
    assistant = Assistant(db=database, builtin=False, reranker=RERANKER_MODEL)
    passages = assistant.search("how long can a wave name be?", top=3).passages
    assert list_file_names(passages)[0] == "warehouse.md"
    assert passages[0].signals["reranker rank"] == max(
        passage.signals["reranker rank"] for passage in passages
    )


def test_missing_dependency_error_names_package(database, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ModelError, match="sentence-transformers"):
        Assistant(db=database, reranker="a-model-that-is-not-loaded").search("waves")
