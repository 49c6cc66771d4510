"""The sentence-transformers embedder, with the real library and model."""

from pathlib import Path

import pytest

from s4lens import Assistant

pytestmark = pytest.mark.sentence_transformers

EMBEDDER = "sentence-transformers:sentence-transformers/all-MiniLM-L6-v2"
DOCUMENTS_DIRECTORY = Path(__file__).parents[3] / "examples" / "documents"


def test_ingested_vectors_are_searchable():
    report = Assistant(embedder=EMBEDDER, workers=1).ingest(DOCUMENTS_DIRECTORY)
    assert (report.added, report.failed) == (3, ())
    passages = Assistant().search("When is the deployment freeze?", mode="dense").passages
    assert "ten days before go-live" in passages[0].text
