"""Parsing of a document's own date into ISO 8601 format: YYYY-MM-DD or YYYY-MM."""

import re
from datetime import date

_MONTH_NAMES = (
    "january|januar|jan",
    "february|februar|feb",
    "march|märz|maerz|mar",
    "april|apr",
    "may|mai",
    "june|juni|jun",
    "july|juli|jul",
    "august|aug",
    "september|sept|sep",
    "october|oktober|oct|okt",
    "november|nov",
    "december|dezember|dec|dez",
)
_MONTHS_BY_NAME = {
    name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split("|")
}
_YEAR_REGEX, _DAY_REGEX = r"(?P<year>20\d\d)", r"(?P<day>\d\d?)"
_MONTH_NAME_REGEX = rf"(?P<month>{'|'.join(_MONTH_NAMES)})\.?"
# Most specific first. With slashes, the order of day and month is known only if one exceeds 12.
_DATE_FORMATS = (
    rf"{_YEAR_REGEX}[-_./](?P<month>\d\d?)[-_./]{_DAY_REGEX}",
    rf"{_YEAR_REGEX}(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_DAY_REGEX}\.(?P<month>\d\d?)\.{_YEAR_REGEX}",
    rf"(?P<day>1[3-9]|[23]\d)[-/](?P<month>\d\d?)[-/]{_YEAR_REGEX}",
    rf"(?P<month>\d\d?)[-/](?P<day>1[3-9]|[23]\d)[-/]{_YEAR_REGEX}",
    rf"{_DAY_REGEX}(?:\.|st|nd|rd|th)?[-_ ]{_MONTH_NAME_REGEX},?[-_ ]{_YEAR_REGEX}",
    rf"{_MONTH_NAME_REGEX} {_DAY_REGEX}(?:st|nd|rd|th)?,? {_YEAR_REGEX}",
    rf"{_MONTH_NAME_REGEX}[-_ ]{_YEAR_REGEX}",
    rf"{_YEAR_REGEX}[-_](?P<month>\d\d)(?![-_]\d)",
)
_DATE_PATTERNS = [
    re.compile(rf"(?<![^\W_])(?:{date_format})(?:T[\d:.+Z-]+)?(?![^\W_])", re.I)
    for date_format in _DATE_FORMATS
]
_DATE_LABEL_PATTERN = re.compile(
    r"(?:^|[|·;,] )(?:(?:decision |meeting |document )?date[d]?|(?:last )?(?:updated|modified)"
    r"|decided|created|published|datum|stand)(?: on| am)?\s?[:|]?\s",
    re.I,
)
_MAX_HEADER_LINES = 12


def find_date(text: str) -> str | None:
    """Return the date in `text`, such as a title or a file name, in ISO format, or None.

    Only the years 2000 to 2099 are recognized. Of several dates, the one that matches the earliest
    of `_DATE_FORMATS` is returned.
    """
    return next((iso_date for iso_date, _ in _find_dates(text)), None)


def find_date_line(text: str) -> str | None:
    """Return the ISO date of the first date line in `text`, or None.

    A date line has a label such as "Date:" directly before the date, or consists of the date alone.
    Only the first `_MAX_HEADER_LINES` lines are searched.
    """
    for line in text.splitlines()[:_MAX_HEADER_LINES]:
        label_ends = {label_match.end() for label_match in _DATE_LABEL_PATTERN.finditer(line)}
        for iso_date, match in _find_dates(line):
            if match.start() in label_ends or match[0] == line.rstrip("."):
                return iso_date
    return None


def _find_dates(text: str) -> list[tuple[str, re.Match[str]]]:
    matches = (match for pattern in _DATE_PATTERNS for match in pattern.finditer(text))
    return [(iso_date, match) for match in matches if (iso_date := _to_iso_date(match))]


def _to_iso_date(match: re.Match[str]) -> str | None:
    month, day = match["month"].lower(), match.groupdict().get("day")
    try:
        parsed_date = date(
            int(match["year"]), _MONTHS_BY_NAME.get(month) or int(month), int(day or 1)
        )
    except ValueError:
        return None
    return parsed_date.isoformat() if day else f"{parsed_date:%Y-%m}"
