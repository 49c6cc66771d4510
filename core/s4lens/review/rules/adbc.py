import re
from collections.abc import Iterator

from s4lens.abap.sql import ADBC_CLASSES
from s4lens.domain.findings import Severity
from s4lens.domain.verdicts import Access
from s4lens.review.inspection import Inspection
from s4lens.review.pseudo_comments import ADBC_CHECK
from s4lens.review.rule import Issue, Rule

_SQL_EXECUTION_PATTERN = re.compile(
    r"->(EXECUTE_(?:QUERY|UPDATE|DDL|PROCEDURE)|PREPARE_STATEMENT)\b|\bNEW\s++(CL_SQL_PREPARED\w++)"
)
_EXECUTE_METHODS = ("EXECUTE_QUERY", "EXECUTE_UPDATE", "EXECUTE_DDL", "EXECUTE_PROCEDURE")
_MESSAGE = "ADBC sends SQL to the database as it stands. Check that it runs on HANA."


def check(inspection: Inspection) -> Iterator[Issue]:
    """Yield an issue for each statement in `inspection` that executes or prepares SQL with ADBC.

    Yield nothing unless the program names one of `ADBC_CLASSES`.
    """
    statements = inspection.statements_with(*_EXECUTE_METHODS, "PREPARE_STATEMENT", *ADBC_CLASSES)
    executions = [
        (statement, match)
        for statement in statements
        if (match := _SQL_EXECUTION_PATTERN.search(statement.code))
    ]
    units = inspection.program.iter_units()
    if executions and any(not ADBC_CLASSES.isdisjoint(unit.source.words) for unit in units):
        for statement, match in executions:
            span = match.span(1 if match[1] else 2)
            yield Issue(
                statement,
                span,
                Severity.WARNING,
                _MESSAGE,
                (ADBC_CHECK,),
                None,
                Access.NATIVE,
                "native-sql",
            )


RULE = Rule(
    name="adbc",
    summary="SQL that is run through CL_SQL_STATEMENT.",
    doc="""\
## What it does
Reports each call that runs or prepares SQL through `CL_SQL_STATEMENT`. Tables in the literals of
such a file are checked as native access.

## Why it is bad
ADBC passes its text to the database unchanged, like EXEC SQL, so another vendor's dialect fails on
HANA.

## Example
```abap
DATA(rows) = NEW cl_sql_statement( )->execute_query(
  `SELECT NVL( MAX( erdat ), '00000000' ) FROM vbak` ).
```

## Use instead
Rewrite it in Open SQL, or check the text against HANA's dialect.

```abap
SELECT MAX( erdat ) FROM vbak INTO @DATA(latest).
```

## Fix safety
There is no fix.

## Suppression
`"#EC CI_ADBC_US`

## References
None.
""",
    check=check,
)
