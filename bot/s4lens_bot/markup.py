"""Conversion of Slack markup to plain text."""

import re

_MENTION_PATTERN = re.compile(r"<[@!][^<>]*>")
# Mentions at the start of a message, with the punctuation after them, as in "@s4lens: add".
_LEADING_MENTIONS_PATTERN = re.compile(
    r"\A\s*+(?:<[@!][^<>]*>(?:\s*+[:,;.!–—-]++(?=\s|\Z)|[:,](?![\w+-]+:))?\s*+)++"
)
# A mention where ABAP SQL expects a host variable, or an inline declaration such as @DATA(rows).
_HOST_VARIABLE_PATTERN = re.compile(
    r"""(?:(?P<prefix>(?:\b(?:INTO|TABLE|FROM|IN|OF|TO|VALUES|LIKE|BETWEEN|AND|EQ|NE|[GL][TE])
        |&[gl]t;|[=(,])\s{0,99})|(?=<[@!][^<>]*>\(\w))
    <(?:!(?P<keyword>here|channel|everyone)|[@!][^<>|]*)(?:\|@?(?P<label>[^<>]*))?>
    (?P<parenthesis>\()?""",
    re.VERBOSE | re.IGNORECASE,
)
_LINK_PATTERN = re.compile(r"<(?:#|(?=[a-z]+:))([^<>|\s]+)(?:\|([^<>]*))?>")
_HTML_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}
_EMOJI_PATTERN = re.compile(r"(?<![\w:])(?::[a-z+][a-z\d_+-]*:)+(?![\w:])")
_ITALIC_PATTERN = re.compile(r"(?<![\w*/])_([^\W_][^\n]{0,200}?)(?<=\S)_(?![\w*])")


def to_plain_text(markup: str) -> str:
    """Convert the Slack `markup` to plain text.

    Remove mentions, replace each link with its label or else its target, decode HTML entities, and
    replace no-break spaces with spaces.
    """
    text = _LINK_PATTERN.sub(
        lambda link: link[2] or link[1],
        _MENTION_PATTERN.sub("", _LEADING_MENTIONS_PATTERN.sub("", markup)),
    )
    text = re.sub("|".join(_HTML_ENTITIES), lambda entity: _HTML_ENTITIES[entity[0]], text)
    return text.replace("\xa0", " ").strip()


def restore_host_variables(markup: str) -> str:
    """Convert mentions in `markup` back to `@name` where ABAP SQL expects a host variable.

    The name is `DATA` before a parenthesis, else the mention's keyword or label, else `variable`.
    """

    def restore_mention(match: re.Match[str]) -> str:
        parenthesis = match["parenthesis"] or ""
        name = "DATA" if parenthesis else match["keyword"] or match["label"] or "variable"
        return f"{match['prefix'] or ''}@{name}{parenthesis}"

    return _HOST_VARIABLE_PATTERN.sub(restore_mention, markup)


def strip_emoji_and_italics(text: str) -> str:
    """Remove emoji codes and italic markers from `text`.

    Their underscores would otherwise be parsed as parts of ABAP names.
    """
    return _ITALIC_PATTERN.sub(r"\1", _EMOJI_PATTERN.sub("", text)).strip()
