import sys

import click

from s4lens.cli.options import create_format_option
from s4lens.cli.output import print_json, print_line
from s4lens.command_line import add_database_option, open_assistant
from s4lens.domain.ingestion import Health
from s4lens.errors import EXIT_BAD_INPUT

_HEALTH_COLORS = {Health.OK: None, Health.NOTE: "yellow", Health.PROBLEM: "red"}


@click.command("doctor")
@click.option("--download", is_flag=True, help="Download the models before the first ingest.")
@add_database_option
@create_format_option()
def command(download: bool, output_format: str) -> None:
    """Check the settings, database and models, and suggest a fix for each problem."""
    diagnoses = open_assistant().run_diagnostics(download=download)
    if output_format == "json":
        print_json({"checks": diagnoses})
    else:
        for diagnosis in diagnoses:
            text = "\n".join(filter(None, (diagnosis.message, diagnosis.advice)))
            prefix = f"{diagnosis.health:<8} {diagnosis.subject:<9} "
            print_line(
                prefix + text.replace("\n", "\n" + " " * len(prefix)),
                fg=_HEALTH_COLORS[diagnosis.health],
            )
    sys.exit(
        EXIT_BAD_INPUT if any(diagnosis.health is Health.PROBLEM for diagnosis in diagnoses) else 0
    )
