import pytest

from tests.core.extraction.cases import (
    NOTES_DIRECTORY,
    extract_facts,
    get_affected_objects,
    read_cases,
)

CASES = [case for path in sorted(NOTES_DIRECTORY.glob("*.txt")) for case in read_cases(path)]


@pytest.mark.parametrize(("text", "expected"), CASES, ids=[text[:60].strip() for text, _ in CASES])
def test_note_yields_exactly_expected_verdicts(extractor, text, expected):
    assert get_affected_objects(extract_facts(extractor, text)) == expected
