"""Extraction of ABAP code from a message that may also contain prose and Markdown code spans."""

import re
from itertools import dropwhile

from s4lens.abap.files import is_source_code
from s4lens.abap.listings import parse_listing

_QUOTED_TOKEN_PATTERN = re.compile(
    r"""^\*.* | '[^'\n]*' | `[^`\n]*` | \|[^|\n]*\|
    | (?<!\w)['‘’‚](?P<literal>(?:[^'‘’\n]|(?<=\w)’(?=\w))*+)['‘’]
    | ["“”„](?P<comment>.*)""",
    re.VERBOSE | re.MULTILINE,
)
_INLINE_CODE_PATTERN = re.compile(
    r"^[ \t•>]*+`(?P<line>[^`\n]+)`[ \t]*+$|`(?P<phrase>[^`\n]+)`", re.MULTILINE
)
_CODE_BLOCK_PATTERN = re.compile(
    r"```(?:(?:abap|sql|cds)[ \t]*\n)?(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE
)

# A heuristic that distinguishes code from a question. The review does the actual parsing.
_ABAP_STATEMENT_PATTERN = re.compile(
    r"""\b(?:
        SELECT\s++(?:SINGLE\s|(?:DISTINCT\s++)?\*\s|[^.?]{0,1000}?\b(?:INTO|WHERE|FIELDS)\s)
      | (?:INSERT|MODIFY|UPDATE|DELETE)\s++[\w/]+\s++(?:FROM|SET|VALUES)\s
      | (?:INSERT\s++INTO|DELETE\s++FROM)\s++[\w/]+\s++(?:VALUES|WHERE)\s
      | CALL\s++(?:FUNCTION|TRANSACTION)\s++['‘’‚]
      | (?:DATA|TYPES|CONSTANTS|FIELD-SYMBOLS|PARAMETERS):?\s++\S+\s++(?:TYPE|LIKE)\s
      | (?:TABLES|DATA|TYPES):\s
      | (?:TABLES|REPORT|SUBMIT|METHOD|FORM)\s++[\w/]+(?=\.|\s++(?:AND\s++RETURN|USING)\b)
      | (?:LOOP\s++AT|READ\s++TABLE)\s++\S+\s++(?:INTO|ASSIGNING|WITH)\s
      | EXEC\s++SQL\b | CALL\s++METHOD\s | END(?:IF|LOOP|FORM|METHOD|CASE|TRY)(?=\.)
      | (?<![^\s*"“”])(?:[\w/-]{1,99}|DATA\(\w+\))(?:\s++=\s|[=-]>\w+\()
    )[^.?]{0,2000}(?:\.(?!\w)|(?P<unfinished>\Z))""",
    re.VERBOSE | re.IGNORECASE,
)
_ABAP_SYNTAX_PATTERN = re.compile(
    r"\s[*=]\s|[\s(]@|\s['‘’‚]|[=-]>\w|\b[lgi][tsvo]_\w", re.IGNORECASE
)
_CDS_VIEW_PATTERN = re.compile(r"\bdefine\s++(?:root\s++)?view\s[^{]{0,1000}\{", re.IGNORECASE)
_CODE_LINE_PATTERN = re.compile(r"""\s*+[*"“”]|(?=.*[=>(_-]).*\.\s*+$""")
_LISTING_LINE_PATTERN = re.compile(
    r"""\s|[*"](?! )|[A-Z-]{3,}+\b.*[.,:]\s*+$|.*\w_\w.{0,200}[.,]\s*+$"""
)


def extract_source_code(text: str) -> str | None:
    """Return the source code in `text`, or None if it contains none.

    The code may be in code blocks, in inline-code spans or unformatted. Typographic quotes that
    delimit a literal or comment are replaced with ASCII quotes.
    """
    parts = _CODE_BLOCK_PATTERN.split(text)  # code blocks have the odd indexes
    if any(map(_is_code, parts[1::2])):
        fragments = (
            (part.strip("\n") if _is_code(part) else None) if index % 2 else _join_inline_code(part)
            for index, part in enumerate(parts)
        )
        code: str | None = "\n".join(filter(None, fragments))
    elif parse_listing(text) and is_source_code(text):
        code = text
    else:
        code = (
            _join_inline_code(text)
            or _extract_unformatted_code(text)
            or (text if _is_listing(text) else None)
        )
    return _QUOTED_TOKEN_PATTERN.sub(_normalize_delimiters, code) if code else None


def _normalize_delimiters(token_match: re.Match[str]) -> str:
    """Replace typographic quotes that delimit a literal or comment, and keep those inside it."""
    if token_match["literal"] is not None:
        return f"'{token_match['literal']}'"
    return token_match[0] if token_match["comment"] is None else f'"{token_match["comment"]}'


def _join_inline_code(text: str) -> str | None:
    """Return the code in the inline-code spans of `text`, one span per line.

    Unformatted code after the last span is appended. Return None if the spans are not code, follow
    unformatted code, or are only one unterminated statement within a sentence.
    """
    span_matches = list(_INLINE_CODE_PATTERN.finditer(text))
    # After unformatted code, backquotes delimit ABAP string literals.
    if not span_matches or _extract_unformatted_code(text[: span_matches[0].start()]):
        return None
    lines, is_complete = [], False
    for span_match in span_matches:
        content = span_match["line"] or span_match["phrase"].strip()
        if span_match["line"] or content.endswith("."):
            lines.append(content)
            is_complete = True
        elif _extract_unformatted_code(content):
            lines.append(f"{content}.")
    # One unterminated statement within a sentence is part of a question.
    if not (is_complete or len(lines) > 1) or not _is_code(code := "\n".join(lines)):
        return None
    return "\n".join(
        filter(None, (code, _extract_unformatted_code(text[span_matches[-1].end() :])))
    )


def _is_code(block: str) -> bool:
    """Return whether `block` contains source code, as opposed to a name or an error message."""
    has_statement = _ABAP_STATEMENT_PATTERN.search(block) or re.search(
        r"\bselect\s", block, re.IGNORECASE
    )
    return bool(
        has_statement
        or _is_listing(block)
        or _CDS_VIEW_PATTERN.search(block)
        or any(map(_CODE_LINE_PATTERN.match, block.split("\n")))
    )


def _is_listing(text: str) -> bool:
    """Return whether `text` has the layout of code, even without a recognized statement."""
    lines = [line for line in text.split("\n") if line.strip()]
    match_count = sum(1 for line in lines if _LISTING_LINE_PATTERN.match(line))
    return match_count >= max(3, len(lines) * 2 / 3) and not text.endswith("?")


def _extract_unformatted_code(text: str) -> str | None:
    """Return `text` from the start of its code, or None if it contains no code.

    ABAP code ends at its closing backquote or before a trailing question. Other trailing prose is
    kept.
    """
    if view_match := _CDS_VIEW_PATTERN.search(text):
        return text[view_match.start() :]
    for statement_match in _ABAP_STATEMENT_PATTERN.finditer(text):
        line_start = text.rfind("\n", 0, statement_match.start()) + 1
        line_prefix = text[line_start : statement_match.start()]
        if not _is_statement(statement_match, is_at_line_start=not line_prefix.strip(' \t*"“”')):
            continue
        if line_prefix.strip() and not _CODE_LINE_PATTERN.match(line_prefix):
            return _strip_trailing_text(
                text[statement_match.start() :], is_inline_code=line_prefix[-1] == "`"
            )
        preceding_lines = dropwhile(_is_prose, text[:line_start].split("\n")[:-1])
        return _strip_trailing_text(
            "\n".join([*preceding_lines, text[line_start:]]), is_inline_code=False
        )
    return None


def _is_statement(statement_match: re.Match[str], *, is_at_line_start: bool) -> bool:
    """Return whether `statement_match` is code, not prose such as "select data from a table".

    An uppercase keyword, ABAP syntax and `is_at_line_start` indicate code.
    """
    keyword = statement_match[0].split()[0]
    has_code_syntax = keyword.isupper() or bool(_ABAP_SYNTAX_PATTERN.search(statement_match[0]))
    if statement_match["unfinished"] is not None or re.match(r"\S+\s++=\s", statement_match[0]):
        return has_code_syntax and is_at_line_start
    return has_code_syntax or (
        keyword.islower() and is_at_line_start and "?" not in statement_match.string
    )


def _is_prose(line: str) -> bool:
    keyword_match = re.match(r"\s*[A-Z]{2,}\b[^?]*$", line)
    return not (keyword_match or _CODE_LINE_PATTERN.match(line))


def _strip_trailing_text(source: str, *, is_inline_code: bool) -> str:
    """Cut `source` at its closing backquote if `is_inline_code`, else at a trailing question."""
    if is_inline_code:
        return source.partition("`")[0]
    statements, period, trailing_text = source.rpartition(".")
    return statements + period if period and trailing_text.rstrip().endswith("?") else source
