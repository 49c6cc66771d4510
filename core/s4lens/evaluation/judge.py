"""LLM-as-a-judge scores from 0 to 1 for passages, answers and code."""

import re
import statistics
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Literal

import msgspec

from s4lens.models.embedder_factory import DEFAULT_EMBEDDER, load_embedder
from s4lens.models.llm import MAX_BATCH_ATTEMPTS, LanguageModel, Prompt, to_prompt_json
from s4lens.models.llm_errors import InvalidResponseError
from s4lens.settings import Settings

Grade = Annotated[int, msgspec.Meta(ge=1, le=5)]

_USEFULNESS_PROMPT = """\
For each passage, in order, say whether it helps to arrive at the reference answer to the question.
Reply in JSON: {"useful": [true, false, ...]}"""
_SUPPORT_PROMPT = """\
Split the answer into its single statements. For each, say whether it follows from the passages.
Reply in JSON: {"statements": [{"text": "...", "supported": true}, ...]}"""
_QUESTIONS_PROMPT = """\
Write three questions to which this would be the answer, and say whether it is evasive.
Reply in JSON: {"questions": ["...", "...", "..."], "evasive": false}"""
_COVERAGE_PROMPT = """\
Say how much of the reference the answer covers: 1 for all of it, 0.5 for a part, and 0 for \
nothing or if it contradicts the reference. Length and style do not count.
Reply in JSON: {"reason": "...", "coverage": 0.5}"""
_COMPARISON_PROMPT = """\
A and B each migrate the legacy ABAP code to S/4HANA. Grade both from 1 (bad) to 5 (flawless), and \
name the better one: "A", "B" or "tie". The reference, if there is one, is a right solution. Order \
and length do not count. Reply in JSON: {"reason": "...", "winner": "A", "A": {"syntax": 3, \
"logic": 3, "compatibility": 3, "efficiency": 3, "readability": 3}, "B": {...}}"""
_JSON_OBJECT_PATTERN = re.compile(r"\{.*\}", re.DOTALL)


class _UsefulnessResponse(msgspec.Struct):
    useful: list[bool]


class _JudgedStatement(msgspec.Struct):
    supported: bool


class _SupportResponse(msgspec.Struct):
    statements: Annotated[list[_JudgedStatement], msgspec.Meta(min_length=1)]


class _QuestionsResponse(msgspec.Struct):
    questions: Annotated[list[str], msgspec.Meta(min_length=1)]
    evasive: bool = False


class _CoverageResponse(msgspec.Struct):
    coverage: float


class _CodeGrades(msgspec.Struct):
    syntax: Grade
    logic: Grade
    compatibility: Grade
    efficiency: Grade
    readability: Grade


class _ComparisonResponse(msgspec.Struct):
    winner: Literal["A", "B", "tie"]
    A: _CodeGrades
    B: _CodeGrades


class Judge:
    """An LLM judge, blind to the search mode. Invalid replies raise `InvalidResponseError`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._model = LanguageModel(
            settings, settings.judge_model, MAX_BATCH_ATTEMPTS, uses_context_budget=False
        )
        # Modes often produce identical output, which must receive identical scores.
        self._request_cached_reply = cache(self._request_reply)

    def score_context_precision(
        self, question: str, reference: str, passages: Sequence[str]
    ) -> float:
        """Return the average precision of `passages` for `question`.

        A passage is relevant if the judge finds that it supports the `reference` answer.
        """
        if not passages:
            return 0.0
        data = {"question": question, "reference": reference, "passages": passages}
        relevance_labels = self._request_judgment(
            _USEFULNESS_PROMPT, data, _UsefulnessResponse
        ).useful
        if len(relevance_labels) != len(passages):
            raise InvalidResponseError(
                f"The judge returned {len(relevance_labels)} labels for {len(passages)} passages."
            )
        ranks = [rank for rank, is_useful in enumerate(relevance_labels, 1) if is_useful]
        return sum(useful_count / rank for useful_count, rank in enumerate(ranks, 1)) / (
            len(ranks) or 1
        )

    def score_faithfulness(self, answer: str, passages: Sequence[str]) -> float:
        """Return the fraction of the statements in `answer` that `passages` support."""
        response = self._request_judgment(
            _SUPPORT_PROMPT, {"passages": passages, "answer": answer}, _SupportResponse
        )
        return statistics.fmean(statement.supported for statement in response.statements)

    def score_relevancy(self, question: str, answer: str) -> float:
        """Return the mean cosine similarity of `question` to questions inferred from `answer`.

        Negative similarities count as 0, and an evasive answer scores 0.
        """
        response = self._request_judgment(_QUESTIONS_PROMPT, {"answer": answer}, _QuestionsResponse)
        embedder = load_embedder(self._settings.embedder or DEFAULT_EMBEDDER, self._settings)
        vectors = embedder.embed([question, *response.questions])
        return 0.0 if response.evasive else float((vectors[1:] @ vectors[0]).clip(0, 1).mean())

    def score_coverage(self, question: str, reference: str, answer: str) -> float:
        """Return how much of `reference` the `answer` to `question` covers: 0, 0.5 or 1."""
        data = {"question": question, "reference": reference, "answer": answer}
        if (
            score := self._request_judgment(_COVERAGE_PROMPT, data, _CoverageResponse).coverage
        ) not in (0, 0.5, 1):
            raise InvalidResponseError(
                f"The judge returned coverage {score}; expected 0, 0.5 or 1."
            )
        return score

    def compare_code(
        self, legacy_code: str, reference: str | None, first_code: str, second_code: str
    ) -> tuple[dict[str, float], dict[str, float]]:
        """Return the scores of `first_code` and `second_code` as migrations of `legacy_code`.

        `reference` is an optional correct solution. Each result has `code_won` and one score per
        criterion. The pair is judged in both orders, and `code_won` is 0.5 unless the same code
        wins both times.
        """
        task = {"legacy": legacy_code, "reference": reference}
        forward_result, swapped_result = (
            self._request_judgment(
                _COMPARISON_PROMPT, task | {"A": code_a, "B": code_b}, _ComparisonResponse
            )
            for code_a, code_b in ((first_code, second_code), (second_code, first_code))
        )
        win_score = {("A", "B"): 1.0, ("B", "A"): 0.0}.get(
            (forward_result.winner, swapped_result.winner), 0.5
        )
        return _compute_code_scores(
            win_score, forward_result.A, swapped_result.B
        ), _compute_code_scores(1 - win_score, forward_result.B, swapped_result.A)

    def _request_judgment[T](self, instructions: str, data: object, response_type: type[T]) -> T:
        match = _JSON_OBJECT_PATTERN.search(
            self._request_cached_reply(instructions, to_prompt_json(data))
        )
        try:
            return msgspec.json.decode(match[0] if match else "", type=response_type, strict=False)
        except msgspec.DecodeError:
            raise InvalidResponseError(
                "The judge's reply does not match the requested JSON schema."
            ) from None

    def _request_reply(self, instructions: str, data_json: str) -> str:
        return self._model.complete(Prompt(instructions, msgspec.json.decode(data_json))).text


def _compute_code_scores(win_score: float, *grade_sets: _CodeGrades) -> dict[str, float]:
    return {"code_won": win_score} | {
        f"code_{name}": statistics.fmean((getattr(grades, name) - 1) / 4 for grades in grade_sets)
        for name in _CodeGrades.__struct_fields__
    }
