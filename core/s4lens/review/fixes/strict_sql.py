"""Conversion of a SELECT to the strict Open SQL syntax that CDS views require.

Strict syntax separates lists with commas and prefixes host variables with `@`.
"""

import re

from s4lens.abap.clauses import SqlClause, SqlClauses
from s4lens.review.fixes.editing import Editor

_TOKEN_PATTERN = re.compile(
    r"'[^']*+'(?:'[^']*+')*+(?:\(\w{3}\))?|`[^`]*+`|[(),]|[^\s(),]++(?:\([\w*]++\))?"
)
_COLUMN_LIST_ITEM_PATTERN = re.compile(
    r"\s*+(?:\w++\(\s*+(?:DISTINCT\s++)?[\w/~*]++\s*+\)|[\w/~*]++)"
    r"(?:\s++AS\s++[\w/]++|\s++(?:ASCENDING|DESCENDING)\b)?"
)
_COMPARISON_OPERATORS = frozenset(
    ("=", "<>", "<", ">", "<=", ">=", "EQ", "NE", "LT", "GT", "LE", "GE", "LIKE", "ESCAPE")
) | {"IN", "BETWEEN"}
_UNSUPPORTED_SYNTAX_PATTERN = re.compile(r"\s(?:><|=<|=>)\s|\sSELECT\s|\(SELECT\s|'\(\w{3}\)")
_INTO_SYNTAX_TOKENS = frozenset(("CORRESPONDING", "FIELDS", "OF", "TABLE", "(", ")", ","))
_TRAILING_CLAUSES = ("INTO", "APPENDING", "PACKAGE", "UP", "OFFSET", "BYPASSING")
_CONVERTIBLE_CLAUSES = frozenset(
    ("SELECT", "FROM", "INTO", "APPENDING", "FOR", "WHERE", "GROUP", "HAVING", "ORDER", "UP")
) | {"PACKAGE", "BYPASSING"}


def convert_to_strict_syntax(editor: Editor, clauses: SqlClauses) -> bool:
    """Add to `editor` the edits that convert `clauses` to strict syntax, and return True.

    Return False if the statement contains unsupported syntax. `editor` may then hold partial edits
    and must be discarded.
    """
    if (
        _UNSUPPORTED_SYNTAX_PATTERN.search(clauses.code)
        or not {clause.name for clause in clauses.clause_list} <= _CONVERTIBLE_CLAUSES
    ):
        return False
    return all(_convert_clause(editor, clause) for clause in clauses.clause_list)


def move_target_to_end(editor: Editor, clauses: SqlClauses) -> None:
    """Add to `editor` the edits that put INTO or APPENDING and its additions last in `clauses`.

    The strict mode of release 7.50 requires this order. Call this function after all other edits.
    """
    trailing_clauses = sorted(
        (clause for clause in clauses.clause_list if clause.name in _TRAILING_CLAUSES),
        key=lambda clause: _TRAILING_CLAUSES.index(clause.name),
    )
    # Clauses that are already at the end, in the required order, stay there.
    for kept_count in range(len(trailing_clauses), -1, -1):
        if not kept_count or clauses.clause_list[-kept_count:] == trailing_clauses[:kept_count]:
            break
    editor.move_to_end([(clause.start, clause.end) for clause in trailing_clauses[kept_count:]])


def _convert_clause(editor: Editor, clause: SqlClause) -> bool:
    if clause.name in ("SELECT", "GROUP", "ORDER"):
        return _insert_commas(editor, clause)
    tokens = list(_TOKEN_PATTERN.finditer(clause.body))
    if clause.name in ("INTO", "APPENDING"):
        variables = [token for token in tokens if token[0] not in _INTO_SYNTAX_TOKENS]
    elif clause.name in ("FOR", "UP", "PACKAGE"):
        variables = tokens[:1]
    else:
        variables = _find_right_operands(tokens)
    for token in variables:
        if token[0][0] not in "'`-0123456789" and "~" not in token[0]:
            editor.insert(clause.body_start + token.start(), "@")
    return True


def _insert_commas(editor: Editor, clause: SqlClause) -> bool:
    if "," in clause.body or clause.body.split() == ["PRIMARY", "KEY"]:
        return True
    item_ends = [0]
    while item_match := _COLUMN_LIST_ITEM_PATTERN.match(clause.body, item_ends[-1]):
        item_ends.append(item_match.end())
    for end in item_ends[1:-1]:
        editor.insert(clause.body_start + end, ",")
    return item_ends[-1] == len(clause.body)


def _find_right_operands(tokens: list[re.Match[str]]) -> list[re.Match[str]]:
    """Return the `tokens` that are right-hand operands of a comparison, IN or BETWEEN."""
    operands, previous_word, is_in_list, is_in_between = [], "", False, False
    for token in tokens:
        word = token[0]
        if word in ("(", ")", ","):
            is_in_list = (is_in_list and word == ",") or (word == "(" and previous_word == "IN")
        elif (
            is_in_list
            or previous_word in _COMPARISON_OPERATORS
            or (is_in_between and previous_word == "AND")
        ):
            operands.append(token)
            is_in_between = previous_word == "BETWEEN"
        previous_word = word
    return operands
