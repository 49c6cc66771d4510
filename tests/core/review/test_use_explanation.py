import pytest

from s4lens import Assistant
from s4lens.domain.verdicts import Access, Outcome
from s4lens.settings import Settings
from s4lens.verdicts.messages import format_outcome

KONV_READ = "SELECT * FROM konv INTO TABLE rows."


@pytest.fixture
def assistant(tmp_path):
    return Assistant(Settings(root=tmp_path, db=tmp_path / "graph.db"))


def test_verdict_determines_outcome_of_suppressed_finding(assistant):
    reported_use = assistant.explain_use_at(KONV_READ, 1, 15)
    fix = assistant.build_suppression_fix(reported_use.finding)
    suppressed_use = assistant.explain_use_at(assistant.apply_edits(KONV_READ, fix.edits), 1, 15)
    assert suppressed_use.finding is None
    assert suppressed_use.outcome is reported_use.outcome is Outcome.FAILS


def test_unknown_object_is_not_explained(assistant):
    assert assistant.explain_use_at("SELECT * FROM zunknown INTO TABLE rows.", 1, 15) is None


def test_each_access_and_outcome_has_distinct_sentence():
    sentences = {
        format_outcome(["KONV"], access, outcome) for access in Access for outcome in Outcome
    }
    assert len(sentences) == len(Access) * len(Outcome)
