"""Classification of files without a source suffix: source, unread code or definitions, or other."""

import os
import re
from enum import Enum
from pathlib import Path

from s4lens.abap.detection import CodeContent
from s4lens.abap.files import DOWNLOAD_SUFFIX, classify_source, detect_dialect_by_name, is_markup
from s4lens.files.encoding import decode_bytes

_MAX_SAMPLE_BYTES = 256_000
_MAX_METADATA_BYTES = 20_000_000


class UnreadType(Enum):
    """A type of file that holds code or definitions and is not read. The value is the reason."""

    UNKNOWN_SUFFIX = "ABAP source with an unknown suffix is read only if passed as a path."
    MIXED_TEXT = "Text that mixes prose and ABAP statements is read only if passed as a path."
    ARCHIVE = "Archives are not read. Extract the files to check them."
    TRANSPORT = "Transport files are not read."
    HTML = "HTML and RTF downloads are not read. Download the source as text."
    SAPLINK = "SAPlink files are not read."
    FORM = "Smart Forms, SAPscript forms and Adobe forms and interfaces are not read."
    ENHANCEMENT = "Enhancement code inside XML is not read."
    QUERY = "Infosets and queries are not read."
    DICTIONARY = "Dictionary definitions, such as tables and data elements, are not read."
    SCREEN = "Screens and their flow logic are not read."
    WEB_DYNPRO = "Web Dynpro components are not read."
    TRANSFORMATION = "Transformations are not read."
    CDS = "CDS access controls, metadata extensions, behaviors and services are not read."
    XML = "ABAP code inside XML is not read."


def _index_types_by_key(keys_by_type: dict[UnreadType, str]) -> dict[str, UnreadType]:
    return {key: unread_type for unread_type, keys in keys_by_type.items() for key in keys.split()}


# abapGit names a file NAME.TYPE.xml or NAME.TYPE.PART.xml. The types are listed at
# https://docs.abapgit.org/user-guide/reference/supported.html.
_ABAPGIT_NAME_PATTERN = re.compile(r"[^.]++\.(?P<type>[a-z0-9]{4})(?P<part>\..+)?\.(?:xml|json)")
_TYPES_BY_OBJECT_TYPE = _index_types_by_key(
    {
        UnreadType.FORM: "ssfo sfpi sfpf form",
        UnreadType.QUERY: "aqsg aqqu",
        UnreadType.DICTIONARY: "tabl dtel doma ttyp shlp enqu sqsc xinx",
        UnreadType.WEB_DYNPRO: "wdyn",
        UnreadType.SAPLINK: "nugg slnk",
    }
)
# These types hold code only if the XML contains the element.
_SCREEN_MARKER = (b"<FLOW_LOGIC>", UnreadType.SCREEN)
_MARKERS_BY_OBJECT_TYPE = {
    "enho": (b"<SOURCE>", UnreadType.ENHANCEMENT),
    "prog": _SCREEN_MARKER,
    "fugr": _SCREEN_MARKER,
}
_TYPES_BY_SUFFIX = _index_types_by_key(
    {
        UnreadType.ARCHIVE: ".7z .rar .tar .tgz .gz .bz2 .xz .sar .car",
        UnreadType.SAPLINK: ".nugg .slnk",
        UnreadType.CDS: ".asdcls .asddlxs .asbdef .srvdsrv",
    }
)
# Documents, data and other languages may quote ABAP, but are no ABAP source.
_IGNORED_SUFFIX_PATTERN = re.compile(
    r"\.(?:md|markdown|rst|adoc|pdf|docx?|xls[xmb]?|pptx?|od[tsp]|csv|tsv|jsonl?|sarif|ya?ml|toml"
    r"|ini|properties|lock|log|diff|patch|png|jpe?g|gif|svg|bmp|ico|py|[cm]?js|tsx?|java|jar|cs|go"
    r"|sh|ps1|css|sql|db|baseinfo)"
)
_DOCUMENT_NAME_PATTERN = re.compile(r"(?:readme|licen[cs]e|changelog|contributing)\b")
_TRANSPORT_NAME_PATTERN = re.compile(r"r[0-9a-z]\d{5}\.[a-z][a-z0-9]{2}")
_TYPES_BY_XML_PATTERN = {
    re.compile(r"<nugget\b|\?>\s*+<(?:PROG|CLAS|INTF|FUGR|TABL|DTEL)\s"): UnreadType.SAPLINK,
    re.compile(r"<sf:SMARTFORM\b"): UnreadType.FORM,
    re.compile(r"<DD0[124]V>"): UnreadType.DICTIONARY,
}
_LINE_BREAK_MARKUP_PATTERN = re.compile(
    r"<(?:br|/?(?:p|div|tr|li|pre|h\d|item|source))\b[^<>]*+>|\\(?:par|line)\b", re.I
)
_MARKUP_PATTERN = re.compile(
    r"<(script|style|title)\b.*?(?:</\1>|\Z)|<!\[CDATA\[|<[^<>]*+>|\\[a-z]++-?\d*+ ?", re.I | re.S
)


def classify_file(path: str) -> UnreadType | bool:
    """Classify the file at `path`, whose suffix identifies no dialect.

    Return True for source code in a `.txt` file, an `UnreadType` for other code or definitions, and
    False for any other file. Raise `OSError` if its content is required and cannot be read.
    """
    name = os.path.basename(path).lower()
    if match := _ABAPGIT_NAME_PATTERN.fullmatch(name):
        return _classify_abapgit_file(path, match["type"], match["part"]) or False
    suffix = os.path.splitext(name)[1]
    if _IGNORED_SUFFIX_PATTERN.fullmatch(suffix) or _DOCUMENT_NAME_PATTERN.match(name):
        return False
    if unread_type := _TYPES_BY_SUFFIX.get(suffix):
        return unread_type
    data = _read_prefix(path, _MAX_SAMPLE_BYTES)
    if suffix == ".zip" or data.startswith(b"PK\x03\x04"):
        return _has_source_member(path) and UnreadType.ARCHIVE
    if _TRANSPORT_NAME_PATTERN.fullmatch(name) and b"\0" in data:
        return UnreadType.TRANSPORT
    text = decode_bytes(data).text
    if text.count("\0", 0, 1000) > 2:
        return False
    if is_markup(text) or suffix in (".html", ".htm", ".xml"):
        return _classify_markup(text) or False
    content = classify_source(text)
    if content is CodeContent.FULL:
        return suffix == DOWNLOAD_SUFFIX or UnreadType.UNKNOWN_SUFFIX
    return content is CodeContent.PARTIAL and UnreadType.MIXED_TEXT


def _classify_abapgit_file(path: str, object_type: str, part: str | None) -> UnreadType | None:
    if object_type == "xslt":
        return UnreadType.TRANSFORMATION if part == ".source" else None
    if object_type in _MARKERS_BY_OBJECT_TYPE and not part:
        marker, unread_type = _MARKERS_BY_OBJECT_TYPE[object_type]
        return unread_type if marker in _read_prefix(path, _MAX_METADATA_BYTES) else None
    return _TYPES_BY_OBJECT_TYPE.get(object_type)


def _classify_markup(text: str) -> UnreadType | None:
    import html

    for pattern, unread_type in _TYPES_BY_XML_PATTERN.items():
        if pattern.search(text):
            return unread_type
    plain_text = html.unescape(_MARKUP_PATTERN.sub("", _LINE_BREAK_MARKUP_PATTERN.sub("\n", text)))
    content = classify_source(plain_text)
    if text.lstrip().startswith("<?xml") and "<html" not in text[:1000].lower():
        return None if content is CodeContent.NONE else UnreadType.XML
    return UnreadType.HTML if content is CodeContent.FULL else None


def _read_prefix(path: str, max_bytes: int) -> bytes:
    """Return the first `max_bytes` of `path`, or b"" for a pipe or device, which would block."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb", buffering=0) as file:
        return file.read(min(os.fstat(file.fileno()).st_size, max_bytes))


def _has_source_member(archive_path: str) -> bool:
    """Return whether a member of the ZIP file `archive_path` may hold code, judging by its name.

    Return True for a corrupt archive and False for an Office document.
    """
    import zipfile

    try:
        with zipfile.ZipFile(archive_path) as archive:
            member_paths = [
                Path(name.lower()) for name in archive.namelist() if not name.endswith("/")
            ]
    except zipfile.BadZipFile, ValueError, NotImplementedError:
        return True
    is_office_document = Path("[content_types].xml") in member_paths
    return not is_office_document and any(
        detect_dialect_by_name(name.name)
        or not (
            _IGNORED_SUFFIX_PATTERN.fullmatch(name.suffix)
            or _DOCUMENT_NAME_PATTERN.match(name.name)
        )
        for name in member_paths
    )
