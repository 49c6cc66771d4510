"""Masking of source text into code of the same length that substring searches can scan.

The text is converted to uppercase ASCII, and comments and pragmas are replaced by spaces. Inside a
literal, whitespace and most punctuation are then escaped as lowercase letters, so a literal is a
single token and never terminates a statement or starts a chain.
"""

import re
from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase

_ESCAPED_CHARACTERS = ' \t.,:;()[]+-*=<>~@"#!$%\\^'
_ESCAPE_LETTERS = ascii_lowercase[: len(_ESCAPED_CHARACTERS)]
_ESCAPE_TABLE, _UNESCAPE_TABLE = (
    str.maketrans(_ESCAPED_CHARACTERS, _ESCAPE_LETTERS),
    str.maketrans(_ESCAPE_LETTERS, _ESCAPED_CHARACTERS),
)

# Non-ASCII characters are encoded as "?", which maps to "_" so that they do not split a word.
_NORMALIZATION_TABLE = bytes.maketrans(
    f"{ascii_lowercase}\r?".encode(), f"{ascii_uppercase}\n_".encode()
)
_LITERAL_MASK_TABLE = bytes.maketrans(_ESCAPED_CHARACTERS.encode(), _ESCAPE_LETTERS.encode())
_COMMENT_MASK_TABLE = b" " * 256
_MASK_TABLE_BY_FIRST_BYTE = [
    _LITERAL_MASK_TABLE if chr(byte) in "'`|}" else _COMMENT_MASK_TABLE for byte in range(256)
]
# In SQL a period qualifies a name and a colon marks a variable, as ~ and @ do in Open SQL.
_SQL_PUNCTUATION_TABLE = bytes.maketrans(b'.:"', b"~@ ")

_FULL_LINE_COMMENT_REGEX = rb"\*(?<![^\n]\*)[^\n]*+(?:\n++\*[^\n]*+)*+"
_STRING_LITERAL_REGEX = rb"'[^'\n]*+'?"
_BLOCK_COMMENT_REGEX = rb"/\*(?s:.*?)(?:\*/|\Z)"


def _compile_mask_pattern(*alternatives: bytes) -> re.Pattern[bytes]:
    return re.compile(b"(%s)" % b"|".join(alternatives))


# Only the text segments of a string template match, so embedded expressions stay code at any depth.
_TEMPLATE_TEXT_REGEX = rb"(?:[^|{\\\n]++|\\.)*+[|{]?"
_ABAP_MASK_PATTERN = _compile_mask_pattern(
    _FULL_LINE_COMMENT_REGEX,
    rb'"[^\n]*+',
    _STRING_LITERAL_REGEX,
    rb"`[^`\n]*+`?",
    rb"\|" + _TEMPLATE_TEXT_REGEX,
    rb"\}" + _TEMPLATE_TEXT_REGEX,
    rb"##\w++(?:\[[^\[\]\n]*+\])*+",
)
_EXEC_SQL_MASK_PATTERN = _compile_mask_pattern(
    _FULL_LINE_COMMENT_REGEX,
    rb'"[^\n]*+',
    _STRING_LITERAL_REGEX,
    rb"--[^\n]*+",
    _BLOCK_COMMENT_REGEX,
)
_SQLSCRIPT_MASK_PATTERN = _compile_mask_pattern(
    _FULL_LINE_COMMENT_REGEX, _STRING_LITERAL_REGEX, rb"--[^\n]*+", _BLOCK_COMMENT_REGEX
)
_CDS_MASK_PATTERN = _compile_mask_pattern(
    _STRING_LITERAL_REGEX, rb"--[^\n]*+", rb"//[^\n]*+", _BLOCK_COMMENT_REGEX
)
_NATIVE_BLOCK_SYNTAXES = (
    (re.compile(rb"EXEC(?<![^\s.]EXEC)\s++SQL\b[^.]*+"), b"ENDEXEC", _EXEC_SQL_MASK_PATTERN),
    (
        re.compile(rb"DATABASE\s++(?:PROCEDURE|FUNCTION)\s++FOR\b[^.]*+"),
        b"ENDMETHOD",
        _SQLSCRIPT_MASK_PATTERN,
    ),
)
_VIEW_TABLE_OR_FIELD_PATTERN = re.compile(
    rb"(<DD26V>\s*+(?:<VIEWNAME>[^<]*+</VIEWNAME>\s*+)?<TABNAME>)([\w/]++)"
    rb"|(<FIELDNAME>)([\w/]++)"
)


def mask_abap(text: str) -> str:
    """Return the masked code of the ABAP source `text`.

    A Native SQL or SQLScript block is merged with its header into one statement.
    """
    normalized_text = _normalize_text(text)
    code = _mask_matches(_ABAP_MASK_PATTERN, normalized_text)
    for header_pattern, end_keyword, mask_pattern in _NATIVE_BLOCK_SYNTAXES:
        if end_keyword in code:
            code = b"".join(
                _iter_masked_native_parts(
                    code, normalized_text, header_pattern, end_keyword, mask_pattern
                )
            )
    return code.decode()


def _iter_masked_native_parts(
    code: bytes,
    normalized_text: bytes,
    header_pattern: re.Pattern[bytes],
    end_keyword: bytes,
    mask_pattern: re.Pattern[bytes],
) -> Iterator[bytes]:
    position = 0
    while header_match := header_pattern.search(code, position):
        if (end := code.find(end_keyword, header_match.end())) < 0:
            break
        body = _mask_matches(mask_pattern, normalized_text[header_match.end() : end]).translate(
            _SQL_PUNCTUATION_TABLE
        )
        yield from (code[position : header_match.end()], b" ", body[1:])
        position = end
    yield code[position:]


def mask_cds(text: str) -> str:
    """Return the masked code of the CDS source `text`."""
    return (
        _mask_matches(_CDS_MASK_PATTERN, _normalize_text(text))
        .translate(_SQL_PUNCTUATION_TABLE)
        .decode()
    )


def mask_view_xml(text: str) -> str:
    """Return the masked code of `text`, a view in abapGit XML format.

    Each table becomes `JOIN table`. Table and column names keep their offsets; the rest is blank.
    The whole result is blank unless the view is a database view (VIEWCLASS D).
    """
    normalized_text = _normalize_text(text)
    code = bytearray(b" " * len(normalized_text))
    if b"<VIEWCLASS>D<" in normalized_text:
        for match in _VIEW_TABLE_OR_FIELD_PATTERN.finditer(normalized_text):
            keyword = b"JOIN " if match[1] else b""
            name = match[2] or match[4]
            code[match.end() - len(name) - len(keyword) : match.end()] = keyword + name
    return code.decode()


def find_comment_start(line: str) -> int | None:
    """Return the index at which the comment in `line` starts, or None."""
    matches = _ABAP_MASK_PATTERN.finditer(_normalize_text(line))
    return next((match.start() for match in matches if match[0][0] in b'"*'), None)


def escape_literal_text(text: str) -> str:
    """Escape the uppercase `text` as it would appear inside a literal in masked code."""
    return text.translate(_ESCAPE_TABLE)


def literal_value(word: str) -> str | None:
    """Return the unescaped, stripped value of the literal `word` from masked code.

    Return None if `word` is not a complete literal, or if it contains `{`.
    """
    if len(word) < 2 or word[0] not in "'`|" or word[-1] != word[0] or "{" in word:
        return None
    return word[1:-1].translate(_UNESCAPE_TABLE).strip()


def _normalize_text(text: str) -> bytes:
    if not text.isascii():
        # Code pasted from web pages or typed with CJK input methods contains these characters.
        text = text.replace("\ufeff", "\n").replace("\xa0", " ").replace("\u3000", " ")
    return text.encode("ascii", "replace").translate(_NORMALIZATION_TABLE)


def _mask_matches(mask_pattern: re.Pattern[bytes], normalized_text: bytes) -> bytes:
    parts = mask_pattern.split(normalized_text)
    parts[1::2] = [part.translate(_MASK_TABLE_BY_FIRST_BYTE[part[0]]) for part in parts[1::2]]
    return b"".join(parts)
