"""Removal of a join between a status table and the document table that now has its columns."""

import re

from s4lens.review.fixes.editing import Editor
from s4lens.review.fixes.select_analysis import SelectAnalysis

_TABLE_REGEX = r"([\w/]++)(?:\s++AS\s++(\w++))?"
_EQUALITY_REGEX = r"(\w++~\w++)\s++(?:=|EQ)\s++(\w++~\w++)"
_FIRST_TABLE_PATTERN = re.compile(rf"\s*+{_TABLE_REGEX}")
_JOIN_PATTERN = re.compile(
    rf"(?:INNER\s++)?\bJOIN\s++(?P<table>{_TABLE_REGEX})\s++ON\s++"
    rf"(?P<condition>{_EQUALITY_REGEX}(?:\s++AND\s++{_EQUALITY_REGEX})*+)(?=\s++(?:INNER|JOIN)\s|$)"
)


def remove_join(editor: Editor, select: SelectAnalysis, table: str) -> bool:
    """Add to `editor` the edits that make `select` read its status columns from the joined `table`.

    Return whether the join was removed. That requires a FROM clause with only inner joins and no
    parentheses, a join on exactly the primary key, and no comment in the deleted code. The status
    table must be the join's right table, or the first table and directly before the join.
    """
    from_clause = select.clauses.find_clause("FROM")
    if not from_clause or re.search(r"[()]|\b(?:LEFT|RIGHT|CROSS)\b", from_clause.body):
        return False
    code, first_match = select.clauses.code, _FIRST_TABLE_PATTERN.match(from_clause.body)
    joins = _JOIN_PATTERN.finditer(code, from_clause.body_start, from_clause.end)
    for join in joins:
        if not (document_qualifier := _find_joined_qualifier(select, join["condition"], table)):
            continue
        if join.start("table") == select.reference.span[0]:
            deleted_spans = [(len(code[: join.start()].rstrip()), join.end())]
        elif (
            first_match
            and from_clause.body_start + first_match.start(1) == select.reference.span[0]
            and code[from_clause.body_start + first_match.end() : join.start()].isspace()
        ):
            deleted_spans = [
                (select.reference.span[0], join.start("table")),
                (join.end("table"), join.end()),
            ]
        else:
            continue
        if any(editor.has_comment(*span) for span in deleted_spans):
            return False
        for start, end in deleted_spans:
            editor.replace(start, end, "")
        for qualifier, _, start in select.columns:
            if qualifier == select.qualifier and not any(
                span_start <= start < span_end for span_start, span_end in deleted_spans
            ):
                end = start + len(qualifier)
                editor.replace(start, end, editor.match_case(start, end, document_qualifier))
        return True
    return False


def _find_joined_qualifier(select: SelectAnalysis, condition: str, table: str) -> str | None:
    """Return the qualifier of `table` if `condition` joins it to the replaced table, else None.

    `condition` must equate exactly the key columns of the replaced table of `select`.
    """
    equalities = set(map(frozenset, re.findall(_EQUALITY_REGEX, condition)))
    for qualifier, name in select.tables_by_qualifier.items():
        key_equalities = {
            frozenset((f"{qualifier}~{column}", f"{select.qualifier}~{column}"))
            for column in select.get_key_columns()
        }
        if name == table and equalities == key_equalities:
            return qualifier
    return None
