from functools import partial

from s4lens.domain.verdicts import Status
from s4lens.review.rule import Rule
from s4lens.review.use_issues import iter_issues_by_status

RULE = Rule(
    name="redirected-object",
    summary="Write to a redirected table, or batch input for a redirected transaction.",
    doc="""\
## What it does
Reports a write to a redirected table such as MSEG or BSIK, and batch input for a redirected
transaction. Open SQL reads go through a compatibility view and work, so they are hints. For MARC,
MARD and MCHB, an UPDATE that sets only master data is a hint, and one that sets a stock quantity is
an error.

## Why it is bad
Writes are not redirected and are lost. A redirected transaction such as XD02 opens its successor,
whose screens are not those that batch input was recorded on.

## Example
```abap
INSERT mseg FROM TABLE items.
```

## Use instead
Change the data through the application's API.

```abap
CALL FUNCTION 'BAPI_GOODSMVT_CREATE'
  EXPORTING goodsmvt_header = header goodsmvt_code = code
  TABLES goodsmvt_item = bapi_items return = messages.
```

## Fix safety
There is no fix.

## Suppression
`"#EC CI_USAGE_OK[note]`, or `"#EC CI_DB_OPERATION_OK[note]` for a database access.

## References
Each finding names its own SAP Notes. For the example: SAP Note 2206980; Simplification List 2023,
item 27.5.
""",
    check=partial(iter_issues_by_status, status=Status.REDIRECTED),
)
