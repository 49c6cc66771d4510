"""A small synthetic corpus, ingested once with the real models, and shared test helpers."""

import json
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner

from s4lens import Assistant
from s4lens.cli.main import program

SUPPLY_CHAIN_DIRECTORY = Path(__file__).parents[3] / "examples" / "supply-chain"


def _format_simplification_item(title, note_number, body):
    rows = [
        "Note Type | Note Number | Description",
        "-|-|-",
        f"Business Impact | {note_number} | {title}",
    ]
    return "\n".join([f"# {title}\n", *(f"| {row} |" for row in rows), f"\n{body}\n"])


DOCUMENTS = {
    "pricing.md": _format_simplification_item(
        "Pricing tables",
        3100011,
        "Table ZOLD_PRICE is obsolete. Use table ZNEW_PRICE instead.\n\n"
        "Table ZOLD_HEAD is replaced by ZNEW_HEAD. For items, discounts moved to ZITEM_DISC.\n\n"
        "Custom fields must be appended to structure ZPRICE_EXTRA before the conversion.",
    ),
    "calculator.md": _format_simplification_item(
        "Calculator functions",
        3100022,
        "Function module Z_CALC_ONE is replaced by Z_CALC_TWO.",
    ),
    "calculator-again.md": _format_simplification_item(
        "Second revision",
        3100033,
        "Function module Z_CALC_TWO is replaced by Z_CALC_THREE.",
    ),
    "desk.md": _format_simplification_item(
        "Front desk",
        3100044,
        "Transaction ZFD01 is not available. Its telephone screen went too, see SAP Note 3100055.",
    ),
    "switchboard.md": _format_simplification_item(
        "Switchboard",
        3100055,
        "Agents should work in the Dialogue Hub from now on. Report ZSWB_MOVE copies their queues.",
    ),
    "labs/samples.md": _format_simplification_item(
        "Pharmaceutical samples",
        3100066,
        "The list of pharmaceutical samples in each vehicle is no longer kept.",
    ),
    "labs/quality.md": _format_simplification_item(
        "Inspection transactions",
        3100077,
        "The following transactions are not available:\n\n"
        "| Transaction | Text | Alternative |\n|---|---|---|\n"
        "| ZQE51 | Record results | ZQE51N |\n| ZQS45 | Display catalogue | ZQS42 |",
    ),
    "warehouse.md": _format_simplification_item(
        "Warehouse waves",
        3100088,
        "The warehouse groups deliveries into waves. A wave name has at most 24 characters.",
    ),
}


def write_documents(directory, documents):
    for name, text in documents.items():
        (path := Path(directory, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def ingest_paths(database_path, *paths, **options):
    assistant = Assistant(db=database_path, builtin=False, workers=1, **options)
    assert not assistant.ingest(*paths).failed
    return assistant


@cache
def _build_databases(base_directory):
    write_documents(directory := base_directory / "library" / "docs", DOCUMENTS)
    ingest_paths(directory.with_name("graph.db"), directory)
    ingest_paths(
        directory.with_name("supply.db"), SUPPLY_CHAIN_DIRECTORY / "documents", domain="none"
    )
    return directory.parent


@pytest.fixture
def database(tmp_path_factory):
    """Return the path of the shared sample database, which tests must not modify."""
    return _build_databases(tmp_path_factory.getbasetemp()) / "graph.db"


@pytest.fixture
def sample_assistant(database):
    return Assistant(db=database, builtin=False)


@pytest.fixture
def supply_chain_assistant(database):
    return Assistant(db=database.with_name("supply.db"), builtin=False, domain="none")


def list_file_names(items):
    """Return the source file names of `items`, which are passages or citations."""
    return [Path(item.source).name for item in items]


def run_cli(*arguments, stdin=None):
    return CliRunner().invoke(program, [*map(str, arguments)], stdin, catch_exceptions=False)


def parse_json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]
