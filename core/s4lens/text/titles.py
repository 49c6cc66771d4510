"""Parsing of section titles into item numbers, note numbers and topic names."""

import re

from s4lens.text.abap_names import normalize_concept_name

_ITEM_NUMBER_PATTERN = re.compile(r"(\d+(?:\.\d+)*)\.?\s+(?=\S)")
_NOTE_NUMBER_PATTERN = re.compile(r"(?:(?:SAP )?Note )?0{0,4}([1-9]\d{5,6})\s?[-–—:]\s")
_SERIES_PREFIX_PATTERN = re.compile(r"[A-Z0-9]{3,8}\s?[-–—:]\s+(?=\S)")  # "S4TWL - "
_SIMPLIFICATION_SERIES_PATTERN = re.compile(r"\wTWL\b")
_QUALIFIER_PATTERN = re.compile(r"\s?\([^()]*\)$")
_LOCATION_PATTERN = re.compile(r"[^,]{3,40}, [A-Z][^,]{2,30}")  # "Laie, Hawaii"


def parse_item_number(title: str) -> str | None:
    """Return the dotted number that starts `title`, or None: 39.10 for "39.10 Pricing"."""
    match = _ITEM_NUMBER_PATTERN.match(title)
    return match[1] if match and "." in match[1] else None


def is_simplification_title(title: str) -> bool:
    """Return whether `title` is a Simplification List item title: "39.10 S4TWL - Pricing"."""
    return bool(parse_item_number(title) and _SIMPLIFICATION_SERIES_PATTERN.search(title))


def parse_note_number(title: str) -> str | None:
    """Return the SAP Note number in a `title` such as "2220005 - Pricing", or None."""
    match = _NOTE_NUMBER_PATTERN.match(title)
    return match[1] if match else None


def get_title_variants(title: str) -> list[str]:
    """Return the forms by which other texts may refer to `title`, longest first.

    No form has the parent headings or the item number. Forms without a word are omitted.
    """
    variants = [title := title.rpartition(" > ")[2].strip()]
    if parse_item_number(title):
        variants = [title := _ITEM_NUMBER_PATTERN.sub("", title, count=1)]
    if series_match := _SERIES_PREFIX_PATTERN.match(title):
        variants.append(title := title[series_match.end() :])
    variants.append(title := _QUALIFIER_PATTERN.sub("", title))
    if _LOCATION_PATTERN.fullmatch(title):
        variants.append(title.partition(",")[0])
    return [variant for variant in dict.fromkeys(variants) if normalize_concept_name(variant)]
