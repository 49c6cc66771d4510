"""Findings as JSON, encoded in batches to limit memory use."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec.json

from s4lens.domain.findings import Review, SuppressedFinding, Suppression
from s4lens.reports.messages import list_run_warnings
from s4lens.reports.serialization import to_json

_BATCH_SIZE = 500
_SUPPRESSED_FINDING_FIELDS = ("path", "line", "column", "rule", "severity", "object", "message")


def render_review(review: Review) -> Iterator[str]:
    """Yield the fragments of one JSON object that represents `review`."""
    yield '{"findings":'
    yield from encode_json_array(review.findings)
    yield ',"skipped":'
    yield from encode_json_array(review.skipped)
    yield f',"files":{review.files},"lines":{review.lines},"accepted":{review.accepted}'
    yield ',"suppressed":'
    yield from encode_json_array(map(_serialize_suppressed, review.suppressed))
    yield f',"counts":{encode_json(count_omissions(review))}'
    yield f',"warnings":{encode_json(list_run_warnings(review))}}}\n'


def count_omissions(review: Review) -> dict[str, object]:
    """Return the numbers of unread files, unjudged statements and suppressions in `review`."""
    suppression_counts = Counter(entry.suppressed_by for entry in review.suppressed)
    return {
        "unread_files": len(review.unread_files),
        "unjudged_statements": len(review.unjudged_statements),
        "suppressed": {
            suppression.value: suppression_counts[suppression] for suppression in Suppression
        },
    }


def _serialize_suppressed(entry: SuppressedFinding) -> dict[str, object]:
    return {
        **{name: getattr(entry.finding, name) for name in _SUPPRESSED_FINDING_FIELDS},
        "suppressed_by": entry.suppressed_by,
        "reason": entry.reason,
    }


def encode_json(value: object) -> str:
    """Return `value` as JSON, using msgspec for speed.

    Fall back to the standard library if `value` contains a string that is not valid Unicode.
    """
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # a file name that is not valid Unicode
        return to_json(value)


def encode_json_array(items: Iterable[object]) -> Iterator[str]:
    """Yield the fragments of a JSON array of `items`, encoded in batches."""
    iterator, separator = iter(items), ""
    yield "["
    while batch := list(islice(iterator, _BATCH_SIZE)):
        yield separator + encode_json(batch)[1:-1]
        separator = ","
    yield "]"
