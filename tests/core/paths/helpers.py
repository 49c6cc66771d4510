"""Projects whose databases name different successors for one function."""

import json
from pathlib import Path

from tests.core.reports.helpers import run_cli, write_file

CALL_OLD_PRICE = "REPORT zprice.\nCALL FUNCTION 'Z_OLD_PRICE'.\n"


def ingest_successor(directory, successor):
    """Create the default database in `directory`, with `successor` for Z_OLD_PRICE."""
    catalog = write_file(
        Path(directory, "list.csv"),
        f"object,type,status,successor\nZ_OLD_PRICE,function,removed,{successor}\n",
    )
    result = run_cli("ingest", catalog.absolute(), "--db", Path(directory, ".s4lens", "graph.db"))
    assert result.exit_code == 0, result.output


def create_project(directory, successor):
    """Create a project in `directory` that calls Z_OLD_PRICE, which has `successor`."""
    ingest_successor(directory, successor)
    write_file(Path(directory, "zprice.abap"), CALL_OLD_PRICE)


def check_successors(*arguments, stdin=None):
    """Run `check` with `arguments` and `stdin`.

    Return the sorted (path, first successor) pairs of the findings, and stderr.
    """
    result = run_cli("check", "--format", "json", *arguments, stdin=stdin)
    assert result.exit_code in (0, 1), result.output
    findings = json.loads(result.stdout)["findings"]
    successors = [(Path(item["path"]).as_posix(), item["successors"][0]) for item in findings]
    return sorted(successors), result.stderr
