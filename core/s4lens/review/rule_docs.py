"""Parsing and rendering of the sections of a rule's `doc`.

`python -m s4lens.review.rule_docs docs/rules.md` regenerates the rule reference in that page.
"""

import re
import sys
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from textwrap import indent

from s4lens.review.rule import Rule
from s4lens.review.rules import RULES

START_MARKER = (
    "<!-- Start of the rule reference. `make docs` generates it from each rule's doc. -->"
)
END_MARKER = "<!-- End of the rule reference. -->"

_HEADING_PATTERN = re.compile(r"^## (.+)$", re.MULTILINE)
_CODE_BLOCK_PATTERN = re.compile(r"^```\w*\n(.*?)\n```$", re.MULTILINE | re.DOTALL)


class DocSection(Enum):
    """The sections of a structured `doc`, in order. Each value is the section's heading."""

    WHAT_IT_DOES = "What it does"
    WHY_IT_IS_BAD = "Why it is bad"
    EXAMPLE = "Example"
    USE_INSTEAD = "Use instead"
    FIX_SAFETY = "Fix safety"
    SUPPRESSION = "Suppression"
    REFERENCES = "References"


def parse_sections(doc: str) -> dict[DocSection, str]:
    """Return the Markdown body of each section of `doc`, or an empty dict if it is free-form.

    A structured `doc` consists of every `DocSection` in order, each under a `## ` heading.
    """
    preamble, *parts = (part.strip() for part in _HEADING_PATTERN.split(doc))
    if preamble or parts[::2] != [section.value for section in DocSection]:
        return {}
    return dict(zip(DocSection, parts[1::2], strict=True))


def extract_code(markdown: str) -> str:
    """Return the contents of the fenced code blocks in `markdown`, joined by newlines."""
    return "\n".join(_CODE_BLOCK_PATTERN.findall(markdown))


def render_description(doc: str) -> str:
    """Return the "What it does" section of `doc`, or the first paragraph of a free-form `doc`."""
    return parse_sections(doc).get(DocSection.WHAT_IT_DOES, doc.partition("\n\n")[0])


def render_text(doc: str) -> str:
    """Return `doc` as plain text with indented sections. A free-form `doc` is unchanged."""
    blocks = [
        f"{section.value}:\n{indent(_indent_code_blocks(body), '  ')}\n"
        for section, body in parse_sections(doc).items()
    ]
    return "\n".join(blocks) or doc


def _indent_code_blocks(markdown: str) -> str:
    return _CODE_BLOCK_PATTERN.sub(lambda match: indent(match[1], "    "), markdown)


def render_markdown(doc: str) -> str:
    """Return `doc` as Markdown with a bold label for each section. A free-form `doc` is unchanged.

    Labels, unlike headings, fit at any depth of the enclosing page.
    """
    blocks = []
    for section, body in parse_sections(doc).items():
        separator = "\n\n" if body.startswith(("```", "- ")) else "\n"
        blocks.append(f"**{section.value}:**{separator}{body}\n")
    return "\n".join(blocks) or doc


def render_reference(rules: Sequence[Rule]) -> str:
    """Return Markdown with an index table of `rules`, followed by the documentation of each."""
    rows = [f"| [`{rule.name}`](#{rule.name}) | {rule.summary} |" for rule in rules]
    entries = [f"### {rule.name}\n\n{render_markdown(rule.doc).rstrip()}" for rule in rules]
    return "\n\n".join(["\n".join(["| Rule | Reports |", "|---|---|", *rows]), *entries])


def replace_reference(page: str, rules: Sequence[Rule]) -> str:
    """Return `page` with the reference for `rules` between `START_MARKER` and `END_MARKER`.

    Raise `ValueError` if a marker is missing.
    """
    prefix, _, remainder = page.partition(START_MARKER)
    _, end_marker, suffix = remainder.partition(END_MARKER)
    if not end_marker:
        raise ValueError(f"The page must contain {START_MARKER!r}, followed by {END_MARKER!r}.")
    return f"{prefix}{START_MARKER}\n\n{render_reference(rules)}\n\n{END_MARKER}{suffix}"


if __name__ == "__main__":
    page_path = Path(sys.argv[1])
    updated_page = replace_reference(page_path.read_text(encoding="utf-8"), RULES)
    page_path.write_text(updated_page, encoding="utf-8", newline="\n")
