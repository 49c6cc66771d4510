from functools import partial

from s4lens.domain.verdicts import Status
from s4lens.review.rule import Rule
from s4lens.review.use_issues import iter_issues_by_status

RULE = Rule(
    name="removed-object",
    summary="Use of an object that is gone or no longer filled.",
    doc="""\
## What it does
Reports a read or write of a table that is no longer filled, and a use of a removed transaction,
function module, class, program or type. A declaration that only uses the table's structure is a
hint, and so is a literal that holds the code of a removed transaction.

## Why it is bad
A table such as KONV or VBUK still exists, so a SELECT on it compiles, but it finds nothing for new
documents. A call of a removed object fails.

## Example
```abap
SELECT SINGLE lvstk FROM vbuk INTO status WHERE vbeln = delivery.
```

## Use instead
Use the successor that the finding names.

```abap
SELECT SINGLE lvstk FROM likp INTO status WHERE vbeln = delivery.
```

## Fix safety
- A read of KONV becomes a read of PRCD_ELEMENTS. This is safe if each column named is confirmed to
  have the same length there, as KNUMV and KSCHL are and KWERT is not.
- A read of VBUK or VBUP becomes a read of the document table that has all the columns. If the
  SELECT joins that table by its key, the join is removed. This is safe if VBELN is joined to, or
  compared with, a field of that type of document; or if it is compared with a variable declared
  like one, and no other document table has the columns.
- Any other read of these three uses V_KONV, V_VBUK_S4 or V_VBUP_S4, in the strict syntax. This is
  safe if the SELECT already has the strict syntax, has no join or `*`, and names only columns that
  the view is confirmed to have. A removed column or a customer field gets no fix.
- A replaced data element becomes its successor. This is safe if it is VBTYP, VBTYP_N or VBTYP_V,
  for a single variable that is only assigned to and from document categories, and tested for
  equality with them, in one file. `CO`, `CA`, calls and concatenation make it unsafe.

## Suppression
`"#EC CI_USAGE_OK[note]`, or `"#EC CI_DB_OPERATION_OK[note]` for a database access.

## References
Each finding names its own SAP Notes. For the example: SAP Note 2198647; Simplification List 2023,
item 39.8.
""",
    check=partial(iter_issues_by_status, status=Status.REMOVED),
)
