"""Selection of the claims that apply to a namespace and a release, and that decide a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from s4lens.domain.verdicts import Attribute, Kind, Origin, Status
from s4lens.verdicts.claims import Claim
from s4lens.verdicts.disputes import (
    can_dispute,
    has_conflicting_status,
)


def group_by_namespace(claims: list[Claim]) -> list[list[Claim]]:
    """Group `claims` by namespace. A claim of unknown kind is added to every group.

    Return a single group if no deciding claim has a known kind.
    """
    if get_kind(select_deciding_claims(claims)) is Kind.UNKNOWN:
        return [claims]
    namespaces = dict.fromkeys(claim.kind.namespace for claim in claims)
    return [
        [claim for claim in claims if claim.kind.namespace in (namespace, Kind.UNKNOWN)]
        for namespace in namespaces
        if namespace is not Kind.UNKNOWN
    ]


def select_deciding_claims(claims: list[Claim]) -> list[Claim]:
    """Return the authoritative `claims` if one of them is built in, and otherwise all."""
    if has_builtin_claim(claims):
        return [claim for claim in claims if claim.is_authoritative]
    return claims


def has_builtin_claim(claims: list[Claim]) -> bool:
    """Return whether one of `claims` is built in."""
    return any(claim.origin is Origin.BUILTIN for claim in claims)


def get_kind(claims: list[Claim]) -> Kind:
    """Return the first known kind in `claims`, or `unknown`."""
    return next((claim.kind for claim in claims if claim.kind is not Kind.UNKNOWN), Kind.UNKNOWN)


def filter_by_release(claims: list[Claim], release: str) -> list[Claim]:
    """Return the ranked `claims` that apply in `release`, dropping those with a later release.

    If the first authoritative claim with a release is ingested and starts later, all claims of
    lower precedence are dropped too. If `claims` include built-in ones and none of those remains,
    claims that only restate the later built-in change are dropped, and the rest are returned with
    `is_contradicted` set.
    """
    release_claim = next(
        (claim for claim in claims if claim.release and claim.is_authoritative), None
    )
    if release_claim and release_claim.is_ingested and (release_claim.release or release) > release:
        claims = [claim for claim in claims if claim.precedence <= release_claim.precedence]
    applicable_claims = [claim for claim in claims if (claim.release or release) <= release]
    if has_builtin_claim(applicable_claims) or not has_builtin_claim(claims):
        return applicable_claims
    # The built-in change comes after `release`. An undated row without a status, or an undated item
    # from which the built-in knowledge was curated, describes that same change.
    return [
        replace(claim, is_contradicted=True)
        for claim in applicable_claims
        if claim.origin is Origin.PROJECT
        or claim.release
        or (claim.status and not claim.is_simplification_item)
    ]


def select_primary_claim(claims: list[Claim]) -> Claim | None:
    """Return the claim among the ranked `claims` that determines the status, or None."""
    status_claims = [claim for claim in claims if claim.status]
    if not status_claims:
        return next((claim for claim in claims if claim.is_affected), None)
    first_claim = status_claims[0]
    # A document that agrees with a list or the built-in knowledge states the status less precisely.
    curated_claim = next(
        (claim for claim in status_claims if claim.origin is not Origin.EXTRACTED), first_claim
    )
    if not has_conflicting_status(first_claim, curated_claim.status or Status.UNKNOWN):
        first_claim = curated_claim
    if first_claim.is_affected:
        return first_claim
    # In a dispute the affected status applies, so that `check` shows both sides.
    return next(
        (claim for claim in status_claims if claim.is_affected and can_dispute(claim, first_claim)),
        first_claim,
    )


def select_relevant_claims(claims: list[Claim], primary_claim: Claim) -> list[Claim]:
    """Return `claims` without the simplification items that mention the object only incidentally.

    Return them unchanged unless `primary_claim` is built in. An item is relevant if it shares a SAP
    Note with a built-in claim or, having no note, its item number, which can change between
    editions. Items that share no note with `primary_claim` are sorted last.
    """
    if primary_claim.origin is not Origin.BUILTIN:
        return claims
    builtin_claims = [claim for claim in claims if claim.origin is Origin.BUILTIN]
    builtin_notes = set(collect_notes(builtin_claims))
    builtin_items = collect_values(builtin_claims, Attribute.ITEM)
    relevant_claims = [
        claim
        for claim in claims
        if not claim.is_simplification_item
        or builtin_notes.intersection(notes := collect_notes([claim]))
        or (not notes and claim.title_item in builtin_items)
    ]
    primary_notes = set(collect_notes([primary_claim]))
    return sorted(
        relevant_claims,
        key=lambda claim: (
            claim.is_simplification_item and primary_notes.isdisjoint(collect_notes([claim]))
        ),
    )


def collect_values(claims: Iterable[Claim], attribute: Attribute) -> tuple[str, ...]:
    """Return the distinct values of `attribute` in `claims`, in order."""
    return tuple(
        dict.fromkeys(value for claim in claims for value in claim.values.get(attribute, ()))
    )


def collect_notes(claims: Sequence[Claim]) -> tuple[str, ...]:
    """Return the distinct SAP Notes of `claims`, custom-code notes first."""
    notes = collect_values(claims, Attribute.CODE_NOTE) + collect_values(claims, Attribute.NOTE)
    return tuple(dict.fromkeys(notes))
