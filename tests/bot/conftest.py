import pytest

from tests.bot.bot_process import run_bot


@pytest.fixture(scope="session", params=["socket", "http"])
def bot(request, tmp_path_factory):
    """Run a bot with only the built-in knowledge, in Socket Mode and in HTTP mode."""
    database = tmp_path_factory.mktemp("bot") / "graph.db"
    with run_bot(database, http=request.param == "http") as bot_process:
        yield bot_process
