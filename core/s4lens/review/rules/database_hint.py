import re
from collections.abc import Iterator

from s4lens.abap.clauses import SqlClauses
from s4lens.domain.findings import Severity
from s4lens.review.fixes.editing import Editor
from s4lens.review.inspection import Inspection
from s4lens.review.pseudo_comments import DB_HINTS_CHECK
from s4lens.review.rule import Issue, Rule

_MESSAGE = "HANA ignores a hint for another database. Check the statement's speed without it."
# Source: ABAP keyword documentation, abenabap_sql_db_hints. Text between `&` characters is for the
# database interface.
_FOREIGN_HINTS_PATTERN = re.compile(
    r"(?:\s++(?:ADABAS|AS400|DB2|DB6|MSSQLNT|ORACLE|SYBASE)\s++(?:'[^'&]*+')++)++"
)


def check(inspection: Inspection) -> Iterator[Issue]:
    """Yield an issue for each %_HINTS clause in `inspection` that does not target HANA."""
    for statement in inspection.statements_with("_HINTS"):
        clauses = SqlClauses(statement.code)
        hints_clause = clauses.find_clause("%_HINTS")
        if not hints_clause or "HDB" in hints_clause.body.split():
            continue
        editor = Editor(inspection.source, statement)
        editor.delete(hints_clause.start, hints_clause.end)
        repair = editor.build_repair(
            "Delete the hint", reason=_find_risk(clauses, hints_clause.body)
        )
        span = hints_clause.start, hints_clause.body_start
        yield Issue(
            statement,
            span,
            Severity.WARNING,
            _MESSAGE,
            (DB_HINTS_CHECK,),
            topic="native-sql",
            repair=repair,
        )


def _find_risk(clauses: SqlClauses, hints: str) -> str | None:
    """Return why deleting `hints` from `clauses` may change behavior, or None."""
    if clauses.find_clause("CONNECTION"):
        return "The statement uses a secondary connection, whose database may still use the hint."
    if not _FOREIGN_HINTS_PATTERN.fullmatch(hints):
        return (
            "The hint is not a plain literal for a known database, so the database interface may "
            "evaluate it."
        )
    return None


RULE = Rule(
    name="database-hint",
    summary="A %_HINTS addition for a database other than HANA.",
    doc="""\
## What it does
Reports a `%_HINTS` addition for a database other than HANA.

## Why it is bad
The hint has no effect on HANA, and often marks a statement that was slow without it.

## Example
```abap
SELECT * FROM vbap INTO TABLE items WHERE matnr = material
  %_HINTS ORACLE 'INDEX("VBAP" "VBAP~Z01")'.
```

## Use instead
```abap
SELECT * FROM vbap INTO TABLE items WHERE matnr = material.
```

## Fix safety
The fix deletes the hint and keeps the period. It is safe for a literal hint on the default
connection, since a hint applies only to the database that it names. The old database still uses
the hint, so apply the fix in the converted system.

## Suppression
`"#EC CI_HINTS`

## References
None.
""",
    check=check,
)
