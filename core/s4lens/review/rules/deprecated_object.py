from functools import partial

from s4lens.domain.verdicts import Status
from s4lens.review.rule import Rule
from s4lens.review.use_issues import iter_issues_by_status

RULE = Rule(
    name="deprecated-object",
    summary="Use of an object that still works but has no future.",
    doc="""\
## What it does
Reports a use of a deprecated object. It is a warning, or a hint if the object is known to work as
before.

## Why it is bad
The object still works, but SAP, or one of your own documents, advises against it.

## Example
```abap
INCLUDE rvvbtyp.
```

## Use instead
Move to the successor that the finding names when you next change the code.

```abap
is_order = xsdbool( category = if_sd_doc_category=>order ).
```

## Fix safety
A data element with a successor gets the same fix as in `removed-object`. Other uses get none.

## Suppression
`"#EC CI_USAGE_OK[note]`, or `"#EC CI_DB_OPERATION_OK[note]` for a database access.

## References
Each finding names its own SAP Notes. For the example: SAP Note 2198647; Simplification List 2023,
item 39.8.
""",
    check=partial(iter_issues_by_status, status=Status.DEPRECATED),
)
