from collections.abc import Iterator

from s4lens.abap.reference import Reference
from s4lens.abap.references import iter_global_references
from s4lens.domain.findings import Severity
from s4lens.domain.verdicts import Access, CloudState, Kind, Verdict
from s4lens.review.inspection import Inspection
from s4lens.review.rule import Issue, Rule
from s4lens.verdicts.messages import format_list

# For each release state: its description, the clean-core level of a use, and the severity.
_CLASSIFICATION_BY_STATE = {
    "deprecated": ("is deprecated in ABAP Cloud", "", Severity.WARNING),
    "classic_api": ("is a classic API, not released for ABAP Cloud", "B", Severity.WARNING),
    "not_released": ("is not released for ABAP Cloud", "C", Severity.ERROR),
    "no_api": ("is marked as not to be used", "D", Severity.ERROR),
    None: ("is not on the list of objects released for ABAP Cloud", "C", Severity.WARNING),
}
_MAX_SUCCESSORS = 4


def check(inspection: Inspection) -> Iterator[Issue]:
    """Yield an issue for each use in `inspection` of an SAP object not released for ABAP Cloud.

    A deprecated object and a write to a released object are also reported. An object that the
    catalog lacks is reported only if it is certainly a global SAP object other than a program.
    Yield nothing unless the target is `cloud`.
    """
    if not inspection.is_cloud_target:
        return

    def is_unreleased(reference: Reference) -> bool:
        if cloud_state := inspection.repository.get_cloud_state(reference.name, reference.kind):
            return cloud_state.state != "released" or reference.access is Access.WRITE
        # An unlisted type or class may be declared locally in a missing include.
        is_definitely_global = (
            reference.shadowing_namespace is None and reference.access is not Access.TYPE
        )
        is_custom = reference.name.startswith(("Y", "Z", "/")) or reference.kind is Kind.PROGRAM
        return is_definitely_global and not is_custom and not reference.caveat

    reported_types = set()
    for reference in iter_global_references(inspection.program, is_unreleased):
        issue = _create_issue(
            reference, inspection.repository.get_cloud_state(reference.name, reference.kind)
        )
        if reference.access is Access.TYPE:
            if reference.name in reported_types:
                issue.severity = Severity.HINT
            reported_types.add(reference.name)
        yield issue


def _create_issue(reference: Reference, cloud_state: CloudState | None) -> Issue:
    if reference.access is Access.WRITE:
        description, clean_core_level, severity = (
            "is SAP's, and must not be written to",
            "D",
            Severity.ERROR,
        )
    else:
        description, clean_core_level, severity = _CLASSIFICATION_BY_STATE[
            cloud_state.state if cloud_state else None
        ]
    # A table's successors are read-only views, so none is suggested for a write.
    successors = (
        cloud_state.successors if cloud_state and reference.access is not Access.WRITE else ()
    )
    message = f"{reference.name} {description}" + (
        f" (clean-core level {clean_core_level})." if clean_core_level else "."
    )
    if successors:
        message += f" Use {format_list(successors[:_MAX_SUCCESSORS], 'or')} instead."
    evidence = (cloud_state.evidence,) if cloud_state else ()
    verdict = Verdict(reference.name, reference.kind, successors=successors, evidence=evidence)
    return Issue(
        reference.statement, reference.span, severity, message, (), verdict, reference.access
    )


RULE = Rule(
    name="unreleased-api",
    summary="With the target cloud: use of an object that is not released for ABAP Cloud.",
    doc="""\
## What it does
With `--target cloud`, reports an object that is not released for ABAP Cloud. It needs SAP's
cloudification repository to be ingested. Of a file's declarations with the same type, all but the
first are hints. The message gives the clean-core level of the use:

- B: a classic API (warning);
- C: an internal object, or a read of SAP's table (error; warning if the list lacks the object);
- D: an object marked as no API, or a write to SAP's table (error).

## Why it is bad
ABAP Cloud allows only released objects. This says nothing about a conversion: MARA works on premise
as before.

## Example
```abap
SELECT * FROM mara INTO TABLE @DATA(materials).
```

## Use instead
Use the released successor that the finding names.

```abap
SELECT * FROM i_product INTO TABLE @DATA(materials).
```

## Fix safety
There is no fix.

## Suppression
There is no pseudo-comment: use the baseline.

## References
SAP's cloudification repository.
""",
    check=check,
)
