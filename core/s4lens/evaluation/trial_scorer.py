"""LLM judge scoring of the trials of all search modes."""

import re
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from s4lens.domain.answers import Mode
from s4lens.evaluation.judge import Judge
from s4lens.evaluation.runner import Trial
from s4lens.models.llm import MAX_BATCH_ATTEMPTS, LanguageModel, Prompt, map_in_parallel
from s4lens.models.llm_errors import InvalidResponseError
from s4lens.settings import Settings

_MIGRATION_PROMPT = """\
Migrate the legacy ABAP code to S/4HANA, as the question asks and the passages advise. Reply with \
the code alone."""
_CITATION_MARKER_PATTERN = re.compile(r" ?\[\d+\]")

TrialsByMode = Mapping[str, Trial]  # the trials of one question
ScoresByMode = Mapping[str, Mapping[str, float]]  # keyed by mode, then by measure


class TrialScorer:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._judge = settings, Judge(settings)
        self.failures: list[str] = []  # one error message per failed scorer and question

    def score_trials(self, trials: Mapping[str, Sequence[Trial]]) -> dict[str, list[Trial]]:
        """Return copies of `trials`, which are keyed by mode, with the judge's scores added.

        An invalid LLM response omits the affected scores and appends its error to `failures`.
        """
        rows = [dict(zip(trials, row, strict=True)) for row in zip(*trials.values(), strict=True)]
        scored_rows = list(map_in_parallel(self._score_question, rows))
        return {mode: [row[mode] for row in scored_rows] for mode in trials}

    def _score_question(self, row: TrialsByMode) -> TrialsByMode:
        """Return copies of the trials in `row` with the judge's scores added.

        A measure that fails for one mode is omitted for all, which keeps the modes comparable.
        """
        for scorer in self._build_scorers(row):
            try:
                scores = scorer()
            except InvalidResponseError as error:
                self.failures.append(str(error))
                continue
            row = {
                mode: replace(trial, scores={**trial.scores, **scores[mode]})
                for mode, trial in row.items()
            }
        return row

    def _build_scorers(self, row: TrialsByMode) -> list[Callable[[], ScoresByMode]]:
        labeled_question, judge = next(iter(row.values())).labeled_question, self._judge
        if labeled_question.code:
            return [partial(self._score_migrations, row)] if len(row) > 1 else []
        if labeled_question.is_unanswerable:
            return []
        question = labeled_question.question
        reference = labeled_question.answer or "; ".join(map(str, labeled_question.expect or ()))
        scorers: dict[str, Callable[[Trial], float]] = {}
        if reference:
            scorers["context_precision"] = lambda trial: judge.score_context_precision(
                question, reference, _list_passage_texts(trial)
            )
            scorers["coverage"] = _wrap_with_abstention_check(
                lambda trial: judge.score_coverage(question, reference, _get_answer_text(trial))
            )
        if not any(trial.answer.abstained for trial in row.values()):
            scorers["faithfulness"] = lambda trial: judge.score_faithfulness(
                _get_answer_text(trial), _list_evidence_texts(trial)
            )
        scorers["relevancy"] = _wrap_with_abstention_check(
            lambda trial: judge.score_relevancy(question, _get_answer_text(trial))
        )
        return [partial(_score_modes, row, *scorer) for scorer in scorers.items()]

    def _score_migrations(self, row: TrialsByMode) -> ScoresByMode:
        """Generate a migration for each mode in `row`, and score it against the baseline mode's.

        The baseline is dense mode if present, else the last mode. Its scores are the means over all
        comparisons.
        """
        baseline_mode = Mode.DENSE.value if Mode.DENSE in row else list(row)[-1]
        labeled_question = row[baseline_mode].labeled_question
        migrations = {mode: self._generate_migration(trial) for mode, trial in row.items()}
        comparisons = {
            mode: self._judge.compare_code(
                labeled_question.code or "",
                labeled_question.answer,
                migration,
                migrations[baseline_mode],
            )
            for mode, migration in migrations.items()
            if mode != baseline_mode
        }
        baseline_scores = [scores for _, scores in comparisons.values()]
        baseline_means = {
            measure: statistics.fmean(scores[measure] for scores in baseline_scores)
            for measure in baseline_scores[0]
        }
        return {mode: scores for mode, (scores, _) in comparisons.items()} | {
            baseline_mode: baseline_means
        }

    def _generate_migration(self, trial: Trial) -> str:
        task = {"question": trial.labeled_question.question, "legacy": trial.labeled_question.code}
        return self._migration_model.complete(
            Prompt(_MIGRATION_PROMPT, {"passages": _list_passage_texts(trial)} | task)
        ).text

    @cached_property
    def _migration_model(self) -> LanguageModel:
        return LanguageModel(self._settings, max_attempts=MAX_BATCH_ATTEMPTS)


def _score_modes(row: TrialsByMode, measure: str, scorer: Callable[[Trial], float]) -> ScoresByMode:
    return {mode: {measure: scorer(trial)} for mode, trial in row.items()}


def _wrap_with_abstention_check(scorer: Callable[[Trial], float]) -> Callable[[Trial], float]:
    return lambda trial: 0.0 if trial.answer.abstained else scorer(trial)


def _get_answer_text(trial: Trial) -> str:
    return _CITATION_MARKER_PATTERN.sub("", trial.answer.answer)


def _list_passage_texts(trial: Trial) -> list[str]:
    return [f"{passage.title}\n{passage.text}" for passage in trial.result.passages]


def _list_evidence_texts(trial: Trial) -> list[str]:
    return [*_list_passage_texts(trial), *(evidence.quote for evidence in trial.answer.citations)]
