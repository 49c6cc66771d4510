"""Detection of the columns of an ABAP Test Cockpit (ATC) export, in English and German."""

import re
from collections.abc import Sequence
from unicodedata import normalize

_REFERENCED_OBJECT_REGEX = (
    r"ref(erenced|erenz|erenziertes|erenzierter|erenzierten|erenzierte)?obj(e[ck]ts?)?"
)
# Matched in lowercase without whitespace or punctuation.
_HEADER_PATTERNS = {
    "name": re.compile(
        rf"{_REFERENCED_OBJECT_REGEX}(name)?|name(des|of)?{_REFERENCED_OBJECT_REGEX}"
    ),
    "type": re.compile(
        rf"{_REFERENCED_OBJECT_REGEX}t?ype?|type?(des|of)?{_REFERENCED_OBJECT_REGEX}"
    ),
    "note": re.compile(r"(nummerdes)?(sap)?(note|hinweis(es)?)(number|no|nummer|nr)?"),
    "title": re.compile(r"checktitle|pr(ü|ue)f(ungs)?titel|titelderpr(ü|ue)fung"),
    "message": re.compile(r"checkmessage|pr(ü|ue)f(ungs)?meldung|meldungderpr(ü|ue)fung"),
}


def find_atc_columns(header: Sequence[str]) -> dict[str, int]:
    """Return the index in `header` of each column: name, type, note, title and message.

    `name` and `type` describe the referenced object. Missing columns are omitted.
    """
    labels = [re.sub(r"[\W_]", "", normalize("NFKC", cell).lower()) for cell in header]
    # Give "Note" the lowest priority: next to "SAP Note Number", it contains remarks.
    indexes = sorted(range(len(labels)), key=lambda index: labels[index] in ("note", "hinweis"))
    return {
        role: index
        for index in reversed(indexes)
        for role, pattern in _HEADER_PATTERNS.items()
        if pattern.fullmatch(labels[index])
    }
