"""Labeled questions in JSON Lines format."""

from pathlib import Path

import msgspec

from s4lens.errors import InputError
from s4lens.files.encoding import decode_bytes


class LabeledQuestion(msgspec.Struct, frozen=True):
    question: str
    expect: tuple[str | int, ...] | None = None  # required phrases; see `is_unanswerable`
    gold: tuple[str | int, ...] = ()  # the sources that contain the answer
    kind: str = ""
    answer: str | None = None  # reference answer for the LLM judge
    code: str | None = None  # legacy code whose migrations the LLM judge compares

    @property
    def is_unanswerable(self) -> bool:
        """Whether the expected result is an abstention."""
        return self.expect == () and not self.gold


def read_questions(path: Path) -> list[LabeledQuestion]:
    """Parse the JSON Lines file at `path`. Raise `InputError` if it is invalid or empty."""
    questions = []
    for line_number, line in enumerate(decode_bytes(path.read_bytes()).text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            question = msgspec.json.decode(line, type=LabeledQuestion)
        except msgspec.DecodeError as error:
            raise InputError(f"{path}, line {line_number}: {error}.") from None
        if question.expect is None and not (question.gold or question.answer or question.code):
            raise InputError(
                f"{path}, line {line_number}: give `expect`, `gold`, `answer` or `code`."
            )
        questions.append(question)
    if not questions:
        raise InputError(f"{path} contains no questions.")
    return questions
