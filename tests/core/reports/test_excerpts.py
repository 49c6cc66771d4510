from hypothesis import given
from hypothesis import strategies as st

from s4lens.reports.excerpts import build_excerpt
from s4lens.reports.messages import MAX_QUOTE_CHARACTERS, truncate_to_limit

FILLER_TEXT_STRATEGY = st.lists(
    st.sampled_from(["word ", "End. ", "x" * 150, "long words " * 15])
).map("".join)


@given(FILLER_TEXT_STRATEGY, FILLER_TEXT_STRATEGY)
def test_excerpt_is_bounded_substring_containing_name(prefix, suffix):
    quote = f"{prefix}KONV{suffix}"
    excerpt_text = build_excerpt(quote, "KONV").strip("… ")
    assert "KONV" in excerpt_text
    assert excerpt_text in quote
    assert len(excerpt_text) <= MAX_QUOTE_CHARACTERS


def test_excerpt_is_truncated_at_sentence_boundary():
    assert build_excerpt("One more sentence. " * 40, "").endswith("sentence. …")


def test_list_excerpt_contains_first_row_and_matching_row():
    assert build_excerpt("These go:\nZONE\nZTWO\nZTHREE", "ZTWO") == "These go:\nZTWO"


@given(FILLER_TEXT_STRATEGY, st.integers(3, 300))
def test_hard_limit_includes_ellipsis(text, max_chars):
    result = truncate_to_limit(text, max_chars)
    assert len(result) <= max_chars
    assert text.startswith(result.removesuffix(" …"))
    assert (result == text) == (len(text) <= max_chars)
