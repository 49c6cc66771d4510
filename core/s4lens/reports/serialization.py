"""JSON serialization, terminal sanitization and citation formatting."""

import json
import re
from dataclasses import fields
from functools import cache
from typing import Any

from s4lens.domain.verdicts import Evidence, Origin

_CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def to_json(value: object) -> str:
    """Serialize `value` as one line of JSON, omitting dataclass fields with `repr=False`."""
    return json.dumps(value, default=_to_dict)


def _to_dict(item: object) -> dict[str, object]:
    dataclass_type: Any = type(item)
    return {name: getattr(item, name) for name in _get_serialized_field_names(dataclass_type)}


@cache
def _get_serialized_field_names(dataclass_type: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(dataclass_type) if field.repr)


def sanitize_text(text: str) -> str:
    """Replace each control character in `text` with a space, preserving column positions.

    This includes bidirectional embeddings, overrides and isolates, but not tabs and line feeds.
    """
    return _CONTROL_CHARACTER_PATTERN.sub(" ", text)


def format_citation(evidence: Evidence) -> str:
    """Return the title, page and source of `evidence` as one line.

    Omit the source if it is built-in or equals the title.
    """
    page_suffix = f", page {evidence.page}" if evidence.page else ""
    should_omit_source = evidence.origin is Origin.BUILTIN or evidence.source == evidence.title
    return f"{evidence.title}{page_suffix}" + (
        "" if should_omit_source else f" ({evidence.source})"
    )
