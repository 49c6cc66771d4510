"""The English and German column headers of catalogs and of tables in documents."""

import re
from unicodedata import normalize

# The accepted headers of each column, by descending priority. Spaces are insignificant.
_HEADER_ALIASES = {
    "name": "object name, obj name, object, objects, sap object, abap object, simplified object, "
    "old object, ecc object, legacy object, objektname, objekt, objekte, sap objekt, abap objekt, "
    "altes objekt, altobjekt, ecc objekt, entwicklungsobjekt, name des objekts, technical name, "
    "technischer name, techn name, old name, alter name, name, old, alt",
    "kind": "object type, obj type, type, kind, object kind, objekttyp, obj typ, typ, objektart, "
    "art",
    "field": "field, field name, feld, feldname",
    "status": "status, s 4hana status, s4 status, status s 4hana, status s4, status in s 4hana, "
    "status in s4, migration status, verdict, state, migrationsstatus, objektstatus, zustand, "
    "bewertung",
    "successor": "successor, successors, successor object, replacement, replacements, replaced by, "
    "replace with, use instead, new object, s 4hana object, new name, nachfolger, nachfolgeobjekt, "
    "nachfolgerobjekt, nachfolge, ersatz, ersatzobjekt, ersetzt durch, ersetzen durch, "
    "abgeloest durch, stattdessen, neues objekt, s 4hana objekt, neuer name, new, neu, alternative",
    "note": "sap note, sap note number, sap note no, note number, note no, oss note, sap notes, "
    "sap hinweis, sap hinweise, sap hinweisnummer, sap hinweis nr, oss hinweis, hinweisnummer, "
    "hinweis nr, note, notes, hinweis, hinweise",
    "release": "release, s 4hana release, since, since release, from release, valid from, "
    "ab release, seit release, seit, gueltig ab, ab",
    "progress": "progress, work status, task status, done, usage, usage status, used, in use, "
    "last used, calls, fortschritt, bearbeitungsstand, bearbeitungsstatus, erledigt, "
    "nutzung, verwendung, genutzt, verwendet, aufrufe",
}
LABELS_BY_COLUMN = {
    column: aliases.replace(" ", "").split(",") for column, aliases in _HEADER_ALIASES.items()
}
_COLUMN_BY_LABEL = {
    label: column for column, labels in LABELS_BY_COLUMN.items() for label in labels
}
_HEADER_REMARK_PATTERN = re.compile(r"\(.*\)")
_UMLAUT_TRANSLITERATIONS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})


def normalize_cell(cell: str) -> str:
    """Return the words of `cell`, joined by spaces.

    They are NFKC-normalized and lowercase, with umlauts and ß transliterated.
    """
    text = normalize("NFKC", cell).lower()
    if not text.isascii():
        text = text.translate(_UMLAUT_TRANSLITERATIONS)
    return " ".join(re.findall(r"[^\W_]+", text))


def normalize_header(cell: str) -> str:
    """Return the normalized words of the header `cell`, without text in parentheses."""
    return normalize_cell(_HEADER_REMARK_PATTERN.sub("", cell))


def find_column_key(cell: str) -> str | None:
    """Return the key in `LABELS_BY_COLUMN` with a label equal to the header `cell`, or None.

    Case, spaces, punctuation and text in parentheses are ignored.
    """
    return _COLUMN_BY_LABEL.get(normalize_header(cell).replace(" ", ""))
