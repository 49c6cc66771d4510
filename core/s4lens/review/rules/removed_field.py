from collections.abc import Iterator

from s4lens.domain.verdicts import Status
from s4lens.review.inspection import Inspection
from s4lens.review.rule import Issue, Rule
from s4lens.review.use_issues import build_use_issue


def check(inspection: Inspection) -> Iterator[Issue]:
    """Return an issue for each use of a removed field in `inspection`."""
    uses = inspection.affected_fields
    return (
        build_use_issue(inspection, use) for use in uses if use.verdict.status is Status.REMOVED
    )


RULE = Rule(
    name="removed-field",
    summary="Use of a field that its table no longer has.",
    doc="""\
## What it does
Reports a removed field as a column in SQL and views, as a type in declarations, and as a component
of any variable that is typed like the table. Other uses of the table are hints.

## Why it is bad
The table still exists, but code that names the field does not compile.

## Example
```abap
SELECT knumh FROM konh INTO TABLE records WHERE vakey = key.
```

## Use instead
Get the value from the successor that the finding names or, here, select by the key fields of the
condition table.

```abap
SELECT knumh FROM a004 INTO TABLE records
  WHERE kappl = 'V' AND kschl = 'PR00'
    AND vkorg = sales_org AND vtweg = channel AND matnr = material.
```

## Fix safety
There is no fix.

## Suppression
`"#EC CI_USAGE_OK[note]`, or `"#EC CI_DB_OPERATION_OK[note]` for a database access.

## References
Each finding names its own SAP Notes. For the example: SAP Note 2220005; Simplification List 2023,
item 39.10.
""",
    check=check,
)
