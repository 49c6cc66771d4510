"""Execution of labeled questions and aggregation of their scores."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from s4lens.domain.answers import MAX_PASSAGES, Answer, SearchResult
from s4lens.evaluation import estimates
from s4lens.evaluation.estimates import Estimate
from s4lens.evaluation.measures import score_answer, score_search
from s4lens.evaluation.questions import LabeledQuestion


class SearchFunction(Protocol):
    def __call__(self, question: str, *, top: int) -> SearchResult:
        """Return the `top` passages for `question`."""


AskFunction = Callable[[str], Answer]


@dataclass(frozen=True, slots=True)
class Trial:
    """The search result, answer, scores and latencies for one question."""

    labeled_question: LabeledQuestion
    result: SearchResult
    answer: Answer
    scores: Mapping[str, float]
    latencies_ms: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class EvaluationSummary:
    measures: Mapping[str, Estimate]
    kinds: Mapping[str, Mapping[str, Estimate]]  # estimates by question kind and measure
    misses: Mapping[str, Sequence[str]]  # questions with an imperfect score, by measure


def run_trials(
    questions: Sequence[LabeledQuestion], search: SearchFunction, ask: AskFunction, top: int = 5
) -> list[Trial]:
    """Return one scored trial for each of `questions`, from `search` (cutoff `top`) and `ask`.

    `questions` must not be empty: the first is asked once more, untimed, to load the models.
    """
    ask(questions[0].question)  # warm-up: excludes model loading from the latency
    return [_run_trial(labeled_question, search, ask, top) for labeled_question in questions]


def _run_trial(
    labeled_question: LabeledQuestion, search: SearchFunction, ask: AskFunction, top: int
) -> Trial:
    start_time = time.perf_counter()
    result = search(labeled_question.question, top=top)
    search_end_time = time.perf_counter()
    answer = ask(labeled_question.question)
    durations = {
        "search": search_end_time - start_time,
        "ask": time.perf_counter() - search_end_time,
    }
    passages = result.passages
    if labeled_question.gold and len({passage.source for passage in passages}) < len(passages):
        # Scoring needs `top` distinct sources, so retrieve more passages.
        passages = search(labeled_question.question, top=min(top * 4, MAX_PASSAGES)).passages
    scores = score_search(labeled_question, passages, top) | score_answer(labeled_question, answer)
    latencies_ms = {step: duration * 1000 for step, duration in durations.items()}
    return Trial(labeled_question, result, answer, scores, latencies_ms)


def summarize_trials(trials: Sequence[Trial]) -> EvaluationSummary:
    """Aggregate `trials` into mean scores, latency percentiles and lists of missed questions.

    Means are computed overall and per question kind.
    """
    latencies = {
        f"{step}_ms_p{percent}": estimates.estimate_percentile(
            [trial.latencies_ms[step] for trial in trials], percent
        )
        for step in ("search", "ask")
        for percent in (50, 95)
    }
    kinds = sorted({trial.labeled_question.kind for trial in trials} - {""})
    means_by_kind = {
        kind: _estimate_means([trial for trial in trials if trial.labeled_question.kind == kind])
        for kind in kinds
    }
    perfect_scores = {
        "evidence": 1,
        "recall": 1,
        "answered": 1,
        "declined": 1,
        "wrongly_declined": 0,
    }
    misses = {
        measure: [
            trial.labeled_question.question
            for trial in trials
            if trial.scores.get(measure, perfect_score) != perfect_score
        ]
        for measure, perfect_score in perfect_scores.items()
    }
    return EvaluationSummary(
        _estimate_means(trials) | latencies,
        means_by_kind,
        {measure: questions for measure, questions in misses.items() if questions},
    )


def _estimate_means(trials: Sequence[Trial]) -> dict[str, Estimate]:
    scores_by_measure = defaultdict(list)
    for trial in trials:
        for measure, score in trial.scores.items():
            scores_by_measure[measure].append(score)
    return {
        measure: estimates.estimate_mean(values) for measure, values in scores_by_measure.items()
    }
