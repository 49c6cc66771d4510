import json

import pytest

from s4lens.documents.reader import read_documents
from s4lens.errors import InputError
from tests.core.documents.helpers import format_blocks, read_document


def test_only_wrapped_lines_are_joined():
    text = (
        "Prices\n======\n\nThe function module that finds a price has been replaced by\n"
        "ZCL_PRICING, a class.\n\nZA is gone\nZB is kept\n- one\n  and more\nZC\tremoved\n"
    )

    assert format_blocks(read_document("a.txt", text)) == [
        "h Prices",
        "p The function module that finds a price has been replaced by ZCL_PRICING, a class.",
        *("p ZA is gone", "p ZB is kept", "l one and more", "r ZC | removed"),
    ]


def test_valid_records_become_documents_and_invalid_records_are_reported():
    first_record = {
        "id": 7,
        "title": "Prices",
        "text": "One\u2028line.",
        "url": "https://wiki.example/7",
    }
    lines = [json.dumps(first_record, ensure_ascii=False), "", "{oops", "[]", '{"id": "x"}']
    lines += ['{"id": "7", "text": "Again"}', '{"id": "b", "text": "Half \\ud83d a pair"}']
    error_messages = []

    documents = read_documents(
        "a.jsonl", "\n".join(lines).encode(), on_bad_record=error_messages.append
    )

    assert [(document.source, document.title, document.url) for document in documents] == [
        ("7", "Prices", "https://wiki.example/7"),
        ("b", "b", None),
    ]
    assert format_blocks(documents[1]) == ["p Half a pair"]
    assert error_messages == [
        "Line 3 is not valid JSON.",
        "Line 4 is not a JSON object.",
        'Line 5 has no "text".',
        "Line 6 repeats the id of line 1.",
    ]


def test_invalid_record_raises_input_error_by_default():
    with pytest.raises(InputError, match="Line 1"):
        read_document("a.jsonl", "{oops")
