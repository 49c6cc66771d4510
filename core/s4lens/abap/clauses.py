"""Splitting of an Open SQL statement into clauses."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from s4lens.abap.statements import TOKEN_START_REGEX

_CLAUSE_KEYWORD_OR_PARENTHESIS_PATTERN = re.compile(
    rf"[()]|{TOKEN_START_REGEX}(SELECT(?:\s++SINGLE)?(?:\s++FOR\s++UPDATE)?(?:\s++DISTINCT)?|FROM|FIELDS|INTO"
    r"|APPENDING|CORRESPONDING\s++FIELDS|FOR\s++ALL\s++ENTRIES\s++IN|WHERE|(?:GROUP|ORDER)\s++BY"
    r"|HAVING|UP\s++TO|OFFSET|%_HINTS|UNION|INTERSECT|EXCEPT|BYPASSING|CLIENT\s++SPECIFIED"
    r"|USING\s++(?:ALL\s++)?CLIENTS?|CONNECTION|PACKAGE\s++SIZE|SET|VALUES)(?![^\s(])"
)
_INTO_TARGET_PATTERN = re.compile(
    r"\s*+(CORRESPONDING\s++FIELDS\s++OF\s++)?(TABLE\s++)?@?(.*)", re.S
)
_DYNAMIC_TOKEN_PATTERN = re.compile(r"(?:^|\b(?:AND|OR|NOT|ON))\s++\([^\s(),]++\)")
_INNERMOST_GROUP_PATTERN = re.compile(r"(?:\bNOT\s++)?\([^()]*+\)")
_EQUALITY_PATTERN = re.compile(r"(?:^|\bAND)\s*+(?:\w++~)?([\w/]++)\s++(?:=|EQ)\s++(\S++)")
_SINGLE_TABLE_PATTERN = re.compile(r"([\w/]++)(?:\s++AS\s++\w++)?")
_PLAIN_COLUMN_PATTERN = re.compile(r"(?:\w++~)?([A-Z_/][\w/]++)")
_MAX_NESTING_DEPTH = 4
_INLINE_DECLARATION_PATTERN = re.compile(r"(?:DATA|FINAL)\((\S+)\)")


@dataclass(frozen=True, slots=True)
class SqlClause:
    name: str  # the first keyword of the clause
    start: int
    body_start: int
    body: str

    @property
    def end(self) -> int:
        """The index after the last character of the clause."""
        return self.body_start + len(self.body)


@dataclass(frozen=True, slots=True)
class SelectTarget:
    name: str
    span: tuple[int, int]
    is_table: bool
    is_corresponding: bool  # CORRESPONDING FIELDS OF
    is_inline: bool


class SqlClauses:
    """The top-level clauses of a statement. A subquery is part of its enclosing clause."""

    def __init__(self, code: str) -> None:
        self.code = code
        keyword_matches, depth = [], 0
        for match in _CLAUSE_KEYWORD_OR_PARENTHESIS_PATTERN.finditer(code):
            if not match[1]:
                depth += 1 if match[0] == "(" else -1
            elif depth == 0 and not match[1].startswith("CORRESPONDING"):
                keyword_matches.append(match)
        end_indexes = [match.start() for match in keyword_matches[1:]] + [len(code)]
        self.clause_list = [
            SqlClause(
                match[1].split()[0], match.start(), match.end(), code[match.end() : end].rstrip()
            )
            for match, end in zip(keyword_matches, end_indexes, strict=False)
        ]

    def find_clause(self, *names: str) -> SqlClause | None:
        """Return the first clause named in `names`, or None. In a UNION, names may repeat."""
        return next((clause for clause in self.clause_list if clause.name in names), None)

    def find_clause_at(self, index: int) -> SqlClause | None:
        """Return the last clause that starts at or before `index`, or None."""
        preceding_count = bisect_right(self.clause_list, index, key=lambda clause: clause.start)
        return self.clause_list[preceding_count - 1] if preceding_count else None

    def get_body(self, *names: str) -> str:
        """Return the stripped body of the first clause named in `names`, or an empty string."""
        clause = self.find_clause(*names)
        return clause.body.strip() if clause else ""

    @property
    def modifiers(self) -> list[str]:
        """The keywords between SELECT and its column list, such as SINGLE."""
        select = self.find_clause("SELECT")
        return self.code[select.start : select.body_start].split()[1:] if select else []

    @property
    def columns(self) -> str:
        """The column list of the FIELDS or SELECT clause."""
        return self.get_body("FIELDS") or self.get_body("SELECT")

    @property
    def is_dynamic(self) -> bool:
        """Whether a clause other than INTO or APPENDING has a dynamic token, such as `(name)`."""
        non_target_clauses = (
            clause for clause in self.clause_list if clause.name not in ("INTO", "APPENDING")
        )
        return any(_DYNAMIC_TOKEN_PATTERN.search(clause.body) for clause in non_target_clauses)

    @property
    def is_strict(self) -> bool:
        """Whether the statement uses the strict syntax, as indicated by an `@`."""
        return "@" in self.code

    @property
    def table_name(self) -> str:
        """The table name if the FROM clause names exactly one static table, else empty."""
        match = _SINGLE_TABLE_PATTERN.fullmatch(self.get_body("FROM"))
        return match[1] if match else ""

    @property
    def column_names(self) -> list[str]:
        """The unqualified names in the column list; empty unless all items are plain names."""
        items = self.columns.replace(",", " ").split()
        matches = list(map(_PLAIN_COLUMN_PATTERN.fullmatch, items))
        is_plain = all(matches) and {"AS", "CASE", "DISTINCT"}.isdisjoint(items)
        return [match[1] for match in matches if match] if is_plain else []

    def find_equalities(self, *, include_for_all_entries: bool = False) -> dict[str, str]:
        """Return the literal or host variable that the WHERE clause equates with each column.

        Comparisons under OR or NOT are skipped. Those with the FOR ALL ENTRIES table count only if
        `include_for_all_entries` is true.
        """
        condition = self.get_body("WHERE")
        entries_table = self.get_body("FOR").lstrip("@").removesuffix("[]")
        for _ in range(_MAX_NESTING_DEPTH):
            condition = _INNERMOST_GROUP_PATTERN.sub(_flatten_conjunction, condition)
        equalities = {}
        for column, operand in _EQUALITY_PATTERN.findall(
            condition if _is_conjunction(condition) else ""
        ):
            value = operand.removeprefix("@")
            is_column = "~" in operand or (self.is_strict and operand[0].isalpha())
            is_entry = entries_table and f"{value}-".startswith(f"{entries_table}-")
            if not is_column and (include_for_all_entries or not is_entry):
                equalities[column] = value
        return equalities

    @property
    def target(self) -> SelectTarget | None:
        """The target of the INTO or APPENDING clause, or None."""
        into_clause = self.find_clause("INTO", "APPENDING")
        if (
            not into_clause
            or not (match := _INTO_TARGET_PATTERN.match(into_clause.body))
            or not match[3]
        ):
            return None
        inline_match = _INLINE_DECLARATION_PATTERN.fullmatch(match[3])
        name = inline_match[1] if inline_match else match[3].removesuffix("[]")
        start = (
            into_clause.body_start + match.start(3) + (inline_match.start(1) if inline_match else 0)
        )
        return SelectTarget(
            name, (start, start + len(name)), bool(match[2]), bool(match[1]), bool(inline_match)
        )


def _is_conjunction(condition: str) -> bool:
    return "OR" not in condition.split()


def _flatten_conjunction(group: re.Match[str]) -> str:
    """Return the content of `group` if it is a non-negated conjunction, else a placeholder."""
    condition = group[0][1:-1]
    return f" {condition} " if group[0][0] == "(" and _is_conjunction(condition) else " _ "
