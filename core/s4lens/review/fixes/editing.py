"""Case-preserving edits to a single statement."""

import re
from collections.abc import Sequence

from s4lens.abap.source import SourceCode
from s4lens.abap.statements import Statement
from s4lens.review.rule import Repair, Replacement

_PLACEHOLDER_PATTERN = re.compile(r"&\d")


class Editor:
    """A builder that collects edits into a `Repair`. Positions are indexes in `statement.code`."""

    def __init__(self, source: SourceCode, statement: Statement) -> None:
        self._source, self._statement = source, statement
        self._replacements: list[Replacement] = []
        # Macro bodies and chain prefixes are shared with other statements and must not be edited.
        self._is_applicable = not (
            statement.is_expanded or _PLACEHOLDER_PATTERN.search(statement.code)
        )
        self._editable_start = statement.segments[-1][0]

    def get_source_text(self, start: int, end: int) -> str:
        """Return the original source text for the code indexes `start` to `end`."""
        offset = self._statement.to_source_offset(start) or 0
        return self._source.text[offset : offset + end - start]

    def match_case(self, start: int, end: int, text: str) -> str:
        """Return `text` in lowercase if the source from `start` to `end` is, else in uppercase."""
        return text.lower() if self.get_source_text(start, end).islower() else text.upper()

    def match_keyword_case(self, text: str) -> str:
        """Return `text` in the letter case of the statement's keyword."""
        return self.match_case(0, len(self._statement.keyword), text)

    @property
    def indentation(self) -> str:
        """The leading whitespace of the statement's first line."""
        line_start, _ = self._source.get_line_span(
            self._source.get_position(self._statement.start)[0]
        )
        line_prefix = self._source.text[line_start : self._statement.start]
        return line_prefix[: len(line_prefix) - len(line_prefix.lstrip())]

    def replace(self, start: int, end: int, text: str) -> None:
        """Replace the code from `start` to `end` with `text`.

        If `start` is in a macro body or a chain prefix, `build_repair` will return None.
        """
        offset = self._statement.to_source_offset(start)
        if offset is None or start < self._editable_start:
            self._is_applicable = False
        else:
            self._replacements.append(Replacement(offset, offset + end - start, text))

    def insert(self, index: int, text: str) -> None:
        """Insert `text` at `index`."""
        self.replace(index, index, text)

    def delete(self, start: int, end: int) -> None:
        """Delete the code from `start` to `end`, and the preceding whitespace.

        The whitespace is kept if it contains a comment.
        """
        previous_token_end = len(self._statement.code[:start].rstrip())
        self.replace(
            start
            if self.get_source_text(previous_token_end, start).strip()
            else previous_token_end,
            end,
            "",
        )

    def has_comment(self, start: int, end: int) -> bool:
        """Return whether the source text from `start` to `end` has a comment or a pragma."""
        text, code = self.get_source_text(start, end), self._statement.code[start:end]
        return any(
            masked_character.isspace() and not source_character.isspace()
            for source_character, masked_character in zip(text, code, strict=False)
        )

    def move_to_end(self, spans: Sequence[tuple[int, int]]) -> None:
        """Move the code in `spans`, including edits already made to it, to the statement's end."""
        code = self._statement.code
        separator = f"\n{self.indentation}  " if "\n" in code else " "
        moved_text = "".join(separator + self._extract_edited_text(*span) for span in spans)
        for span in spans:
            self.delete(*span)
        if spans:
            self.insert(len(code), moved_text)

    def _extract_edited_text(self, start: int, end: int) -> str:
        """Return the edited source from `start` to `end`, and remove its pending replacements."""
        offset, text = (
            self._statement.to_source_offset(start) or 0,
            self.get_source_text(start, end),
        )
        for replacement in sorted(self._replacements, reverse=True):
            if offset <= replacement.start <= offset + end - start:
                self._replacements.remove(replacement)
                before, after = text[: replacement.start - offset], text[replacement.end - offset :]
                text = before + replacement.text + after
        return text

    def append_statement(self, text: str) -> None:
        """Add the statement `text`, given without a period, on a new line after this statement.

        If this statement is chained or not the last on its line, `build_repair` will return None.
        """
        source, period_offset = self._source, self._statement.end
        _, line_end = source.get_line_span(source.get_position(period_offset)[0])
        is_last_on_line = source.code[period_offset:line_end].rstrip() == "."
        self._is_applicable &= is_last_on_line and not self._statement.is_chained
        self._replacements.append(Replacement(line_end, line_end, f"\n{self.indentation}{text}."))

    def build_repair(self, title: str, *, reason: str | None) -> Repair | None:
        """Return the collected edits as a repair with `title`, or None if any edit is inapplicable.

        `reason` states why the repair needs review; None marks the repair as safe.
        """
        return Repair(title, self._replacements, reason) if self._is_applicable else None
