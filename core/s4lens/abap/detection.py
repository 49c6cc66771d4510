"""Detection of ABAP and CDS source code in text whose file name does not identify it."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice

from s4lens.abap.masking import mask_abap

_MAX_SAMPLE_CHARS = 200_000
_MAX_SAMPLE_SENTENCES = 200
_MAX_SENTENCE_CHARS = 2000

_CDS_VIEW_PATTERN = re.compile(
    r"^[ \t]*+(?:define|extend)\s++(?:(?:root|transient)\s++)?view\s++(?:entity\s++)?[\w/]++\s*+"
    r"(?:as\s++(?:select|projection)\b|provider\s++contract\b|\(|//|--|/\*"
    r"|with\s*+(?:parameters\b|[\w/]*+\s*+(?:\{|association\b)))",
    re.I | re.M,
)
_INCLUDE_HEADER_PATTERN = re.compile(r'^\*(?:&-{20}|"-{20}|\*\*INCLUDE )', re.M)
_SENTENCE_PATTERN = re.compile(r"[^.\s][^.]*+")

# The patterns below match masked code, in which a literal is one token.
_NAME_REGEX = r"[\w/]++"
_OPERAND_REGEX = r"[^\s,:]++"
_CODE_TOKEN_REGEX = r"(?:['`|@<(]|[^\s,:]*?[_~(])"
_STATEMENT_PATTERN = re.compile(
    rf"""^[ \t]*+(?:
        (?:REPORT|PROGRAM|FUNCTION|FUNCTION-POOL|INCLUDE:?)\s++(?:[YZ/]|[LM]Z|SAP[LM]|LSVIM)[\w/]*+
            \s*+(?:\Z|NO\ STANDARD|MESSAGE-ID|LINE-SIZE|LINE-COUNT|IF\ FOUND)
      | END(?:IF|LOOP|FORM|METHOD|MODULE|SELECT|CASE|DO|WHILE|TRY|CLASS|FUNCTION|EXEC
            |ENHANCEMENT|INTERFACE)\s*+\Z
      | (?:START-OF-SELECTION|EXEC\s++SQL|FIELD-SYMBOLS?|SELECT-OPTIONS|SELECTION-SCREEN)\b
      | (?:CLASS-DATA|DATA|TYPES|CONSTANTS|STATICS|PARAMETERS?|RANGES)[\s:]++
            (?:BEGIN\s++OF|{_OPERAND_REGEX}\s++(?:TYPE|LIKE|FOR|OCCURS|VALUE)\b)
      | TABLES[\s:]++\*?{_NAME_REGEX}(?:\s*+,\s*+\*?{_NAME_REGEX})*+\s*+\Z
      | SELECT\s(?=[^.]*?(?:[*=]|\b(?:INTO|APPENDING)\s))[^.]*?\bFROM\s++{_OPERAND_REGEX}
            \s*+(?:\Z|(?:INTO|WHERE|AS|UP|INNER|LEFT|JOIN|FOR|FIELDS|APPENDING|ORDER|GROUP
            |CLIENT|BYPASSING|CONNECTION|USING)\s)
      | UPDATE\s++{_OPERAND_REGEX}\s++(?:CLIENT\s++SPECIFIED\s++)?SET[\s:]++{_OPERAND_REGEX}\s*+=
      | (?:UPDATE|MODIFY|INSERT|DELETE)\s++{_OPERAND_REGEX}\s++FROM\s++
            (?:TABLE\s++{_OPERAND_REGEX}\s*+\Z|{_CODE_TOKEN_REGEX}|(?:WA|LS|GS)\s*+\Z)
      | (?:UPDATE|MODIFY|INSERT|DELETE)\s++{_OPERAND_REGEX}\s++FROM\s++TABLE\s++{_CODE_TOKEN_REGEX}
      | INSERT\s++INTO\s++{_OPERAND_REGEX}\s++VALUES\s
      | DELETE\s++FROM\s++{_OPERAND_REGEX}\s++WHERE\s++{_OPERAND_REGEX}\s*+
            (?:[=<>]|(?:EQ|NE|IN|LIKE)\s)
      | (?:CALL\s++(?:FUNCTION|TRANSACTION|CUSTOMER-FUNCTION)|LEAVE\s++TO\s++TRANSACTION)\s++
            (?:['`]|{_OPERAND_REGEX}\s++(?:EXPORTING|IMPORTING|AND\s++SKIP
                |USING\s++{_CODE_TOKEN_REGEX})
            |[LGCP]\w?_\w++\s*+\Z)
      | CALL\s++METHOD\s++{_NAME_REGEX}[=-]>
      | SUBMIT\s++{_OPERAND_REGEX}\s++(?:AND\s++RETURN|VIA\s++(?:JOB|SELECTION-SCREEN)
            |WITH\s++{_OPERAND_REGEX}\s++(?:=|EQ|IN)\s)
      | (?:PERFORM|FORM)\s++{_OPERAND_REGEX}\s++(?:USING|CHANGING|TABLES|IN\s++PROGRAM)\s++
            {_CODE_TOKEN_REGEX}
      | CLASS\s++{_NAME_REGEX}\s++(?:DEFINITION|IMPLEMENTATION)\b
      | (?:LOOP\s++AT|READ\s++TABLE)\s++{_OPERAND_REGEX}\s++(?:INTO|ASSIGNING|WITH\s++KEY|INDEX)\s
      | MOVE(?:-CORRESPONDING)?\s++{_OPERAND_REGEX}\s++TO\s++[^\s_-]*+[_-]\S*+\s*+\Z
      | (?:IF|CHECK|ELSEIF)\s++[^\s_-]*+[_-]\S*+\s++
            (?:(?:<>|[<>]=?|=)\s|EQ|NE|IS\s++(?:NOT\s++)?INITIAL)
      | WRITE\s*+[:/'] | WRITE\s++\d++\s*+\Z
      | (?:DATA\()?[\w/<>]*?[_-][\w/<>-]*+\)?[ \t]++=[ \t]++[^\s.\#][^.\#\n]*+\Z
      | [\w/<>-]*?[=-]>[\w~>-]++\(
    )""",
    re.VERBOSE | re.MULTILINE,
)
# Statements such as `UPDATE bsik.` are also English sentences, unless letter case distinguishes
# the keyword from its operand.
_SHORT_STATEMENT_PATTERN = re.compile(
    r"^[ \t]*+(?:UPDATE|MODIFY|INSERT|DELETE|SUBMIT|PERFORM|CLEAR|INCLUDE|REPORT|FORM)[ \t]++"
    r"[a-z/][\w/-]*+(?:[ \t]++FROM[ \t]++\w++)?\.[ \t\r]*+$",
    re.M,
)
_ACCESS_KEYWORD_PATTERN = re.compile(
    r"\n[ \t]*+(?:SELECT|UPDATE|MODIFY|INSERT|DELETE|CALL|SUBMIT|REPORT|DATA|TABLES|EXEC)\b"
)
# The code that may precede one of those keywords within a statement.
_STATEMENT_PREFIX_PATTERN = re.compile(
    r"(?:\(|\b(?:FOR|UNION|ALL|DISTINCT|INTERSECT|EXCEPT))\Z|\A(?:EXEC|METHOD|WITH|SELECT)\s"
)
# Code that is not distinctive enough to identify a file.
_CODE_SYNTAX_PATTERN = re.compile(r"\w[_~(-]\w|[=<>'`]|\A\S++(?:\s++\S++){0,2}\s*+\Z")
_PROSE_WORD_PATTERN = re.compile(
    r"(?<!\S)(?:THE|AN|WE|YOU|YOUR|OUR|PLEASE|THIS|THESE|THAT|WHICH|ARE|WERE|WILL|SHOULD|MUST"
    r"|HAVE|DER|DIE|DAS|UND|WIRD|IST|NICHT|BITTE|LOS|LES|QUE|PARA|POUR)\s(?!\s*+(?:=|TYPE|LIKE))"
)


class CodeContent(Enum):
    """Whether a text is source code, prose that contains statements, or neither."""

    NONE = auto()
    PARTIAL = auto()  # prose that contains statements
    FULL = auto()


def classify_text(text: str) -> CodeContent:
    """Return whether `text` is source code, prose that contains statements, or neither.

    Only a sample from the start of `text` is examined.
    """
    sample = text[:_MAX_SAMPLE_CHARS]
    if _CDS_VIEW_PATTERN.search(sample):
        return CodeContent.FULL
    statement_count = code_line_count = prose_line_count = 0
    starts_with_statement = False
    for index, sentence in enumerate(_iter_sentences(sample)):
        statement_match = _find_statement(sentence)
        code_start = (
            statement_match.start()
            if statement_match
            else 0
            if _is_code(sentence)
            else len(sentence)
        )
        prose_line_count += _count_lines(sentence[:code_start])
        code_line_count += _count_lines(sentence[code_start:])
        statement_count += bool(statement_match)
        starts_with_statement |= index == 0 and bool(statement_match) and not code_start
    if not (
        statement_count
        or _SHORT_STATEMENT_PATTERN.search(sample)
        or _INCLUDE_HEADER_PATTERN.search(sample)
    ):
        return CodeContent.NONE
    # A download may end with text elements or documentation.
    is_code = code_line_count >= prose_line_count or (starts_with_statement and statement_count > 1)
    return CodeContent.FULL if is_code else CodeContent.PARTIAL


def has_statement(text: str) -> bool:
    """Return whether a line in the first 200 sentences of `text` starts a distinctive statement."""
    return any(map(_find_statement, _iter_sentences(text)))


def iter_caption_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of prose in `text` that precede a statement without a period between them.

    The parser would otherwise read such a caption as the start of the statement. Only statements
    that start a line with a keyword of `_ACCESS_KEYWORD_PATTERN` are considered.
    """
    code, previous_start = mask_abap(text), -1
    for keyword_match in _ACCESS_KEYWORD_PATTERN.finditer(code):
        end = keyword_match.start()
        start = code.rfind(".", max(0, end - _MAX_SENTENCE_CHARS), end) + 1
        if start == previous_start or (not start and end > _MAX_SENTENCE_CHARS):
            continue
        sentence = code[start : end + _MAX_SENTENCE_CHARS].partition(".")[0]
        statement_match = _find_statement(sentence)
        if statement_match and statement_match.start() == end + 1 - start:
            previous_start, caption = start, code[start:end].strip()
            if caption and not _STATEMENT_PREFIX_PATTERN.search(caption):
                yield end - len(code[start:end].lstrip()), end


def _iter_sentences(text: str) -> Iterator[str]:
    """Yield the masked code between the periods of `text`, up to the count and length limits.

    An unterminated sentence gets the suffix " .", so that end-anchored patterns do not match it.
    """
    code = mask_abap(text)
    # Configuration files and other languages resemble ABAP, but end no statement with a period.
    for match in islice(_SENTENCE_PATTERN.finditer(code), _MAX_SAMPLE_SENTENCES):
        is_terminated = code[match.end() : match.end() + 2].strip() == "."
        yield match[0][:_MAX_SENTENCE_CHARS] + ("" if is_terminated else " .")


def _find_statement(sentence: str) -> re.Match[str] | None:
    match = _STATEMENT_PATTERN.search(sentence)
    return match if match and _is_abap_syntax(sentence[match.start() :]) else None


def _is_code(sentence: str) -> bool:
    return bool(_CODE_SYNTAX_PATTERN.search(sentence)) and _is_abap_syntax(sentence)


def _is_abap_syntax(code: str) -> bool:
    is_native_sql = code.lstrip().startswith(("EXEC", "METHOD"))
    return not _PROSE_WORD_PATTERN.search(code) and (is_native_sql or ";" not in code)


def _count_lines(text: str) -> int:
    return sum(1 for line in text.split("\n") if line.strip())
