import pytest

from s4lens.verdicts.messages import convert_to_clause


@pytest.mark.parametrize(
    ("sentence", "expected_clause"),
    [
        ("A declaration compiles.", "a declaration compiles."),
        ("The table is empty.", "the table is empty."),
        ("KONV is empty.", "KONV is empty."),
        ("Open SQL reads work.", "Open SQL reads work."),
    ],
)
def test_clause_starts_in_lowercase_unless_it_starts_with_name(sentence, expected_clause):
    assert convert_to_clause(sentence) == expected_clause
