from functools import partial

from s4lens.domain.verdicts import Status
from s4lens.review.rule import Rule
from s4lens.review.use_issues import iter_issues_by_status

RULE = Rule(
    name="changed-object",
    summary="Use of an object whose content or interface has changed.",
    doc="""\
## What it does
Reports a use of an object whose content or interface has changed. The effect depends on the data,
so this is a warning, or a hint if the kind of access is not affected.

## Why it is bad
The object still exists, but may not do what the code expects: VBRK also holds drafts, BSEG lacks
some postings, a BAPI has a longer field in addition to the old one.

## Example
```abap
SELECT vbeln netwr FROM vbrk INTO TABLE invoices WHERE fkdat IN dates.
```

## Use instead
The message says what to check. Code that is visibly adapted becomes a hint.

```abap
SELECT vbeln netwr FROM vbrk INTO TABLE invoices WHERE fkdat IN dates AND draft = space.
```

## Fix safety
A data element with a successor gets the same fix as in `removed-object`. Other uses get none.

## Suppression
`"#EC CI_USAGE_OK[note]`, or `"#EC CI_DB_OPERATION_OK[note]` for a database access.

## References
Each finding names its own SAP Notes. For the example: SAP Note 2768887.
""",
    check=partial(iter_issues_by_status, status=Status.CHANGED),
)
