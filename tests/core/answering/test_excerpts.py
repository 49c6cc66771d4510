from hypothesis import given
from hypothesis import strategies as st

from s4lens.answering.selection.excerpts import split_chunk
from s4lens.store.search import StoredChunk


def build_excerpts(lines):
    text, layout = "\n".join(line for _, line in lines), "".join(kind for kind, _ in lines)
    return split_chunk(
        StoredChunk(1, 1, "a.md", 0, 0, "A", text, layout, None, None, "extracted", True), ()
    )


def test_list_entry_has_list_introduction_as_antecedent():
    introduction = "The following reports are gone:"
    *_, entry, next_sentence = build_excerpts(
        [("p", introduction), ("p", "ZA"), ("p", "ZB"), ("p", "Others stay.")]
    )
    assert (entry.text, entry.antecedent.text, next_sentence.antecedent) == (
        "ZB",
        introduction,
        None,
    )


def test_sentence_with_pronoun_has_previous_sentence_as_antecedent():
    first_excerpt, second_excerpt = build_excerpts(
        [("p", "The old screen stays. It is read-only.")]
    )
    assert second_excerpt.antecedent is first_excerpt


def test_row_display_text_includes_column_headers():
    *_, row = build_excerpts([("t", "Old | Text | New"), ("r", "ZA |  | ZB")])
    assert (row.text, row.display_text) == ("ZA |  | ZB", "Old: ZA; New: ZB")


_TOKEN_LISTS = st.lists(
    st.sampled_from(["word", "It", ".", ":", "|", " ", ",", "x" * 300]), min_size=1
)


@given(
    st.lists(
        st.tuples(st.sampled_from("hpltrc"), _TOKEN_LISTS.map(" ".join)), min_size=1, max_size=6
    )
)
def test_excerpts_are_ordered_and_within_length_limit(lines):
    previous_end = 0
    for excerpt in build_excerpts(lines):
        assert previous_end <= excerpt.start < excerpt.end <= excerpt.start + 420
        previous_end = excerpt.end
