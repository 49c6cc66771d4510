import pytest

from tests.core.llm.mock_server import start_chat_server
from tests.core.retrieval.corpus import database  # noqa: F401


@pytest.fixture
def llm(monkeypatch):
    """Start a mock chat server, and set S4LENS_LLM_URL and S4LENS_LLM_MODEL for it."""
    with start_chat_server() as server:
        monkeypatch.setenv("S4LENS_LLM_URL", server.url)
        monkeypatch.setenv("S4LENS_LLM_MODEL", "writer")
        yield server
