"""Truncation of quotes and titles for display."""


def truncate_text(
    text: str, max_chars: int, *, keyword: str = "", should_end_at_sentence: bool = False
) -> str:
    """Return at most `max_chars` characters of `text`, plus an ellipsis at each truncated end.

    Where possible, the result ends at a word boundary or, with `should_end_at_sentence`, at a
    sentence boundary in its second half. It starts later if it would otherwise lack `keyword`,
    which must be uppercase.
    """
    if len(text) <= max_chars:
        return text
    keyword_index = text.upper().find(keyword) if keyword else 0
    keyword_end = keyword_index + len(keyword)
    start = 0
    if keyword_end > max_chars:
        start = text.find(" ", keyword_index - max_chars // 2, keyword_index) + 1 or keyword_index
    prefix, window = "… " if start else "", text[start : start + max_chars]
    if start + max_chars >= len(text):
        return prefix + window
    min_end = max(keyword_end - start, 0)
    sentence_end = window.rfind(". ", max(min_end, max_chars // 2)) + 1
    end = sentence_end if should_end_at_sentence and sentence_end else window.rfind(" ", min_end)
    return f"{prefix}{window if end < 0 else window[:end]} …"
