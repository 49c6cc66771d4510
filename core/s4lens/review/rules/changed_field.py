from collections.abc import Iterator

from s4lens.domain.findings import Severity
from s4lens.domain.verdicts import Kind, Status
from s4lens.review.inspection import Inspection
from s4lens.review.rule import Issue, Rule
from s4lens.review.use_issues import build_use_issue


def check(inspection: Inspection) -> Iterator[Issue]:
    """Yield an issue for each use in `inspection` of a field that is affected but not removed.

    The issue is a hint if the field's table is confirmed as removed.
    """
    for use in inspection.affected_fields:
        if use.verdict.status is not Status.REMOVED:
            issue = build_use_issue(inspection, use)
            table_verdict = inspection.repository.get_verdict(
                use.verdict.name.partition("-")[0], Kind.TABLE
            )
            if (
                table_verdict.status is Status.REMOVED and table_verdict.confirmed
            ):  # the table has its own finding
                issue.severity = Severity.HINT
            yield issue


RULE = Rule(
    name="changed-field",
    summary="Use of a field that is no longer filled as before.",
    doc="""\
## What it does
Reports a field that is deprecated, or whose content has changed or moved. Reading or writing it in
the database is a warning; using it as a type is a hint.

## Why it is bad
The field still exists, so the code compiles, but it is no longer filled as before.

## Example
```abap
SELECT SINGLE stawn FROM marc INTO code WHERE matnr = material AND werks = plant.
```

## Use instead
The message says where the value is stored now.

```abap
SELECT SINGLE ccngn FROM /sapsll/maritc INTO code
  WHERE matnr = material AND stcts = scheme AND datab <= sy-datum AND datbi >= sy-datum.
```

## Fix safety
There is no fix.

## Suppression
`"#EC CI_USAGE_OK[note]`, or `"#EC CI_DB_OPERATION_OK[note]` for a database access.

## References
Each finding names its own SAP Notes. For the example: SAP Note 2378796; Simplification List 2023,
item 16.1.
""",
    check=check,
)
