"""Splitting of chunks into windows that fit the effective context of a small embedding model."""

import math
import re

WINDOW_TOKENS = 150
_MAX_TITLE_CHARS = 160
# Maximum distance a split may move to reach a sentence boundary, as a fraction of the window size.
_MAX_BOUNDARY_SHIFT_RATIO = 0.3

# Approximates one WordPiece token, so that windows are independent of the embedder's tokenizer.
_TOKEN_PATTERN = re.compile(r"[A-Z]?[a-z]{1,12}|[A-Z]{1,2}|\d{1,2}|\S")


def split_into_windows(title: str, text: str) -> list[str]:
    """Split `text` into one or more windows of similar size.

    Each window is prefixed with up to `_MAX_TITLE_CHARS` characters of `title`.
    """
    token_offsets = [token.start() for token in _TOKEN_PATTERN.finditer(text)]
    window_count = max(math.ceil(len(token_offsets) / WINDOW_TOKENS), 1)
    window_size = len(token_offsets) / window_count
    split_offsets = [
        _find_split_offset(
            text, token_offsets, window_size * i, window_size * _MAX_BOUNDARY_SHIFT_RATIO
        )
        for i in range(1, window_count)
    ]
    segments = (
        text[start:end]
        for start, end in zip([0, *split_offsets], [*split_offsets, len(text)], strict=True)
    )
    return [f"{title[:_MAX_TITLE_CHARS]}\n{segment}".strip() for segment in segments]


def _find_split_offset(
    text: str, token_offsets: list[int], target_index: float, max_shift: float
) -> int:
    """Return the offset of a token within `max_shift` tokens of `target_index`.

    Prefer the nearest sentence start, then the nearest word start, then the nearest token.
    """

    def get_sort_key(index: int) -> tuple[bool, bool, float]:
        preceding_text = text[token_offsets[index] - 2 : token_offsets[index]]
        is_sentence_start = preceding_text.endswith(("\n", ". ", "? ", "! "))
        return not is_sentence_start, not preceding_text.endswith(" "), abs(index - target_index)

    return token_offsets[
        min(
            range(round(target_index - max_shift), round(target_index + max_shift)),
            key=get_sort_key,
        )
    ]
