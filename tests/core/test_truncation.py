from hypothesis import given
from hypothesis import strategies as st

from s4lens.text.truncation import truncate_text

WORD_LIST_STRATEGY = st.lists(st.text("abc.", min_size=1, max_size=12), max_size=40)


def test_text_is_truncated_at_word_or_sentence_boundary():
    text = "The table is empty. Read the new table instead."
    assert truncate_text(text, 30) == "The table is empty. Read the …"
    assert truncate_text(text, 30, should_end_at_sentence=True) == "The table is empty. …"
    assert truncate_text(text, len(text)) == text


@given(WORD_LIST_STRATEGY, WORD_LIST_STRATEGY, st.booleans())
def test_result_is_bounded_excerpt_with_keyword(words_before, words_after, should_end_at_sentence):
    text = " ".join([*words_before, "konv", *words_after])
    result = truncate_text(text, 40, keyword="KONV", should_end_at_sentence=should_end_at_sentence)
    excerpt = result.removeprefix("… ").removesuffix(" …")
    assert "konv" in excerpt
    assert excerpt in text
    assert len(excerpt) <= 40
