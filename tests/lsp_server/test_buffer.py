import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from s4lens.domain.findings import Edit
from s4lens_lsp import buffer as buffer_module
from s4lens_lsp.buffer import TextBuffer

TEXTS = st.lists(st.sampled_from([*"a é中😋\f\x85\u2028\ufeff\n", "\r\n", "\r"])).map("".join)
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def compute_client_position(prefix, encoding):
    *previous_lines, last_line = re.split(r"\r\n|\r|\n", prefix)
    codec, bytes_per_unit = CODECS[encoding]
    return types.Position(len(previous_lines), len(last_line.encode(codec)) // bytes_per_unit)


@given(TEXTS, TEXTS, TEXTS, TEXTS, st.sampled_from(list(CODECS)))
def test_change_is_applied_at_client_range(prefix, old_text, suffix, new_text, encoding):
    prefix, old_text = f"{prefix}.", f"{old_text}."  # no position lies between CR and LF
    start, end = (
        compute_client_position(prefix, encoding),
        compute_client_position(prefix + old_text, encoding),
    )
    buffer = TextBuffer("untitled:1", prefix + old_text + suffix, 1, encoding=encoding)

    updated_buffer = buffer.apply_changes(
        [types.TextDocumentContentChangePartial(types.Range(start, end), new_text)], 2
    )

    assert (updated_buffer.text, updated_buffer.version) == (prefix + new_text + suffix, 2)
    assert buffer.to_position(*buffer.to_line_column(start)) == start


def test_out_of_range_position_is_clamped():
    buffer = TextBuffer("untitled:1", "one\r\nzwö")
    assert buffer.to_line_column(types.Position(0, 99)) == (1, 4)
    assert buffer.to_line_column(types.Position(1, 99)) == (2, 4)
    assert buffer.to_line_column(types.Position(7, 0)) == (2, 4)
    assert buffer.to_position(3, 1) == types.Position(1, 3)


def test_inserted_text_uses_line_ending_of_buffer():
    buffer = TextBuffer("untitled:1", "one\r\ntwo")
    assert buffer.to_text_edit(Edit(2, 4, 2, 4, "\nthree")).new_text == "\r\nthree"


@pytest.mark.parametrize(
    ("uri", "language", "name"),
    [
        ("adt://dev/System%20Library/%E2%88%95NS%E2%88%95ZX.prog.abap", "abap", "∕NS∕ZX.prog.abap"),
        ("abap:/repotree-v1/dev/(ns)zcl_x.clas.abap", "abap", "(ns)zcl_x.clas.abap"),
        ("semanticfs:/etc/%2Fetc%2Fzx.asprog", "", "zx.asprog"),
        ("adt://dev/..%5C..%5CC:zx.abap", "abap", "zx.abap"),
        ("adt://[dev/zx.prog.abap?version=active", "abap", "zx.prog.abap"),
        ("untitled:Untitled-1", "abap_cds", "Untitled-1.asddls"),
    ],
)
def test_non_file_uri_has_no_local_path(uri, language, name):
    buffer = TextBuffer(uri, "", language=language)
    assert (buffer.local_path, buffer.review_path) == (None, name)


def test_file_uri_is_decoded(tmp_path):
    file = tmp_path / "#ns#zcl_x.clas.abap"
    assert TextBuffer(file.as_uri(), "").local_path == file


POSITIONS = st.tuples(st.integers(0, 4), st.integers(0, 3))


@given(TEXTS, st.lists(st.tuples(POSITIONS, POSITIONS, TEXTS)))
def test_changes_in_one_notification_equal_separate_notifications(text, edits):
    changes = [
        types.TextDocumentContentChangePartial(
            types.Range(*(types.Position(*position) for position in sorted(positions))), new_text
        )
        for *positions, new_text in edits
    ]
    expected_buffer = buffer = TextBuffer("untitled:1", text)
    for change in changes:
        expected_buffer = expected_buffer.apply_changes([change], 1)
    assert buffer.apply_changes(changes, 1).text == expected_buffer.text


def test_each_change_splits_only_adjacent_lines(monkeypatch):
    def record_split(text, original_split=buffer_module._split_lines):
        split_lengths.append(len(text))
        return original_split(text)

    split_lengths, text = [], "WRITE x.\n" * 1000
    monkeypatch.setattr(buffer_module, "_split_lines", record_split)
    positions = [types.Position(line, 0) for line in range(1000)]
    changes = [types.TextDocumentContentChangePartial(types.Range(p, p), " ") for p in positions]

    assert TextBuffer("untitled:1", text).apply_changes(changes, 1).text == " WRITE x.\n" * 1000
    assert sum(split_lengths) < 4 * len(text)
