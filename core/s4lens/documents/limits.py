"""Size limits for documents, listed in docs/documents.md."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

from s4lens.errors import InputError

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 200 * MEGABYTE
MAX_UNCOMPRESSED_BYTES = 500 * MEGABYTE
# The next two limits are lower because a parse tree needs many times the size of its source.
MAX_MARKUP_BYTES = 20 * MEGABYTE  # Markdown and HTML
MAX_OFFICE_XML_BYTES = 100 * MEGABYTE  # the XML in DOCX and PPTX
MAX_TEXT_CHARACTERS = 100_000_000
MAX_LINE_CHARACTERS = 1_000_000
MAX_HTML_NESTING_DEPTH = 200
MAX_MARKDOWN_NESTING_DEPTH = 40
MAX_PAGES = 20_000
MAX_CELLS = 12_000_000
MAX_OFFICE_PARAGRAPHS = 200_000  # in DOCX and PPTX, where a table cell is also a paragraph
MAX_PDF_STREAM_BYTES = 100 * MEGABYTE  # the uncompressed drawing commands of one page or form

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ZIP_OPEN_ERRORS = (zipfile.BadZipFile, NotImplementedError, ValueError)
_PARAGRAPH_TAG_PATTERN = re.compile(rb"<[wa]:p[ />]")
_PDF_STREAM_START_PATTERN = re.compile(rb">>\s{0,9}stream\r?\n")
# Images, attachments, fonts and 3D models have one of these keys. A page's content has none.
_PDF_DATA_STREAM_PATTERN = re.compile(rb"/Length1|/EmbeddedFile|/Subtype\s*+/(?!Form\b)")
_MAX_PDF_DICTIONARY_BYTES = 4096
_DEFLATE_BLOCK_BYTES = 4096  # expands to at most about 4 MB


def check_file_size(size_bytes: int, max_bytes: int = MAX_FILE_BYTES) -> None:
    """Raise `InputError` if `size_bytes` exceeds `max_bytes`."""
    if size_bytes > max_bytes:
        raise InputError(f"The file size exceeds the limit of {max_bytes // MEGABYTE} MB.")


def check_cell_count(cell_count: int) -> None:
    """Raise `InputError` if `cell_count` exceeds `MAX_CELLS`."""
    if cell_count > MAX_CELLS:
        raise InputError(f"A table exceeds the limit of {MAX_CELLS:,} cells.")


def check_nesting_depth(depth: int, max_depth: int) -> None:
    """Raise `InputError` if `depth` is `max_depth` or more."""
    if depth >= max_depth:
        raise InputError(f"The markup is nested deeper than the limit of {max_depth} levels.")


def check_text_length(character_count: int) -> None:
    """Raise `InputError` if `character_count` exceeds `MAX_TEXT_CHARACTERS`.

    A small file can exceed it, because a merged or shared cell counts once per occurrence.
    """
    if character_count > MAX_TEXT_CHARACTERS:
        raise InputError(f"The text exceeds the limit of {MAX_TEXT_CHARACTERS:,} characters.")


def check_plain_text(text: str) -> None:
    """Raise `InputError` if `text` is binary data or has a line over `MAX_LINE_CHARACTERS`."""
    if text.count("\0", 0, 4096) > 8:
        raise InputError("The file contains binary data, not text.")
    start = 0
    while len(text) - start > MAX_LINE_CHARACTERS:
        search_range = (start, start + MAX_LINE_CHARACTERS + 1)
        if (end := max(text.rfind("\n", *search_range), text.rfind("\r", *search_range))) < 0:
            line_number = text.count("\n", 0, start) + 1
            raise InputError(
                f"Line {line_number} exceeds the limit of {MAX_LINE_CHARACTERS:,} characters."
            )
        start = end + 1


def open_office_file(data: bytes, max_xml_bytes: int = MAX_UNCOMPRESSED_BYTES) -> zipfile.ZipFile:
    """Open the DOCX, PPTX or XLSX file `data` as a ZIP archive.

    Raise `InputError` if `data` is not a ZIP archive, as with an encrypted or Office 2003 file, if
    its uncompressed size exceeds `max_xml_bytes` for the XML members or `MAX_UNCOMPRESSED_BYTES` in
    total, or if it has more than `MAX_OFFICE_PARAGRAPHS` paragraphs.
    """
    if data.startswith(_OLE_SIGNATURE):
        raise InputError(
            "The file is encrypted, or in the format of Office 2003. "
            "Save a copy in the current format with no password."
        )
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _ZIP_OPEN_ERRORS:
        raise InputError("The file is damaged, or its format does not match its suffix.") from None
    for member_group, max_bytes in (
        (_list_xml_members(archive), max_xml_bytes),
        (archive.infolist(), MAX_UNCOMPRESSED_BYTES),
    ):
        if sum(member.file_size for member in member_group) > max_bytes:
            raise InputError(
                f"The uncompressed size exceeds the limit of {max_bytes // MEGABYTE} MB."
            )
    _check_paragraph_count(archive)
    return archive


def measure_office_xml(data: bytes) -> int:
    """Return the uncompressed size of the XML in the Office file `data`, or 0 if it is corrupt."""
    with suppress(*_ZIP_OPEN_ERRORS), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return sum(member.file_size for member in _list_xml_members(archive))
    return 0


def check_pdf_streams(data: bytes) -> None:
    """Raise `InputError` if a content stream of the PDF `data` exceeds `MAX_PDF_STREAM_BYTES`.

    Only unencrypted Flate streams are measured. The limits on parsing cover the others.
    """
    for match in _PDF_STREAM_START_PATTERN.finditer(data):
        prefix = data[max(match.start() - _MAX_PDF_DICTIONARY_BYTES, 0) : match.start()]
        _, object_keyword, dictionary = prefix.rpartition(b" obj")
        if not object_keyword or _PDF_DATA_STREAM_PATTERN.search(dictionary):
            continue
        size_bytes = 0
        for block in _iter_inflated_blocks(data, match.end()):
            if (size_bytes := size_bytes + len(block)) > MAX_PDF_STREAM_BYTES:
                raise InputError(
                    "The uncompressed content of a page exceeds the limit of "
                    f"{MAX_PDF_STREAM_BYTES // MEGABYTE} MB."
                )


def _iter_inflated_blocks(data: bytes, start: int) -> Iterator[bytes]:
    """Yield the decompressed zlib stream at `start` in `data`, up to its end or first error."""
    decompressor = zlib.decompressobj()
    with suppress(zlib.error):
        while start < len(data) and not decompressor.eof:
            yield decompressor.decompress(data[start : (start := start + _DEFLATE_BLOCK_BYTES)])


def _list_xml_members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [member for member in archive.infolist() if member.filename.endswith((".xml", ".rels"))]


def _check_paragraph_count(archive: zipfile.ZipFile) -> None:
    paragraph_count = 0
    for member in _list_xml_members(archive):
        if not member.filename.startswith(("word/", "ppt/")):
            continue
        # The parser reports a corrupt or encrypted member.
        with (
            suppress(*_ZIP_OPEN_ERRORS, zlib.error, EOFError, RuntimeError),
            archive.open(member) as stream,
        ):
            while block := stream.read(MEGABYTE):
                paragraph_count += len(_PARAGRAPH_TAG_PATTERN.findall(block))
                if paragraph_count > MAX_OFFICE_PARAGRAPHS:
                    raise InputError(
                        f"The document exceeds the limit of {MAX_OFFICE_PARAGRAPHS:,} "
                        "paragraphs and table cells."
                    )
