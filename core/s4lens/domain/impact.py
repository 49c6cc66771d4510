"""Result types of the impact analysis of a code base."""

from collections.abc import Mapping
from dataclasses import dataclass

from s4lens.domain.findings import Finding, Review, Severity
from s4lens.domain.verdicts import Evidence, Explanation, Kind, Topic


@dataclass(frozen=True, slots=True)
class CustomObject:
    """A customer-defined object, such as a program, function module or class."""

    name: str
    kind: Kind
    package: str
    severity: Severity | None  # the highest severity of its direct errors and warnings
    calls: tuple[int, ...]  # indexes of its callees in `Impact.objects`
    inherited: Severity | None = None  # a transitive callee's severity, if above `severity`
    through: int | None = None  # index of the next object on the shortest path to that callee
    # True if the object or a transitive callee has unread or unjudged code or suppressed findings.
    is_incomplete: bool = False


@dataclass(frozen=True, slots=True)
class TopicImpact:
    """The findings caused by the same S/4HANA change."""

    title: str
    guide: Topic | None
    findings: tuple[Finding, ...]
    subgraph: tuple[Explanation, ...]  # one per referenced object, most used first


@dataclass(frozen=True, slots=True)
class Impact:
    project: str
    target: str
    review: Review
    topics: tuple[TopicImpact, ...]  # most severe first
    objects: tuple[CustomObject, ...]
    owners: Mapping[str, int]  # maps a file path to an index in `objects`
    short_paths: Mapping[str, str]  # file paths without the project's parent directories

    def get_call_chain(self, caller: CustomObject) -> list[CustomObject]:
        """Return the callees on the path from `caller` to the object whose severity it inherits."""
        chain = [caller]
        while (next_index := chain[-1].through) is not None and chain[
            -1
        ].severity != caller.inherited:
            chain.append(self.objects[next_index])
        return chain[1:]


@dataclass(frozen=True, slots=True)
class AtcAdvice:
    """The verdict data for one row of an ATC export."""

    matched_by: str  # "object", "note" or "check"
    status: str | None  # includes a remark if it is based only on extraction
    successors: tuple[str, ...]
    topic: Topic | None
    evidence: Evidence | None


@dataclass(frozen=True, slots=True)
class AtcSheet:
    header: tuple[str, ...]
    rows: tuple[tuple[tuple[str, ...], AtcAdvice | None], ...]


@dataclass(frozen=True, slots=True)
class AtcExport:
    sheets: tuple[AtcSheet, ...]
    warnings: tuple[str, ...] = ()  # about omitted rows and missing columns

    @property
    def advice(self) -> list[AtcAdvice | None]:
        """The advice for every row of all sheets, or None for a row without a match."""
        return [advice for sheet in self.sheets for _, advice in sheet.rows]
