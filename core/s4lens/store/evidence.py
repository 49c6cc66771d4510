"""Page number lookup for citations of stored chunks."""

import json
from bisect import bisect_right


def get_page_number(page_starts: str | None, offset: int) -> int | None:
    """Return the page of the character at `offset`, or None if the chunk has no pages.

    `page_starts` is the chunk's JSON column of that name.
    """
    starts: list[list[int]] = json.loads(page_starts) if page_starts else []
    if not starts:
        return None
    return starts[max(bisect_right(starts, offset, key=lambda start: start[0]) - 1, 0)][1]
