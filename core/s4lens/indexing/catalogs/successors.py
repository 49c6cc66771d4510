"""Parsing of the free-text successor cells of an object list."""

import re
from contextlib import closing
from functools import lru_cache

from s4lens.domain.graph import EntityType
from s4lens.domain.verdicts import Attribute
from s4lens.extraction.column_labels import normalize_cell
from s4lens.extraction.status_cells import WORKFLOW_TERMS
from s4lens.store.database import Database
from s4lens.store.facts import find_names_by_attribute
from s4lens.text.abap_names import find_names, is_abap_name

_CLAUSE_SEPARATOR_PATTERN = re.compile(r"[,;|()]|\.(?: |$)| [-–] | (?=(?:but|sondern) )", re.I)
_WORD_SEPARATOR_PATTERN = re.compile(r"[\s\"'`„“”:&→]+|(?<!\w)[-=]>|[-=]>\w*")
_UNCERTAINTY_PATTERN = re.compile(
    r"\?|\b(?:maybe|perhaps|possibly|probably|tb[dca]|unclear|evtl|eventuell|vielleicht|ggf|unklar)\b",
    re.I,
)
_NEGATION_PATTERN = re.compile(r"\b(?:not|no|never|don.?t|neither|nicht|kein\w*|weder)\b", re.I)
_IMPERATIVE_PATTERN = re.compile(r"\s*(?:use|call|but|sondern|stattdessen)\b", re.I)
# A fast path for uppercase names that cannot be a word, date or ticket number.
_PLAIN_NAME_PATTERN = re.compile(
    r"(?:[YZ][A-Z\d]*|CL|IF|BAPI)_[A-Z\d_]+|(?!WAVE|PHASE|WELLE|SPRINT)[A-Z]{4,}\d[A-Z\d_]*"
)
# Words that can precede or join names.
_CONNECTOR_PATTERN = re.compile(
    r"|use|call|read|replaced?|by|with|via|instead|but|or|and|the|a|new|now|e g|sap|abap|cds|fiori|"
    r"please|bitte|data|is|are|stored|moved|merged|in|into|to|"
    r"app|api|bapi|fm|function|module|class|interface|table|view|field|report|program|include|"
    r"transaction|tcode|t code|s ?4 ?(?:hana)?|ersetzt|durch|ueber|mit|sondern|stattdessen|oder|"
    r"und|bzw|z b|neue?[rs]?|jetzt|nutze|verwende|tabelle|feld|klasse|programm|transaktion|fuba|"
    r"funktionsbaustein|(?:table|view|report|transaction|tabelle|transaktion)[sn]|tabellen"
)
# Words, dates and ticket numbers that have the shape of a name.
_NON_NAME_PATTERN = re.compile(
    rf"{WORKFLOW_TERMS}|null|nil|later|soon|same|keep|stays|check|ask|see|team|basis|custom|"
    r"standard|manual|manually|obsolete|removed?|deleted?|retired?|dropped|gone|nothing|missing|"
    r"empty|blank|various|several|multiple|other|clarify|discuss|redesign|rewrite|rebuild|note|"
    r"concept|business|partner|process|solution|ticket|cloud|hana|to|be|in|of|for|is|on|not|"
    r"keine?[rs]?|ohne|nichts|leer|spaeter|siehe|fragen|entfaellt|obsolet|bleibt|diverse|manuell|"
    r"hinweis|zu|zur|zum|yet|year|xx+|[qh]\d(?: ?\d+)?|(?:fy|kw|cw)\d+|[a-z]{2,} \d+|"
    r"(?:wave|phase|sprint|welle)\d+|ecc\d*|r 3|[a-z]{2,3}\d{6,}|zukunft"
)
_ALPHABETIC_NAME_LENGTHS = range(4, 9)  # shorter words are abbreviations, such as PMO


@lru_cache(maxsize=4096)
def parse_successor_cell(cell: str) -> tuple[str, ...]:
    """Return the distinct objects that `cell` names as successors, in upper case.

    A clause counts only if it starts with a name, optionally after words such as "use table". After
    a negated clause, or a list item without a name, clauses are ignored until one starts with a
    word such as "use" or "but". Return () if `cell` has an uncertainty marker, such as "?" or
    "maybe".
    """
    if _PLAIN_NAME_PATTERN.fullmatch(cell):
        return (cell,)
    if _UNCERTAINTY_PATTERN.search(cell):
        return ()
    names: list[str] = []
    is_list_interrupted = False
    for clause in filter(str.strip, _CLAUSE_SEPARATOR_PATTERN.split(cell)):
        if _NEGATION_PATTERN.search(clause):
            is_list_interrupted = True
        elif not is_list_interrupted or _IMPERATIVE_PATTERN.match(clause):
            clause_names = _parse_clause(clause)
            # "ask PMO, BASIS" continues the list of "ask"; "Business Partner (BP)" does not.
            is_list_interrupted = not clause_names and clause.strip() + "," in cell
            names += clause_names
    return tuple(dict.fromkeys(names))


def _parse_clause(clause: str) -> list[str]:
    """Return the names in `clause` before the first word that is neither a name nor a connector."""
    words = [
        word
        for word in _WORD_SEPARATOR_PATTERN.split(clause)
        if _PLAIN_NAME_PATTERN.fullmatch(word) or not _is_connector(word)
    ]
    # In "TO BE DEFINED" or "we check this", capitalization does not distinguish names from words.
    is_uppercase_prose = clause.isupper() and any(map(_is_non_name, words))
    names: list[str] = []
    for word in words:
        if not (word_names := _parse_word(word, len(words) == 1, is_uppercase_prose)):
            break
        names += word_names
    return names


@lru_cache(maxsize=1024)
def _is_connector(word: str) -> bool:
    return _CONNECTOR_PATTERN.fullmatch(normalize_cell(word)) is not None


def _parse_word(word: str, is_only_word: bool, is_uppercase_prose: bool) -> list[str]:
    if _PLAIN_NAME_PATTERN.fullmatch(word):
        return [word]
    if not word.isascii() or _is_non_name(word):
        return []
    if word.isalpha():
        is_name = not is_uppercase_prose and _is_alphabetic_name(word, is_only_word)
        return [word.upper()] if is_name else []
    mentions = find_names(word.upper())
    is_compound_word = word.replace("-", "").isalpha() and not word.isupper()
    if not mentions or mentions[0].start:
        return []
    if is_compound_word and not _is_alphabetic_name(word.partition("-")[0], is_only_word):
        return []
    return [
        mention.entity.name
        for mention in mentions
        if mention.entity.type is EntityType.OBJECT and not _is_non_name(mention.entity.name)
    ]


def _is_alphabetic_name(word: str, is_only_word: bool) -> bool:
    """Return whether `word` is a name, rather than an ordinary word or an abbreviation."""
    if word.isupper() and (word[0] in "YZ" or len(word) in _ALPHABETIC_NAME_LENGTHS):
        return True
    if not (is_only_word or word.isupper()):
        return False
    return (word.islower() and is_abap_name(word)) or _is_builtin_successor(word.upper())


@lru_cache(maxsize=4096)
def _is_builtin_successor(name: str) -> bool:
    with closing(Database(None)) as database:
        return bool(find_names_by_attribute(database, Attribute.SUCCESSOR, name, limit=1))


@lru_cache(maxsize=1024)
def _is_non_name(word: str) -> bool:
    text = normalize_cell(word)
    if "_" in word:  # test each part: NOT_YET is rejected, but ZTAB_01 is accepted
        return all(map(_NON_NAME_PATTERN.fullmatch, text.split()))
    return _NON_NAME_PATTERN.fullmatch(text) is not None
