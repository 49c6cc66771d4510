"""Types for the questions that the Slack bot stores."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Exchange:
    """A question with the history of its thread."""

    id: str
    question: str
    history: tuple[str, ...]  # the thread's earlier questions, oldest first


@dataclass(frozen=True, slots=True)
class Gap:
    """A question that the bot declined, or whose answer was downvoted."""

    question: str
    follows: str | None  # the previous question in the thread
    declined: int
    not_helpful: int
    helpful: int
    last_asked: str  # an ISO date, in UTC
