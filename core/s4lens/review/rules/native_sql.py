from collections.abc import Iterator

from s4lens.domain.findings import Severity
from s4lens.domain.verdicts import Access
from s4lens.review.inspection import Inspection
from s4lens.review.pseudo_comments import EXEC_SQL_CHECK
from s4lens.review.rule import Issue, Rule

# These statements only accompany another SQL statement, which has its own finding.
_AUXILIARY_SQL_KEYWORDS = frozenset(
    ("FETCH", "CLOSE", "DISCONNECT", "COMMIT", "ROLLBACK", "SET", "GET")
)
_MESSAGE = "Native SQL goes to the database as it stands. Check that it runs on HANA."
_CLOUD_MESSAGE = "Native SQL is not allowed in ABAP Cloud (clean-core level D)."


def check(inspection: Inspection) -> Iterator[Issue]:
    """Yield an issue for each EXEC SQL block in `inspection`."""
    for statement in inspection.statements_with("EXEC"):
        words = statement.code.split(None, 3)
        if words[:2] != ["EXEC", "SQL"]:
            continue
        severity = Severity.ERROR if inspection.is_cloud_target else Severity.WARNING
        if not _AUXILIARY_SQL_KEYWORDS.isdisjoint(words[2:3]):
            severity = Severity.HINT
        span = 0, statement.code.index("SQL") + len("SQL")
        message = _CLOUD_MESSAGE if inspection.is_cloud_target else _MESSAGE
        yield Issue(
            statement, span, severity, message, (EXEC_SQL_CHECK,), None, Access.NATIVE, "native-sql"
        )


RULE = Rule(
    name="native-sql",
    summary="EXEC SQL, which may be written for another database.",
    doc="""\
## What it does
Reports each `EXEC SQL` block. Statements that only fetch from a cursor, end a transaction or switch
connections are hints.

## Why it is bad
The text between EXEC SQL and ENDEXEC is not translated, so another vendor's dialect fails on HANA.

## Example
```abap
EXEC SQL.
  SELECT NVL( MAX( erdat ), '00000000' ) INTO :latest FROM vbak
ENDEXEC.
```

## Use instead
Rewrite it in Open SQL. A statement for an external database can stay if the connection still works.

```abap
SELECT MAX( erdat ) FROM vbak INTO latest.
```

## Fix safety
There is no fix.

## Suppression
`"#EC CI_EXECSQL`

## References
None.
""",
    check=check,
)
