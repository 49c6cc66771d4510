"""The types that define a rule and its results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from s4lens.abap.statements import Statement
from s4lens.domain.findings import Severity
from s4lens.domain.verdicts import Access, Verdict

if TYPE_CHECKING:
    from s4lens.review.inspection import Inspection


class Replacement(NamedTuple):
    """New text for the range from `start` to `end`, which are character offsets in the file."""

    start: int
    end: int
    text: str


class Repair(NamedTuple):
    """The replacements that fix an issue. The engine converts it to a `Fix`."""

    title: str
    replacements: Iterable[Replacement]
    reason: str | None  # why it needs review; None only if every precondition is established

    @property
    def safe(self) -> bool:
        """Whether the repair is proven to preserve semantics and to compile."""
        return self.reason is None


@dataclass(slots=True)
class Issue:
    """A problem that a rule reports in a statement. The engine converts it to a `Finding`."""

    statement: Statement
    span: tuple[int, int]  # offsets into `statement.code`
    severity: Severity
    message: str
    checks: tuple[str, ...]  # pseudo-comment checks that suppress it, the preferred one first
    verdict: Verdict | None = None  # the verdict on the affected object
    access: Access | None = None
    topic: str | None = None  # supplies notes and evidence if `verdict` is None
    repair: Repair | None = None
    also_at: tuple[Statement, ...] = ()  # other statements whose pseudo-comments suppress it


@dataclass(frozen=True)
class Rule:
    """A named check and its documentation.

    `doc` is either Markdown with the sections of `rule_docs.DocSection`, or free-form text.
    """

    name: str
    summary: str
    doc: str
    check: Callable[[Inspection], Iterable[Issue]]
