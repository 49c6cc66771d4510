"""Block Kit builders, and pagination of blocks into messages.

All untrusted text is sent as rich text, which Slack renders literally. In mrkdwn it could trigger
notifications and spoof links, and `SELECT *` or `_name_` would be parsed as formatting.
"""

import json
import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any
from urllib.parse import urlsplit

from s4lens.domain.ingestion import get_document_name
from s4lens.domain.verdicts import Evidence, Origin
from s4lens.reports.messages import truncate_to_limit
from s4lens.reports.serialization import sanitize_text

Json = dict[str, Any]

_MAX_BLOCK_CHARACTERS = 2800
_MAX_MESSAGE_BLOCKS = 50
_MAX_MESSAGE_CHARACTERS = 10_000  # Slack rejects about 13,000; its metric is undocumented
_MAX_FALLBACK_CHARACTERS = 3000
_MAX_LABEL_CHARACTERS = 300
_MAX_URL_CHARACTERS = 2000
_SEPARATORS = ("\n\n", "\n", ". ", " ")
_WORD_JOINER = "\u2060"
_CONTROL_SEQUENCE_PATTERN = re.compile(r"<(?=(?:[!@#]|https?:|mailto:)[^<>]*>)")


def build_span(text: str, **style: bool) -> Json:
    """Build a rich-text element of sanitized `text`. `style` may set `bold`, `italic` or `code`."""
    # A word joiner disables control sequences, in case another app relays the text as mrkdwn.
    escaped_text = _CONTROL_SEQUENCE_PATTERN.sub(f"<{_WORD_JOINER}", sanitize_text(text))
    return {"type": "text", "text": escaped_text or " "} | ({"style": style} if style else {})


def build_label(text: str, **style: bool) -> Json:
    """Build a single-line span of `text` in `style`, truncated to `_MAX_LABEL_CHARACTERS`."""
    return build_span(truncate_to_limit(" ".join(text.split()), _MAX_LABEL_CHARACTERS), **style)


def build_link(url: str, text: str) -> Json:
    """Build a link element to `url`, labeled `text`."""
    return {"type": "link", "url": url, "text": text}


def build_section(*spans: Json) -> Json:
    """Build a rich-text section block from `spans`."""
    return _build_rich_text("section", *spans)


def build_paragraphs(text: str, **style: bool) -> list[Json]:
    """Build section blocks for `text` in `style`, split at the block size limit.

    Return an empty list if `text` is blank.
    """
    return [build_section(build_span(segment.strip(), **style)) for segment in split_text(text)]


def build_code_blocks(text: str) -> list[Json]:
    """Build preformatted blocks for `text`, split at the block size limit."""
    return [
        _build_rich_text("preformatted", build_span(segment.strip("\n")))
        for segment in split_text(text)
    ]


def build_quote_blocks(text: str) -> list[Json]:
    """Build quote blocks for `text`, split at the block size limit."""
    return [_build_rich_text("quote", build_span(segment.strip())) for segment in split_text(text)]


def build_citation(evidence: Evidence, markers: str = "") -> Json:
    """Build a block with the citation `markers` and the title, page and link of `evidence`.

    Without a usable HTTP(S) URL, add the file name of an ingested document if that name is not in
    the title. This disambiguates a generic title such as "1 Scope".
    """
    spans = [build_span(f"{markers} ")] if markers else []
    spans.append(build_label(evidence.title, italic=True))
    if evidence.page:
        spans.append(build_span(f", page {evidence.page}"))
    if evidence.url and (host := _parse_http_host(evidence.url)):
        # The label is the host, so that a document cannot spoof the link's target.
        spans += [build_span(" · "), build_link(evidence.url, host)]
    elif evidence.origin is not Origin.BUILTIN:
        name = get_document_name(evidence.source)
        spans += [] if name in evidence.title else [build_span(" · "), build_label(name)]
    return build_section(*spans)


def build_divider() -> Json:
    """Build a divider block."""
    return {"type": "divider"}


def build_buttons(labels: dict[str, str], value: str) -> Json:
    """Build an actions block with a button per item of `labels` (action ID to label).

    Each button sends `value`.
    """
    elements = [
        {"type": "button", "action_id": action_id, "value": value, "text": _build_plain_text(text)}
        for action_id, text in labels.items()
    ]
    return {"type": "actions", "elements": elements}


def build_feedback_buttons(action_id: str, positive_value: str, negative_value: str) -> Json:
    """Build feedback buttons for `action_id` that send `positive_value` or `negative_value`."""
    element = {
        "type": "feedback_buttons",
        "action_id": action_id,
        "positive_button": {"text": _build_plain_text("Helpful"), "value": positive_value},
        "negative_button": {"text": _build_plain_text("Not helpful"), "value": negative_value},
    }
    return {"type": "context_actions", "elements": [element]}


def build_header(text: str) -> Json:
    """Build a header block with `text`."""
    return {"type": "header", "text": _build_plain_text(text)}


def split_text(text: str) -> Iterator[str]:
    """Yield the non-blank segments of `text`, each within `_MAX_BLOCK_CHARACTERS`.

    Split in the second half of that length, preferably at a paragraph boundary, then at a line,
    sentence or word boundary, else at the limit.
    """
    start = 0
    while start < len(text):
        end = start + _MAX_BLOCK_CHARACTERS
        if end < len(text):
            midpoint = start + _MAX_BLOCK_CHARACTERS // 2
            separator_positions = (
                (text.rfind(separator, midpoint, end), separator) for separator in _SEPARATORS
            )
            end = next(
                (index + len(separator) for index, separator in separator_positions if index >= 0),
                end,
            )
        if text[start:end].strip():
            yield text[start:end]
        start = end


def paginate_blocks(blocks: Sequence[Json]) -> list[Json]:
    """Pack `blocks`, in order, into the fewest message payloads within Slack's limits."""
    pages: list[list[Json]] = []
    remaining_characters = 0
    for block in blocks:
        block_length = len(json.dumps(block, ensure_ascii=False))
        if block_length > remaining_characters or len(pages[-1]) == _MAX_MESSAGE_BLOCKS:
            pages.append([])
            remaining_characters = _MAX_MESSAGE_CHARACTERS
        pages[-1].append(block)
        remaining_characters -= block_length
    message_options = {
        "mrkdwn": False,
        "parse": "none",
        "unfurl_links": False,
        "unfurl_media": False,
    }
    return [
        {"text": _build_fallback_text(page), "blocks": page, **message_options} for page in pages
    ]


def _build_fallback_text(blocks: Sequence[Json]) -> str:
    """Return the escaped, truncated text of `blocks` for notifications and screen readers."""
    lines = (
        "".join(part["text"] for part in element["elements"])
        for block in blocks
        if block["type"] == "rich_text"
        for element in block["elements"]
    )
    text = escape("\n".join(lines), quote=False) or "…"
    return re.sub(r"&\w* …$", " …", truncate_to_limit(text, _MAX_FALLBACK_CHARACTERS))


def _build_rich_text(element_type: str, *spans: Json) -> Json:
    return {
        "type": "rich_text",
        "elements": [{"type": f"rich_text_{element_type}", "elements": [*spans]}],
    }


def _build_plain_text(text: str) -> Json:
    return {"type": "plain_text", "text": text}


def _parse_http_host(url: str) -> str | None:
    """Return the host of `url`, or None if it is too long or not a valid HTTP(S) URL."""
    # Browsers and `urlsplit` parse different hosts from a URL with a backslash.
    if len(url) > _MAX_URL_CHARACTERS or not re.fullmatch(r'https?://[^\s<>|\\"\x00-\x1f]+', url):
        return None
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
