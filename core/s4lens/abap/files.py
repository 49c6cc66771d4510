"""Reading of source files, and detection of their dialect and object name."""

import re
from pathlib import Path

from s4lens.abap.detection import CodeContent, classify_text
from s4lens.abap.listings import parse_listing, remove_captions
from s4lens.abap.source import Dialect, SourceCode, validate_source_size
from s4lens.abap.unit import SourceUnit
from s4lens.errors import InputError
from s4lens.files.encoding import decode_bytes

_ABAP_SUFFIXES = (".abap", ".asprog", ".aclass", ".asinc", ".asfunc", ".asfugr", ".aint", ".acinc")
_CDS_SUFFIXES = (".asddls", ".ddls", ".acds")
_VIEW_XML_SUFFIX = ".view.xml"
DOWNLOAD_SUFFIX = ".txt"

_CDS_VIEW_HEADER_PATTERN = re.compile(
    r"^[ \t]*+(?:define|extend)\s++(?:(?:root|transient)\s++)?view\s++[\w/]", re.I | re.M
)
_MARKUP_HEADER_PATTERN = re.compile(r"\ufeff?\s*+(?:<\?xml\s|<!doctype\s|<html\b|\{\\rtf)", re.I)


def detect_dialect_by_name(file_name: str) -> Dialect | None:
    """Return the dialect for the suffix of `file_name`, or None if the suffix is unknown."""
    file_name = file_name.lower()
    if file_name.endswith(_ABAP_SUFFIXES):
        return Dialect.ABAP
    if file_name.endswith(_CDS_SUFFIXES):
        return Dialect.CDS
    return Dialect.VIEW_XML if file_name.endswith(_VIEW_XML_SUFFIX) else None


def create_unit(text: str, file_name: str) -> SourceUnit:
    """Create a unit from `text`. Detect the dialect from `file_name`, else from the content.

    A listing's line numbers and page headers are blanked, as are captions in a `.txt` ABAP file.
    Raise `InputError` if `text` or one of its lines is too long, or if `text` is markup and
    `file_name` has an ABAP or CDS suffix.
    """
    validate_source_size(len(text))
    dialect = detect_dialect_by_name(file_name)
    if dialect is Dialect.VIEW_XML:
        return SourceUnit(SourceCode(text, dialect))
    if dialect and is_markup(text):
        raise InputError("The file contains HTML, XML or RTF instead of source code.")
    listing = parse_listing(text)
    if dialect is None:
        is_cds = _CDS_VIEW_HEADER_PATTERN.search(listing.text if listing else text)
        dialect = Dialect.CDS if is_cds else Dialect.ABAP
        if not is_cds and file_name.lower().endswith(DOWNLOAD_SUFFIX):
            listing = remove_captions(text, listing)
    return SourceUnit(SourceCode(text, dialect, listing))


def is_markup(text: str) -> bool:
    """Return whether `text` starts like an HTML, XML or RTF document."""
    return bool(_MARKUP_HEADER_PATTERN.match(text))


def classify_source(text: str) -> CodeContent:
    """Return whether `text`, which may have line numbers, is fully, partly or not source code."""
    listing = parse_listing(text)
    return classify_text(listing.text if listing else text)


def is_source_code(text: str) -> bool:
    """Return whether `text` is ABAP or CDS source code, as opposed to prose."""
    return classify_source(text) is CodeContent.FULL


def parse_object_name(file_name: str) -> str:
    """Return the name of the repository object stored in `file_name`.

    `#ns#name.prog.abap` and `(ns)name.asinc` map to /NS/NAME; `a.fugr.b.abap` maps to B.
    """
    parts = file_name.upper().split(".")
    name = parts[2] if len(parts) > 3 and parts[1] == "FUGR" else parts[0]
    return re.sub("[#()\u2215]", "/", name)


def read_source_text(path: Path) -> str:
    """Return the decoded text of the file at `path`.

    Raise `InputError` if the file is binary or too large, and `OSError` if it is unreadable.
    """
    validate_source_size(path.stat().st_size)
    text = decode_bytes(path.read_bytes()).text
    if text.count("\0", 0, 1000) > 2:
        raise InputError("The file is not a text file: it contains NUL characters.")
    return text
