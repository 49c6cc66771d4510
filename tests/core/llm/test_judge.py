import json
from pathlib import Path

import pytest

from s4lens.evaluation.judge import Judge
from s4lens.models.llm_errors import InvalidResponseError
from s4lens.settings import Settings
from tests.core.retrieval.corpus import run_cli

QUESTION = "What replaces ZOLD_PRICE?"
CRITERIA = ("syntax", "logic", "compatibility", "efficiency", "readability")


@pytest.fixture
def judge(llm):
    return Judge(Settings.load(judge_model="judge"))


def build_comparison_response(winner):
    grades = {side: dict.fromkeys(CRITERIA, 5 if side == winner else 2) for side in "AB"}
    return json.dumps({"winner": winner, **grades})


def test_context_precision_is_weighted_by_rank(llm, judge):
    llm.set_responses('```json\n{"useful": [false, true, true]}\n```')
    assert judge.score_context_precision("Q", "R", "abc") == pytest.approx((1 / 2 + 2 / 3) / 2)
    with pytest.raises(InvalidResponseError):
        judge.score_context_precision("Q", "R", ["a", "b"])


def test_faithfulness_is_fraction_of_supported_statements(llm, judge):
    llm.set_responses(
        json.dumps(
            {
                "statements": [
                    {"supported": is_supported} for is_supported in (True, True, True, False)
                ]
            }
        )
    )
    assert judge.score_faithfulness("A", ["P"]) == 0.75


def test_relevancy_request_contains_only_answer(llm, judge):
    responses = [([QUESTION], False), (["When is lunch?"], False), ([QUESTION], True)]
    llm.set_responses(
        *(
            json.dumps({"questions": questions, "evasive": is_evasive})
            for questions, is_evasive in responses
        )
    )
    relevant_score, irrelevant_score, evasive_score = (
        judge.score_relevancy(QUESTION, answer) for answer in "abc"
    )
    assert relevant_score > 0.99 and irrelevant_score < 0.3 and evasive_score == 0
    assert QUESTION not in repr(llm.requests)


@pytest.mark.parametrize("response", ['{"coverage": 0.7}', "Half of it.", '{"score": 1}'])
def test_coverage_rejects_invalid_score(llm, judge, response):
    llm.set_responses('{"coverage": 0.5}', response)
    assert judge.score_coverage("Q", "R", "A") == judge.score_coverage("Q", "R", "A") == 0.5
    with pytest.raises(InvalidResponseError):
        judge.score_coverage("Q", "R", "B")


def test_code_comparison_requires_win_in_both_orders(llm, judge):
    llm.set_responses(
        lambda request: build_comparison_response("A" if request.data["A"] == "good" else "B")
    )
    bad_scores, good_scores = judge.compare_code("old", None, "bad", "good")
    assert (good_scores["code_won"], good_scores["code_logic"]) == (1, 1)
    assert (bad_scores["code_won"], bad_scores["code_logic"]) == (0, 0.25)
    llm.set_responses(build_comparison_response("A"))
    first_scores, second_scores = judge.compare_code("old", None, "one", "other")
    assert first_scores == second_scores and first_scores["code_won"] == 0.5


def respond_to_eval_request(request):
    if request.body["model"] == "writer":
        return "SELECT * FROM znew_price." if "legacy" in request.data else "Use ZNEW_PRICE [1]."
    if "useful" in request.instructions:
        return json.dumps({"useful": [True] * len(request.data["passages"])})
    if "legacy" in request.data:
        return build_comparison_response("tie")
    return json.dumps({"coverage": 0.5, "questions": [QUESTION], "statements": "unreadable"})


def test_eval_adds_judge_scores_without_revealing_mode(llm, database):
    llm.set_responses(respond_to_eval_request)
    labeled_questions = [
        {"question": QUESTION, "answer": "ZNEW_PRICE"},
        {"question": "Migrate the read of ZOLD_PRICE", "code": "SELECT * FROM zold_price."},
    ]
    Path("q.jsonl").write_text("\n".join(map(json.dumps, labeled_questions)))
    command = ("eval", "q.jsonl", "--db", database, "--mode", "graph", "--mode", "dense")
    result = run_cli(*command, "--judge-model", "judge", "--format", "json")
    for mode in json.loads(result.stdout)["modes"].values():
        scores = {name: estimate["value"] for name, estimate in mode["measures"].items()}
        assert (scores["context_precision"], scores["coverage"], scores["code_won"]) == (
            1,
            0.5,
            0.5,
        )
        assert scores["relevancy"] > 0.99 and "faithfulness" not in scores
    assert "1 score omitted" in result.stderr
    judge_messages = str(
        [request.body["messages"] for request in llm.requests if request.body["model"] == "judge"]
    )
    assert "dense" not in judge_messages and "graph" not in judge_messages
    assert "code compatibility" in run_cli(*command, "--judge-model", "judge").stdout
