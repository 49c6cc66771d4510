"""A mutable answer under construction: text lines and numbered citations."""

from dataclasses import dataclass, field

from s4lens.domain.verdicts import Evidence


@dataclass
class AnswerDraft:
    lines: list[str] = field(default_factory=list)
    citations: list[Evidence] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The lines joined by newlines, without surrounding whitespace."""
        return "\n".join(self.lines).strip()

    def cite(self, evidence: Evidence) -> str:
        """Append `evidence` to `citations` if absent. Return its 1-based marker, such as `[2]`."""
        if evidence not in self.citations:
            self.citations.append(evidence)
        return f"[{self.citations.index(evidence) + 1}]"

    def copy(self) -> AnswerDraft:
        """Return a copy with independent `lines` and `citations` lists."""
        return AnswerDraft([*self.lines], [*self.citations])
