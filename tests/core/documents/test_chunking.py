import random
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from s4lens.documents.builder import build_section
from s4lens.documents.lines import DocumentLine
from s4lens.domain.documents import MAX_CHUNK_CHARACTERS, BlockKind

HEADING, PARAGRAPH = BlockKind.HEADING, BlockKind.PARAGRAPH
HEADER, ROW = BlockKind.TABLE_HEADER, BlockKind.TABLE_ROW


def build_chunk_texts(*lines):
    section = build_section("Title", lines)
    return [section.get_chunk_text(chunk) for chunk in section.chunks]


def generate_sentences(sentence_count):
    return " ".join(
        f"Report ZREPORT_{index:03} reads the old table." for index in range(sentence_count)
    )


def test_short_heading_groups_share_one_chunk():
    lines = [
        DocumentLine(HEADING, "Symptom"),
        DocumentLine(PARAGRAPH, "It fails."),
        DocumentLine(HEADING, "Solution"),
    ]

    assert build_chunk_texts(*lines, DocumentLine(PARAGRAPH, "Mend it.")) == [
        "Symptom\nIt fails.\nSolution\nMend it."
    ]


def test_heading_groups_exceeding_chunk_size_split_at_heading():
    text = generate_sentences(30)

    chunks = build_chunk_texts(
        DocumentLine(HEADING, "A"),
        DocumentLine(PARAGRAPH, text),
        DocumentLine(HEADING, "B"),
        DocumentLine(PARAGRAPH, text),
    )

    assert chunks == [f"A\n{text}", f"B\n{text}"]


def test_long_paragraph_splits_at_sentences_with_overlap():
    chunks = build_chunk_texts(DocumentLine(PARAGRAPH, generate_sentences(150)))

    assert len(chunks) == 4
    for previous_chunk, chunk in pairwise(chunks):
        assert chunk.startswith("Report ") and previous_chunk.endswith("table.")
        assert 170 <= len(previous_chunk) - previous_chunk.index(chunk[:20]) <= 230


def test_table_chunks_repeat_header():
    rows = [DocumentLine(ROW, [f"ZTABLE_{index}", "removed"]) for index in range(300)]

    chunks = build_chunk_texts(DocumentLine(HEADER, ["Object", "Status"]), *rows)

    assert len(chunks) > 2
    assert all(chunk.startswith("Object | Status\nZTABLE_") for chunk in chunks)


def test_header_is_not_repeated_for_rows_with_different_column_count():
    rows = [DocumentLine(ROW, [f"ZTABLE_{index}", "removed", "soon"]) for index in range(300)]

    chunks = build_chunk_texts(
        DocumentLine(HEADER, ["Object", "Status"]), DocumentLine(ROW, ["A", "b"]), *rows
    )

    assert not any("Object" in chunk for chunk in chunks[1:])


def test_identifiers_in_list_without_spaces_are_not_split():
    names = [f"/ACME/TABLE_{index}-FIELD" for index in range(400)]

    chunks = build_chunk_texts(DocumentLine(PARAGRAPH, ",".join(names)))

    assert {name for chunk in chunks for name in chunk.split(",") if name} == set(names)


def test_cell_spans_and_page_starts_are_text_offsets():
    lines = [
        DocumentLine(PARAGRAPH, " Two\n words ", page=3),
        DocumentLine(PARAGRAPH, "go on", page=4, is_continuation=True),
        DocumentLine(PARAGRAPH, "\u200b "),
        DocumentLine(ROW, ["", "a | b", ""], page=4),
    ]

    section = build_section("Title", lines)

    assert section.text == "Two words go on\n | a | b | "
    assert [section.text[start:end] for start, end in section.blocks[1].cells] == ["", "a | b", ""]
    assert section.page_starts == ((0, 3), (10, 4))


WORDS = ["Z_NAME", "the", "End.", "e.g.", "a,", "|", "。", "表", "\n", "x" * 700, "y" * 2048, ""]


def _generate_text(seed, word_count):
    rng = random.Random(seed)
    return " ".join(rng.choices(WORDS, [rng.random() ** 4 for _ in WORDS], k=word_count))


TEXT_STRATEGY = st.text(max_size=20) | st.builds(
    _generate_text, st.integers(), st.sampled_from([2, 9, 60, 400])
)
LINE_STRATEGY = st.builds(
    DocumentLine,
    st.sampled_from([HEADING, PARAGRAPH, BlockKind.LIST_ITEM, BlockKind.CODE]),
    TEXT_STRATEGY,
    is_continuation=st.booleans(),
) | st.builds(
    DocumentLine,
    st.sampled_from([HEADER, ROW, ROW]),
    st.lists(TEXT_STRATEGY, min_size=2, max_size=3),
)


@settings(max_examples=200)
@given(st.lists(LINE_STRATEGY, max_size=10))
def test_chunks_are_bounded_ordered_and_cover_all_text(lines):
    section = build_section("Title", lines)

    covered_end = 0
    for chunk in section.chunks:
        assert 0 < len(section.get_chunk_text(chunk)) <= MAX_CHUNK_CHARACTERS
        assert chunk.end > covered_end
        assert not section.text[covered_end : chunk.start].strip()
        covered_end = chunk.end
    assert not section.text[covered_end:].strip()
    assert (
        "\n".join(section.text[block.start : block.end] for block in section.blocks) == section.text
    )
    for boundary in [offset for chunk in section.chunks for offset in (chunk.start, chunk.end)]:
        assert "Z_NAME" not in section.text[max(boundary - 5, 0) : boundary + 5]
