"""Comparison of claims: which contradict a verdict, and which leave it undecided."""

from s4lens.domain.verdicts import RELEASES, Attribute, Conflict, Origin, Status, Verdict
from s4lens.verdicts.claims import Claim


class SameSourceConflict(Conflict):
    """A conflict from the ingested file that also states the verdict."""

    __slots__ = ()


def has_conflicting_status(claim: Claim, status: Status) -> bool:
    """Return whether the status of `claim` contradicts `status`.

    A claim of `changed` agrees with any affected status, and an extracted claim of `removed` agrees
    with `redirected`.
    """
    if claim.status is None or claim.status is status:
        return False
    is_extracted = claim.origin is Origin.EXTRACTED
    if is_extracted and claim.status is Status.REMOVED and status is Status.REDIRECTED:
        return False  # documents also describe a redirected table as "replaced"
    return not (claim.status is Status.CHANGED and status.is_affected)


def has_conflicting_successors(claim: Claim, successors: tuple[str, ...]) -> bool:
    """Return whether `claim` states successors that are disjoint from non-empty `successors`."""
    return (
        bool(successors)
        and claim.has_stated_successors
        and set(successors).isdisjoint(claim.values[Attribute.SUCCESSOR])
    )


def build_conflict(claim: Claim, verdict: Verdict) -> Conflict | None:
    """Return the conflict between `claim` and `verdict` in status, successors or release.

    Return None if there is none, or if `claim` has no evidence. Only the status is compared if
    `claim` is not affected, is a simplification item, or is built in like the verdict's first
    evidence. Releases are compared only between a built-in verdict and a claim of another origin.
    """
    # An item of the Simplification List describes one scenario, and a built-in item duplicates its
    # topic, so their successors and releases complement the verdict's.
    is_comparable = (
        claim.is_affected
        and not claim.is_simplification_item
        and not (claim.origin is Origin.BUILTIN and verdict.evidence[0].origin is Origin.BUILTIN)
    )
    has_other_successors = is_comparable and has_conflicting_successors(claim, verdict.successors)
    has_other_release = (
        is_comparable
        and verdict.origin is Origin.BUILTIN
        and claim.origin is not Origin.BUILTIN
        and claim.release not in (None, verdict.release or RELEASES[0])
    )
    has_other_status = has_conflicting_status(claim, verdict.status)
    if not claim.evidence or not (has_other_status or has_other_successors or has_other_release):
        return None
    is_same_source = claim.is_ingested and any(
        evidence.source == claim.evidence[0].source for evidence in verdict.evidence
    )
    conflict_type = SameSourceConflict if is_same_source else Conflict
    return conflict_type(
        claim.status or verdict.status,
        claim.origin,
        claim.evidence[0],
        successors=tuple(claim.values.get(Attribute.SUCCESSOR, ())),
        release=claim.release,
    )


def can_dispute(claim: Claim, primary_claim: Claim) -> bool:
    """Return whether a contradiction by `claim` leaves the verdict of `primary_claim` unconfirmed.

    Both claims must be ingested. A `claim` of equal or higher precedence always disputes, and one
    of lower precedence only in these cases:

    - `claim` is affected, and `primary_claim` is untrusted and not affected.
    - `claim` has a date, and `primary_claim` has no later date.
    - `claim` has no date, and `primary_claim` is extracted and affected.
    """
    if not (claim.is_ingested and primary_claim.is_ingested):
        return False
    if claim.precedence <= primary_claim.precedence:
        return True
    if claim.is_affected and not (primary_claim.is_affected or primary_claim.is_trusted):
        return True
    if claim.date and primary_claim.date:
        return claim.date >= primary_claim.date[: len(claim.date)]
    is_extracted_change = primary_claim.origin is Origin.EXTRACTED and primary_claim.is_affected
    return bool(claim.date) or is_extracted_change
