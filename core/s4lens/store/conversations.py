"""Persistent state of the Slack bot: threads, votes and processed events.

It is a separate database, so that a copy of the graph contains no user questions and an ingest
never blocks a reply.
"""

import sqlite3
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from s4lens.domain.conversations import Exchange, Gap
from s4lens.errors import DatabaseError
from s4lens.store.database import SqlParameters
from s4lens.store.private_files import create_private_file, restrict_database_files

MAX_HISTORY_QUESTIONS = 10
_SECONDS_PER_DAY = 24 * 60 * 60
_EVENT_TTL_SECONDS = 2 * _SECONDS_PER_DAY  # Slack redelivers an event for up to a day

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS events (key TEXT PRIMARY KEY, seen REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS exchanges (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    thread TEXT NOT NULL,
    question TEXT NOT NULL,
    asked REAL NOT NULL,
    declined INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS exchanges_by_thread ON exchanges (thread, position);
CREATE TABLE IF NOT EXISTS votes (
    exchange_id TEXT NOT NULL REFERENCES exchanges (id) ON DELETE CASCADE,
    voter TEXT NOT NULL,
    helpful INTEGER NOT NULL,
    PRIMARY KEY (exchange_id, voter)
) WITHOUT ROWID;
"""

_SELECT_THREAD_HISTORY = """
SELECT earlier.question FROM exchanges AS this
JOIN exchanges AS earlier ON earlier.thread = this.thread AND earlier.position <= this.position
WHERE this.id = :id AND earlier.asked >= :oldest
ORDER BY earlier.position DESC LIMIT :length + 1
"""

_SELECT_GAPS = """
WITH rated AS (
    SELECT question, asked, declined,
        lag(question) OVER (PARTITION BY thread ORDER BY position) AS follows,
        (SELECT count(*) FROM votes WHERE exchange_id = id AND NOT helpful) AS down,
        (SELECT count(*) FROM votes WHERE exchange_id = id AND helpful) AS up
    FROM exchanges WHERE asked >= :oldest
)
SELECT question, follows, sum(declined), sum(down), sum(up), date(max(asked), 'unixepoch')
FROM rated
GROUP BY lower(rtrim(question, '?!. ')), lower(rtrim(follows, '?!. '))
HAVING sum(declined) + sum(down) > 0
ORDER BY sum(declined) + sum(down) DESC, max(asked) DESC
"""


class ConversationStore:
    """A thread-safe store of Slack bot state, in `graph.slack.db` for the graph `graph.db`."""

    def __init__(
        self, graph_path: Path, retention_days: int, clock: Callable[[], float] = time.time
    ) -> None:
        self.path = graph_path.with_name(f"{graph_path.stem}.slack.db")
        self._retention_seconds = retention_days * _SECONDS_PER_DAY
        self._clock = clock
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def claim_event(self, event_key: str) -> bool:
        """Record `event_key`. Return True if it was not already recorded by any process."""
        sql = "INSERT OR IGNORE INTO events VALUES (?, ?) RETURNING key"
        return bool(self._execute_sql(sql, (event_key, self._clock())))

    def record_question(self, thread_id: str, question: str) -> Exchange:
        """Append `question` to the thread `thread_id` and return the new exchange.

        Its history has the last `MAX_HISTORY_QUESTIONS` unexpired earlier questions of the thread.
        """
        exchange_id = uuid.uuid4().hex
        self._execute_sql(
            "INSERT INTO exchanges (id, thread, question, asked) VALUES (?, ?, ?, ?)",
            (exchange_id, thread_id, question, self._clock()),
        )
        return self.get_exchange(exchange_id) or Exchange(exchange_id, question, ())

    def has_questions(self, thread_id: str) -> bool:
        """Return whether `thread_id` has a question within the retention period."""
        sql = "SELECT 1 FROM exchanges WHERE thread = ? AND asked >= ? LIMIT 1"
        return bool(self._execute_sql(sql, (thread_id, self._get_retention_cutoff())))

    def get_exchange(self, exchange_id: str) -> Exchange | None:
        """Return the exchange with `exchange_id`, or None if it is unknown or expired."""
        parameters = {
            "id": exchange_id,
            "oldest": self._get_retention_cutoff(),
            "length": MAX_HISTORY_QUESTIONS,
        }
        questions = [
            question
            for (question,) in reversed(self._execute_sql(_SELECT_THREAD_HISTORY, parameters))
        ]
        return Exchange(exchange_id, questions[-1], tuple(questions[:-1])) if questions else None

    def mark_declined(self, exchange: Exchange) -> None:
        """Record that the question of `exchange` was declined."""
        self._execute_sql("UPDATE exchanges SET declined = 1 WHERE id = ?", (exchange.id,))

    def record_vote(self, exchange: Exchange, voter_id: str, *, is_helpful: bool) -> None:
        """Store `is_helpful` as the vote of `voter_id` on `exchange`, replacing an earlier vote."""
        self._execute_sql(
            "INSERT OR REPLACE INTO votes VALUES (?, ?, ?)", (exchange.id, voter_id, is_helpful)
        )

    def list_gaps(self) -> list[Gap]:
        """Return the unexpired questions that were declined or downvoted, with duplicates merged.

        Order by descending count of declines and downvotes.
        """
        if not self.path.exists():
            return []
        return [
            Gap(*row)
            for row in self._execute_sql(_SELECT_GAPS, {"oldest": self._get_retention_cutoff()})
        ]

    def delete_expired(self) -> None:
        """Erase expired exchanges, their votes, and expired events from disk."""
        self._execute_sql("DELETE FROM exchanges WHERE asked < ?", (self._get_retention_cutoff(),))
        self._execute_sql(
            "DELETE FROM events WHERE seen < ?", (self._clock() - _EVENT_TTL_SECONDS,)
        )
        # The WAL contains copies of the deleted rows.
        self._execute_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _get_retention_cutoff(self) -> float:
        return self._clock() - self._retention_seconds

    def _execute_sql(self, sql: str, parameters: SqlParameters = ()) -> list[Any]:
        try:
            with self._lock:
                self._connection = self._connection or self._open_connection()
                return self._connection.execute(sql, parameters).fetchall()
        except (sqlite3.DatabaseError, OSError) as error:
            raise DatabaseError(f"Cannot use the bot's database {self.path}: {error}.") from error

    def _open_connection(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        create_private_file(self.path)
        connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        try:
            connection.executescript(_SCHEMA)
            restrict_database_files(self.path)  # the WAL files exist only after opening
        except BaseException:
            connection.close()
            raise
        return connection
