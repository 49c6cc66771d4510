"""`s4lens eval`: compare search modes on labeled questions."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from s4lens.assistant import Assistant
from s4lens.cli.arguments import PathArgument
from s4lens.cli.judge_step import create_judge_step, judge_option
from s4lens.cli.options import create_format_option
from s4lens.cli.output import print_json, print_line
from s4lens.cli.questions import MODE_CHOICE, add_reranker_option
from s4lens.command_line import add_knowledge_options, open_assistant
from s4lens.domain.answers import MAX_PASSAGES, Mode
from s4lens.evaluation.questions import read_questions
from s4lens.installation import require_full_install

if TYPE_CHECKING:
    from s4lens.evaluation.estimates import Estimate
    from s4lens.evaluation.runner import EvaluationSummary

_COLUMN_WIDTH = 20


@click.command()
@click.argument(
    "file", cls=PathArgument, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option(
    "--mode",
    "modes",
    type=MODE_CHOICE,
    multiple=True,
    help="Mode to evaluate; repeatable.  [default: all]",
)
@click.option("--top", type=click.IntRange(1, MAX_PASSAGES), default=5, show_default=True)
@click.option("--misses", is_flag=True, help="List the questions with less than a full score.")
@judge_option
@add_reranker_option
@add_knowledge_options
@create_format_option()
def command(file: Path, modes: tuple[str, ...], top: int, misses: bool, output_format: str) -> None:
    """Score retrieval and answers per search mode on a JSON Lines file of labeled questions."""
    require_full_install("eval")
    from s4lens.evaluation.runner import run_trials, summarize_trials

    questions, settings = read_questions(file), open_assistant().settings
    judge_trials, trials_by_mode = create_judge_step(settings), {}
    for mode in dict.fromkeys(map(Mode, modes or Mode)):
        click.echo(f"Asking {len(questions):,} questions in mode {mode}.", err=True)
        assistant = Assistant(replace(settings, mode=mode))
        trials_by_mode[mode.value] = run_trials(questions, assistant.search, assistant.ask, top)
    summaries_by_mode = {
        mode: summarize_trials(mode_trials)
        for mode, mode_trials in judge_trials(trials_by_mode).items()
    }
    if output_format == "json":
        print_json({"questions": len(questions), "top": top, "modes": summaries_by_mode})
        return
    _print_table(
        f"All, top {top}", {mode: summary.measures for mode, summary in summaries_by_mode.items()}
    )
    for kind in next(iter(summaries_by_mode.values())).kinds:
        _print_table(
            kind, {mode: summary.kinds[kind] for mode, summary in summaries_by_mode.items()}
        )
    print_line("In brackets: the 95% confidence interval. Scores are in percent.", dim=True)
    if misses:
        _print_misses(summaries_by_mode)


def _print_table(heading: str, estimates_by_mode: Mapping[str, Mapping[str, Estimate]]) -> None:
    print_line(
        f"{heading:<{_COLUMN_WIDTH}}{'n':>4}  "
        + "".join(f"{mode:<{_COLUMN_WIDTH}}" for mode in estimates_by_mode).rstrip(),
        bold=True,
    )
    for measure, first_estimate in next(iter(estimates_by_mode.values())).items():
        row_text = "".join(
            f"{_format_estimate(measure, estimates[measure]):<{_COLUMN_WIDTH}}"
            for estimates in estimates_by_mode.values()
        )
        print_line(
            f"  {measure.replace('_', ' '):<{_COLUMN_WIDTH - 2}}"
            f"{first_estimate.questions:>4}  {row_text}".rstrip()
        )
    print_line()


def _format_estimate(measure: str, estimate: Estimate) -> str:
    scale = 1 if "_ms_" in measure else 100
    value, lower_bound, upper_bound = (
        scale * part for part in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value:5.1f} ({lower_bound:.0f}-{upper_bound:.0f})"


def _print_misses(summaries_by_mode: Mapping[str, EvaluationSummary]) -> None:
    for mode, summary in summaries_by_mode.items():
        for measure, questions in summary.misses.items():
            print_line(f"\n{mode}: {measure.replace('_', ' ')}", bold=True)
            for question in questions:
                print_line(f"  {question}")
