"""Mapping from the free-text status cells of catalogs and of tables in documents to `Status`.

Terms are matched against the output of `normalize_cell`, which transliterates umlauts.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from s4lens.domain.verdicts import Status
from s4lens.extraction.column_labels import normalize_cell

_REPLACED_TERMS = "replaced?|superseded|ersetzt|ersetzen|abgeloest|abloesen"
_REMOVED_TERMS = (
    f"{_REPLACED_TERMS}|removed?|deleted?|obsolete|retired?|gone|eliminated|unavailable|"
    "unsupported|discontinued|dropped|decommission(?:ed)?|switched off|entfernt|entfaellt|"
    "entfallen|obsolet|geloescht|abgeschaltet|stillgelegt|weggefallen|faellt weg|abgeschafft"
)
_DEPRECATED_TERMS = (
    "deprecated|compatibility scope|phased? out|(?:available|supported) until|sunset|veraltet|"
    "abgekuendigt|auslaufend|laeuft aus|kompatibilitaetsumfang|(?:verfuegbar|unterstuetzt) bis"
)
_CHANGED_TERMS = (
    "changed|^change$|modified|simplified|extended|affected|geaendert|veraendert|vereinfacht|erweitert|"
    "betroffen"
)
_AVAILABLE_TERMS = "available|supported|exists?|verfuegbar|unterstuetzt|vorhanden|existiert"
_NEGATION_TERMS = (
    r"(?:not|no longer|no|never|(?:do|wo|is)n t|cannot|nicht(?: mehr| laenger)?)(?: to)?(?: be)?"
)
_PATTERN_BY_STATUS = {
    status: re.compile(rf"\b(?:{pattern})\b")
    for status, pattern in {
        Status.UNAFFECTED: rf"{_NEGATION_TERMS} "
        rf"(?:{_REMOVED_TERMS}|{_DEPRECATED_TERMS}|{_CHANGED_TERMS}|redirected|umgeleitet)|"
        r"(?:entfaellt|faellt) nicht|no changes?$|keine aenderung(?:en)?$",
        Status.DEPRECATED: rf"{_DEPRECATED_TERMS}|"
        rf"{_NEGATION_TERMS} (?:recommended|strategic|use|empfohlen|strategisch|verwenden|nutzen)|"
        rf"(?:should|must|shall) not be used|zu (?:loeschen|entfernen|ersetzen)|"
        rf"(?:(?:to|will|shall|planned to) be|being|wird|soll) (?:{_REMOVED_TERMS})|abzuloesen",
        Status.REDIRECTED: "redirect(?:ed)?|compatibility view|umgeleitet|kompatibilitaetsview",
        Status.REMOVED: rf"{_REMOVED_TERMS}|{_NEGATION_TERMS} (?:{_AVAILABLE_TERMS})|"
        r"(?:cannot|can no longer) be used|(?:existiert|gibt es) nicht",
        Status.CHANGED: _CHANGED_TERMS,
    }.items()
}
_KEEP_TERMS = "unaffected|keep|kept|stays|remains|bleibt|behalten|beibehalten"
_KEEP_PATTERN = re.compile(rf"\b(?:{_KEEP_TERMS})\b")
_UNAFFECTED_PREFIX_PATTERN = re.compile(
    rf"(?:(?:still|weiterhin|weiter|noch) )?(?:{_AVAILABLE_TERMS}|{_KEEP_TERMS}|unchanged|"
    r"unveraendert)\b(?! (?:nicht|not|open|offen)\b)"
)
# Usage and workflow terms describe the team's code and tasks, not what happened to the object.
WORKFLOW_TERMS = (
    r"used|unused|in use|usage|needed|required|(?:in)?active|ok|okay|nok|open|new|done|closed|"
    r"to ?do|progress|review(?:ed)?|test(?:ed|ing)?|pending|blocked|on hold|wip|unclear|unknown|"
    r"completed?|finished|started|ongoing|planned|postponed|deferred|waiting|assigned|backlog|"
    r"migrated|adapted|adjusted|fixed|resolved|remediated|converted|checked|analy[sz]ed|analysis|"
    r"approved|accepted|rejected|cancell?ed|transported|relevant|scope|needs|decided|defined|"
    r"tb[dca]|n a|na|none|yes|no|x|true|false|red|yellow|amber|green|"
    r"live|production|fix|impact|request(?:ed)?|handlungsbedarf|"
    r"(?:un)?(?:ge|be)nutzt|verwendet|verwendung|benutzung|nutzung|benoetigt|im einsatz|"
    r"(?:in)?aktiv|produktiv|i o|in ordnung|offen|neu|erledigt|fertig|(?:ab)?geschlossen|arbeit|"
    r"bearbeitung|klaerung|pruefung|(?:zu )?(?:pruefen|klaeren)|geprueft|getestet|geplant|"
    r"begonnen|wartet|zurueckgestellt|ausstehend|blockiert|unklar|unbekannt|umgestellt|angepasst|"
    r"migriert|behoben|umgesetzt|abgenommen|freigegeben|transportiert|k a|ja|nein|rot|gelb|gruen"
)
_WORKFLOW_PATTERN = re.compile(rf"\b(?:{WORKFLOW_TERMS}|\d+)\b")
# Terms that mark a clause as task progress instead of a status, as in "not yet replaced".
_PROGRESS_PATTERN = re.compile(
    r"\b(?:yet|noch nicht|bisher|so far|partly|partially|teilweise|if|whether|ob|maybe|evtl|"
    r"in progress|pending|ausstehend|in arbeit|(?:from|in) (?:the |our |all )?(?:custom )?code|"
    r"candidate|kandidat|(?:can|could|must|to) be (?:changed|modified)|(?:can|could) be|kann|muss|"
    r"from scope|\d+ (?:of|von) \d+|(?:not|\w+n t|never) been|"
    r"(?:calls?|usages?|aufrufe?) \w+(?:ed|t)$|"
    rf"(?:not|nicht) (?:{_REPLACED_TERMS}|removed|deleted|changed|entfernt|geloescht|geaendert)$)\b"
)
_NEGATION_PATTERN = re.compile(r"\b(?:not|\w+n t|never|nicht|nie|keine?)\b")
_AMBIGUOUS_PATTERN = re.compile(rf"\b(?:{_REPLACED_TERMS}|abzuloesen)\b")
_CLAUSE_SEPARATOR_PATTERN = re.compile(r"[,;:()]| [-–/] | (?:but|and|aber|und) ", re.I)


class StatusCell(NamedTuple):
    """A parsed status cell. `status` is None if the cell states no status of the object."""

    status: Status | None = None
    is_ambiguous: bool = False  # a tracker uses the same term for a task, such as "replaced"
    is_keep_decision: bool = False  # it decides about the object even in a tracker


@lru_cache(maxsize=4096)
def parse_status_cell(cell: str) -> StatusCell:
    """Return the first status that `cell` states.

    Return an empty result for a question, a cell without words, or a cell that states only usage,
    task progress or a number. Raise ValueError for any other cell without a recognized status.
    """
    if "?" in cell:
        return StatusCell()
    clauses = list(filter(None, map(normalize_cell, _CLAUSE_SEPARATOR_PATTERN.split(cell))))
    has_workflow_term = not clauses  # a symbol, such as a check mark
    for clause in clauses:
        if _PROGRESS_PATTERN.search(clause):
            has_workflow_term = True
        elif status := _find_status(clause, is_full_match=has_workflow_term):
            is_ambiguous = status in (Status.UNAFFECTED, Status.CHANGED)
            return StatusCell(
                status,
                is_ambiguous=is_ambiguous or bool(_AMBIGUOUS_PATTERN.search(clause)),
                is_keep_decision=status is Status.UNAFFECTED and bool(_KEEP_PATTERN.search(clause)),
            )
        elif _WORKFLOW_PATTERN.search(clause):
            has_workflow_term = True
    if has_workflow_term:
        return StatusCell()
    raise ValueError(f'unknown status "{cell[:40]}". Use {", ".join(_PATTERN_BY_STATUS)}.')


def _find_status(clause: str, *, is_full_match: bool) -> Status | None:
    """Return the status that matches earliest in `clause`, or None if it is absent or negated.

    If `is_full_match` is true, the pattern must match all of `clause`.
    """
    status_matches = [
        (match.start(), status)
        for status, pattern in _PATTERN_BY_STATUS.items()
        if (match := (pattern.fullmatch if is_full_match else pattern.search)(clause))
    ]
    if not is_full_match and _UNAFFECTED_PREFIX_PATTERN.match(clause):
        status_matches.append((0, Status.UNAFFECTED))
    if not status_matches:
        return None
    start, status = min(status_matches, key=lambda status_match: status_match[0])
    # A negation that no pattern consumed could reverse the meaning, as in "not really obsolete".
    return None if _NEGATION_PATTERN.search(clause, 0, start) else status
