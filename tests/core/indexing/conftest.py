import pytest
from click.testing import CliRunner

from s4lens import Assistant
from s4lens.cli.main import program


@pytest.fixture
def assistant():
    return Assistant(db="graph.db", builtin=False, workers=1)


@pytest.fixture
def run_cli():
    return lambda *arguments: CliRunner().invoke(program, arguments, catch_exceptions=False)
