"""Resolution of the placeholders that the parsers leave in place of struck text.

A placeholder is normally deleted. It becomes `OMISSION_MARK` where deleting a struck heading, cell
or sentence subject would attach the remaining text to another object.
"""

import re

from s4lens.documents.lines import DocumentLine, normalize_text
from s4lens.domain.documents import OMISSION_MARK, BlockKind

STRUCK_PLACEHOLDER = "\ufdd0"  # a Unicode noncharacter, reserved for internal use

# Matches placeholders that start a sentence, unless a new sentence or a name follows them.
_STRUCK_SUBJECT_PATTERN = re.compile(
    rf"(?:^|(?<=[.!?] )){STRUCK_PLACEHOLDER}[{STRUCK_PLACEHOLDER} ]*+(?=[a-zäöü:=(→–—-])"
)


def resolve_struck_placeholders(lines: list[DocumentLine]) -> list[DocumentLine]:
    """Return `lines` with each `STRUCK_PLACEHOLDER` deleted or replaced by `OMISSION_MARK`.

    An entirely struck line is dropped, unless it is a heading that separates visible text from an
    earlier heading. An entirely struck document becomes a single `OMISSION_MARK` paragraph.
    """
    resolved_lines: list[DocumentLine] = []
    has_heading = False
    struck_heading = None  # emitted only if visible body text follows it
    for line in lines:
        is_heading = line.kind is BlockKind.HEADING
        if STRUCK_PLACEHOLDER in line.text:
            if not has_unstruck_text("".join(line.content)):
                if is_heading and has_heading:
                    struck_heading = line._replace(content=OMISSION_MARK)
                continue
            if isinstance(line.content, str):
                line = line._replace(content=_resolve_text(line.content))
            else:
                line = line._replace(content=list(map(_resolve_cell, line.content)))
        if struck_heading and not (is_heading and line.level <= struck_heading.level):
            resolved_lines.append(struck_heading)
        struck_heading = None
        has_heading |= is_heading
        resolved_lines.append(line)
    # An entirely struck document is not an error, so that it replaces its stored version.
    if not any(has_unstruck_text("".join(line.content)) for line in resolved_lines) and any(
        STRUCK_PLACEHOLDER in line.text for line in lines
    ):
        return [DocumentLine(BlockKind.PARAGRAPH, OMISSION_MARK)]
    return resolved_lines


def has_unstruck_text(text: str) -> bool:
    """Return whether `text` has a character other than placeholders and whitespace."""
    return bool(text.replace(STRUCK_PLACEHOLDER, "").strip())


def _resolve_text(text: str) -> str:
    text = _STRUCK_SUBJECT_PATTERN.sub(f"{OMISSION_MARK} ", normalize_text(text))
    return normalize_text(text.replace(STRUCK_PLACEHOLDER, ""))


def _resolve_cell(text: str) -> str:
    if STRUCK_PLACEHOLDER not in text:
        return text
    return normalize_text(text.replace(STRUCK_PLACEHOLDER, "")) or OMISSION_MARK
