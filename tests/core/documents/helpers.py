"""Helpers that parse a document and format it for assertions."""

import io

from s4lens.documents.reader import read_documents


def read_document(file_name, content, **options):
    data = content.encode() if isinstance(content, str) else content
    (document,) = read_documents(file_name, data, **options)
    return document


def format_blocks(document):
    """Return each block of `document` as a string of its kind code and its text."""
    return [
        f"{block.kind} {section.text[block.start : block.end]}"
        for section in document.sections
        for block in section.blocks
    ]


def get_section_titles(document):
    return [section.title for section in document.sections]


def to_bytes(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()
