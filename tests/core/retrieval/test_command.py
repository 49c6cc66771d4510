from pathlib import Path

import pytest

from tests.core.retrieval.corpus import parse_json_lines, run_cli


def test_json_output_has_documented_fields(database):
    (result,) = parse_json_lines(
        run_cli("search", "zold_price", "--top", 2, "--db", database, "--format=json")
    )
    assert {"question", "seeds", "relations", "passages"} <= result.keys()
    assert len(result["passages"]) == 2
    assert {"text", "source", "title", "page", "score"} <= result["passages"][0].keys()


def test_explain_shows_seeds_hops_and_scores(database):
    output = run_cli(
        "search", "zfd01", "is", "gone", "--explain", "--no-builtin", "--db", database
    ).stdout
    assert "Seeds: ZFD01" in output
    assert "hop: Front desk → 3100055" in output
    assert "= meaning " in output


@pytest.mark.parametrize("command", ["search", "ask"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_batch_prints_one_line_per_question(command, encoding):
    Path("questions.txt").write_bytes("konv?\r\n\r\nvbuk – what now\r\n".encode(encoding))
    result = run_cli(command, "--batch", "questions.txt")
    assert [line["question"] for line in parse_json_lines(result)] == ["konv?", "vbuk – what now"]


def test_batch_prints_error_record_for_invalid_question_and_continues():
    result = run_cli("ask", "--batch", "-", stdin=f"{'x' * 5000}\nwhat replaces konv?\n")
    error_record, answer_record = parse_json_lines(result)
    assert "limit" in error_record["error"] and "PRCD_ELEMENTS" in answer_record["answer"]
    assert result.exit_code == 2 and "Line 1" in result.stderr


@pytest.mark.parametrize("arguments", [[], ["konv", "--batch", "-"], ["konv", "--top", "0"]])
def test_invalid_arguments_exit_with_code_2(arguments):
    assert run_cli("search", *arguments).exit_code == 2
