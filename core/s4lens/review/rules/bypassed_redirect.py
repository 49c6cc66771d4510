from collections.abc import Iterator

from s4lens.review.inspection import Inspection
from s4lens.review.rule import Issue, Rule
from s4lens.review.use_issues import build_use_issue, is_redirect_bypassed


def check(inspection: Inspection) -> Iterator[Issue]:
    """Return the issues for the table accesses in `inspection` that bypass a compatibility view."""
    return (
        build_use_issue(inspection, use) for use in inspection.affected if is_redirect_bypassed(use)
    )


RULE = Rule(
    name="bypassed-redirect",
    summary="Native access or a view that reads a redirected table's old storage.",
    doc="""\
## What it does
Reports Native SQL, ADBC, AMDP, `SELECT FOR UPDATE`, and CDS and dictionary views on a redirected
table. It is a warning if the statement may run on another database.

## Why it is bad
Only Open SQL is redirected to a table's compatibility view. These accesses reach the database
table, and miss the data that has moved.

## Example
```abap
EXEC SQL.
  SELECT MAX( budat ) INTO :last_posting FROM mkpf
ENDEXEC.
```

## Use instead
Use Open SQL, or read the table that now holds the data.

```abap
SELECT MAX( budat ) FROM mkpf INTO last_posting.
```

## Fix safety
There is no fix.

## Suppression
`"#EC CI_USAGE_OK[note]`, or `"#EC CI_DB_OPERATION_OK[note]` for a database access.

## References
Each finding names its own SAP Notes. For the example: SAP Note 2206980; Simplification List 2023,
item 27.5.
""",
    check=check,
)
