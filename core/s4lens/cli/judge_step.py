"""LLM-as-judge scoring and LLM fallback warnings for `s4lens eval`."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import click

from s4lens.command_line import create_setting_option
from s4lens.reports.console import print_warning
from s4lens.reports.messages import format_count
from s4lens.settings import Settings

if TYPE_CHECKING:
    from s4lens.evaluation.runner import Trial

type TrialsByMode = Mapping[str, Sequence[Trial]]

judge_option = create_setting_option(
    "--judge-model", metavar="MODEL", help="Also score the answers with this LLM."
)


def create_judge_step(settings: Settings) -> Callable[[TrialsByMode], TrialsByMode]:
    """Return a function that warns about fallback answers in trials and returns the trials.

    If `settings.judge_model` is set, the function also adds judge scores. Invalid judge settings
    raise an error here, before any question is evaluated.
    """
    if not settings.judge_model:
        return _warn_about_fallback_answers
    from s4lens.evaluation.trial_scorer import TrialScorer

    trial_scorer = TrialScorer(settings)

    def judge_trials(trials_by_mode: TrialsByMode) -> TrialsByMode:
        click.echo(f"Judging with {settings.judge_model}.", err=True)
        scored_trials = trial_scorer.score_trials(_warn_about_fallback_answers(trials_by_mode))
        for reason, count in Counter(trial_scorer.failures).items():
            print_warning(f"{format_count(count, 'score')} omitted. {reason}")
        return scored_trials

    return judge_trials


def _warn_about_fallback_answers(trials_by_mode: TrialsByMode) -> TrialsByMode:
    """Warn about answers that did not come from the LLM; return `trials_by_mode` unchanged."""
    notice_counts = Counter(
        trial.answer.notice for mode_trials in trials_by_mode.values() for trial in mode_trials
    )
    for notice, count in notice_counts.items():
        if notice:
            print_warning(f"{format_count(count, 'answer')}: {notice}")
    return trials_by_mode
