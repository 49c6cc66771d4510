"""Review results for one version of a buffer."""

from dataclasses import dataclass
from functools import cached_property

from s4lens.assistant import Assistant
from s4lens.domain.findings import Finding, Review
from s4lens.domain.uses import ExplainedUse
from s4lens_lsp.buffer import TextBuffer


@dataclass(frozen=True)
class BufferAnalysis:
    """The review results of `buffer`, computed lazily and cached."""

    buffer: TextBuffer
    assistant: Assistant

    @cached_property
    def review_with_hints(self) -> Review:
        """The review that includes findings of severity `HINT`."""
        return self.assistant.check_source(self.buffer.text, self.buffer.review_path, hints=True)

    @cached_property
    def reported_findings(self) -> tuple[Finding, ...]:
        """The findings that `check` reports.

        Hints are excluded: they appear only on hover, and account for most of the review time.
        """
        return self.assistant.check_source(self.buffer.text, self.buffer.review_path).findings

    @cached_property
    def fixed_text(self) -> str:
        """The buffer's text with the safe fixes of the reported findings applied."""
        return self.assistant.fix_source(self.buffer.text, self.buffer.review_path)

    def explain_use_at(self, line: int, column: int) -> ExplainedUse | None:
        """Explain the name at the 1-based `line` and `column`. Return None if it is unknown."""
        return self.assistant.explain_use_at(
            self.buffer.text, line, column, self.buffer.review_path, review=self.review_with_hints
        )
