import os
import stat
import sys

import pytest
from click.testing import CliRunner

from s4lens.cli.main import program
from s4lens.errors import DatabaseError
from s4lens.store.conversations import MAX_HISTORY_QUESTIONS, ConversationStore
from s4lens.store.private_files import restrict_windows_acl

SECONDS_PER_DAY = 24 * 60 * 60


def create_store_at_day(directory, day):
    return ConversationStore(
        directory / "graph.db", retention_days=30, clock=lambda: day * SECONDS_PER_DAY
    )


def test_event_is_claimed_once_across_connections(tmp_path):
    first_store, second_store = create_store_at_day(tmp_path, 0), create_store_at_day(tmp_path, 0)
    assert [
        first_store.claim_event("a"),
        first_store.claim_event("a"),
        second_store.claim_event("a"),
    ] == [True, False, False]
    assert not (tmp_path / "graph.db").exists()


def test_history_contains_latest_preceding_questions_of_thread(tmp_path):
    store = create_store_at_day(tmp_path, 0)
    exchanges = [
        store.record_question("a", str(index)) for index in range(MAX_HISTORY_QUESTIONS + 3)
    ]
    assert store.record_question("b", "other").history == ()
    assert exchanges[-1].history == tuple(map(str, range(2, MAX_HISTORY_QUESTIONS + 2)))
    assert store.get_exchange(exchanges[2].id).history == ("0", "1")


def test_gaps_count_distinct_voters_and_merge_duplicate_questions(tmp_path):
    store = create_store_at_day(tmp_path, 1)
    voted_exchange = store.record_question("a", "Is VBUP gone?")
    for voter, is_helpful in (("x", False), ("x", False), ("y", False), ("y", True)):
        store.record_vote(voted_exchange, voter, is_helpful=is_helpful)
    for thread, question in (("b", "Where is lunch?"), ("c", "where is lunch")):
        store.mark_declined(store.record_question(thread, question))
    store.record_question("d", "Is KONV gone?")
    lunch_gap, vbup_gap = store.list_gaps()
    assert (lunch_gap.declined, lunch_gap.last_asked) == (2, "1970-01-02")
    assert (vbup_gap.question, vbup_gap.not_helpful, vbup_gap.helpful) == ("Is VBUP gone?", 1, 1)


def test_expired_questions_are_hidden_and_erased_from_disk(tmp_path):
    day_0_store, day_31_store = create_store_at_day(tmp_path, 0), create_store_at_day(tmp_path, 31)
    expired_exchange = day_0_store.record_question("a", "An old secret?")
    day_0_store.record_vote(expired_exchange, "U0VOTER", is_helpful=False)
    create_store_at_day(tmp_path, 20).record_question("b", "Recent?")
    assert (day_31_store.list_gaps(), day_31_store.get_exchange(expired_exchange.id)) == ([], None)
    day_31_store.delete_expired()
    stored_bytes = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"Recent?" in stored_bytes
    assert b"secret" not in stored_bytes and b"U0VOTER" not in stored_bytes


def test_has_questions_ignores_other_threads_and_expired_questions(tmp_path):
    create_store_at_day(tmp_path, 0).record_question("a", "Is VBUP gone?")
    assert create_store_at_day(tmp_path, 1).has_questions("a")
    assert not create_store_at_day(tmp_path, 1).has_questions("b")
    assert not create_store_at_day(tmp_path, 31).has_questions("a")


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX file modes")
def test_new_and_existing_files_are_accessible_only_to_their_owner(tmp_path):
    def get_modes():
        return {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}

    expected = {f"graph.slack.db{suffix}": 0o600 for suffix in ("", "-wal", "-shm")}
    first_store, previous_umask = create_store_at_day(tmp_path, 0), os.umask(0)
    try:
        exchange = first_store.record_question("a", "Is VBUP gone?")
    finally:
        os.umask(previous_umask)
    assert get_modes() == expected
    for file in tmp_path.iterdir():
        file.chmod(0o664)
    second_store = create_store_at_day(tmp_path, 0)
    assert second_store.get_exchange(exchange.id) == exchange
    assert get_modes() == expected


def test_windows_acl_failure_is_logged(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path))
    restrict_windows_acl(tmp_path / "graph.slack.db")
    assert f"Cannot restrict {tmp_path / 'graph.slack.db'}" in caplog.text


def test_corrupt_database_error_includes_path(tmp_path):
    (tmp_path / "graph.slack.db").write_text("not a database " * 100)
    with pytest.raises(DatabaseError, match=r"graph\.slack\.db"):
        create_store_at_day(tmp_path, 0).list_gaps()


def test_gaps_command_shows_preceding_question_and_creates_no_files(tmp_path):
    def run_gaps_command():
        return CliRunner().invoke(program, ["gaps", "--db", "graph.db"]).output

    assert run_gaps_command() == "No question was declined or voted down in the last 30 days.\n"
    assert list(tmp_path.iterdir()) == []
    store = ConversationStore(tmp_path / "graph.db", retention_days=30)
    store.record_question("a", "Is VBUP gone?")
    store.mark_declined(store.record_question("a", "Who\ndecided that?"))
    assert run_gaps_command().startswith(
        "Who decided that?\n  after: Is VBUP gone?\n  1 × declined, last"
    )
