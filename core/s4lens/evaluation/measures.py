"""Retrieval and answer metrics for one question, each from 0 to 1."""

import re
from collections.abc import Iterable, Sequence

from s4lens.domain.answers import MAX_ANSWER_CHARACTERS, Answer, Passage
from s4lens.evaluation.questions import LabeledQuestion


def score_search(
    labeled_question: LabeledQuestion, passages: Sequence[Passage], top: int
) -> dict[str, float]:
    """Return the retrieval metrics of `passages` at cutoff `top` for `labeled_question`.

    Recall, precision and F1 compare the first `top` distinct sources with `gold` if that is set,
    otherwise the first `top` passages with the `expect` phrases. `evidence` is 1 if those passages
    contain all `expect` phrases. A metric is omitted if the question has no labels for it.
    """
    scores = {}
    texts = [f"{passage.title}\n{passage.text}" for passage in passages[:top]]
    if labeled_question.expect:
        retrieved_mask = [
            any(contains_all_phrases(text, [phrase]) for text in texts)
            for phrase in labeled_question.expect
        ]
        relevant_mask = [
            any(contains_all_phrases(text, [phrase]) for phrase in labeled_question.expect)
            for text in texts
        ]
        scores = {
            "evidence": float(all(retrieved_mask)),
            **_compute_retrieval_metrics(retrieved_mask, relevant_mask),
        }
    if labeled_question.gold:
        sources = list(dict.fromkeys(passage.source for passage in passages))[:top]
        match_matrix = [
            [_matches_source(str(gold_source), source) for source in sources]
            for gold_source in labeled_question.gold
        ]
        relevant_mask = [any(column) for column in zip(*match_matrix, strict=True)]
        scores |= _compute_retrieval_metrics([any(row) for row in match_matrix], relevant_mask)
    return scores


def score_answer(labeled_question: LabeledQuestion, answer: Answer) -> dict[str, float]:
    """Return the abstention metric of `answer` for `labeled_question`.

    If the question has `expect` phrases, also return the correctness metric `answered`.
    """
    if labeled_question.is_unanswerable:
        return {"declined": float(answer.abstained)}
    scores = {"wrongly_declined": float(answer.abstained)}
    if labeled_question.expect:
        is_short = len(answer.answer) <= MAX_ANSWER_CHARACTERS
        is_correct = (
            not answer.abstained
            and is_short
            and contains_all_phrases(answer.answer, labeled_question.expect)
        )
        scores["answered"] = float(is_correct)
    return scores


def contains_all_phrases(text: str, phrases: Iterable[str | int]) -> bool:
    """Return True if each of `phrases` occurs in `text` as whole words, ignoring case."""
    patterns = (r"\s+".join(map(re.escape, str(phrase).split())) for phrase in phrases)
    return all(re.search(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE) for pattern in patterns)


def _matches_source(gold_source: str, source: str) -> bool:
    """Return True if the path `gold_source` equals `source` or its trailing components."""
    gold_source, source = gold_source.replace("\\", "/"), source.replace("\\", "/")
    return source == gold_source or source.endswith(f"/{gold_source}")


def _compute_retrieval_metrics(
    retrieved_mask: Sequence[bool], relevant_mask: Sequence[bool]
) -> dict[str, float]:
    recall = sum(retrieved_mask) / len(retrieved_mask)
    precision = sum(relevant_mask) / len(relevant_mask) if relevant_mask else 0.0
    f1 = 2 * recall * precision / (recall + precision) if recall else 0.0
    return {"recall": recall, "precision": precision, "f1": f1}
