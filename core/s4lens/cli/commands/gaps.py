"""`s4lens gaps`: list the Slack questions that were declined or downvoted."""

import click

from s4lens.cli.options import create_format_option
from s4lens.cli.output import print_json, print_line
from s4lens.command_line import add_database_option, open_assistant
from s4lens.domain.conversations import Gap


@click.command("gaps")
@create_format_option()
@add_database_option
def command(output_format: str) -> None:
    """List the questions that the Slack bot declined or that were voted down."""
    assistant = open_assistant()
    gaps = assistant.conversations.list_gaps()
    if output_format == "json":
        print_json({"gaps": gaps})
        return
    if not gaps:
        retention_days = assistant.settings.slack_retention_days
        print_line(f"No question was declined or voted down in the last {retention_days} days.")
    for gap in gaps:
        print_line(" ".join(gap.question.split()), bold=True)
        if gap.follows:
            print_line(f"  after: {' '.join(gap.follows.split())}")
        print_line(f"  {_format_feedback_counts(gap)}, last asked {gap.last_asked}", dim=True)


def _format_feedback_counts(gap: Gap) -> str:
    counts = {"declined": gap.declined, "not helpful": gap.not_helpful, "helpful": gap.helpful}
    return ", ".join(f"{count} × {label}" for label, count in counts.items() if count)
