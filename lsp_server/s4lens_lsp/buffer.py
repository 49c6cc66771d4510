"""Immutable document snapshots, and conversion between LSP and s4lens positions.

pygls's document class is not used, because it treats a form feed as a line break and editors do
not.
"""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types
from pygls.uris import to_fs_path

from s4lens.domain.findings import LINE_ENDING_PATTERN, Edit

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_CDS_LANGUAGES = ("abap_cds", "abap-cds", "abapcds")
_CDS_SUFFIX = ".asddls"


@dataclass(frozen=True, eq=False)
class TextBuffer:
    """One version of an open document.

    s4lens lines and columns are 1-based and count characters. LSP positions are 0-based and count
    code units of `encoding`.
    """

    uri: str
    text: str
    version: int = 0
    language: str = "abap"
    encoding: str = "utf-16"

    @cached_property
    def lines(self) -> list[str]:
        """The lines, with their line endings. The last has no line ending and may be empty."""
        return _split_lines(self.text)

    @cached_property
    def local_path(self) -> Path | None:
        """The file system path, or None if `uri` is not a valid `file:` URI."""
        return to_local_path(self.uri)

    @cached_property
    def review_path(self) -> str:
        """The path under which the assistant reviews the text.

        For a non-file URI, the path is only a base name, so that the review reads no files. That
        base name gets the CDS suffix if `language` is CDS.
        """
        if self.local_path:
            return str(self.local_path)
        name = re.split(r"[/\\:]", unquote(self.uri.partition("?")[0]))[-1]
        needs_cds_suffix = self.language in _CDS_LANGUAGES and not name.endswith(_CDS_SUFFIX)
        return name + _CDS_SUFFIX if needs_cds_suffix else name

    def apply_changes(
        self, changes: Sequence[types.TextDocumentContentChangeEvent], version: int
    ) -> TextBuffer:
        """Return a copy of the buffer with `changes` applied in order, at `version`."""
        lines = list(self.lines)
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                self._replace_range(lines, change.range, change.text)
            else:
                lines = _split_lines(change.text)
        return replace(self, text="".join(lines), version=version)

    def to_line_column(self, position: types.Position) -> tuple[int, int]:
        """Convert `position` to a 1-based line and column, clamped to the line and the text."""
        line_index, character_index = self._to_indexes(self.lines, position)
        return line_index + 1, character_index + 1

    def to_position(self, line: int, column: int) -> types.Position:
        """Convert the 1-based `line` and `column` to an LSP position, clamped to the text."""
        if line > len(self.lines):
            line, column = len(self.lines), len(self.lines[-1]) + 1
        return types.Position(line - 1, self._count_code_units(self.lines[line - 1][: column - 1]))

    def to_range(self, line: int, column: int, end_column: int) -> types.Range:
        """Return the LSP range from `column` to `end_column` of `line`, all 1-based."""
        return types.Range(self.to_position(line, column), self.to_position(line, end_column))

    def to_text_edit(self, edit: Edit) -> types.TextEdit:
        """Convert `edit` to an LSP text edit that uses the buffer's line endings."""
        start = self.to_position(edit.line, edit.column)
        end = self.to_position(edit.end_line, edit.end_column)
        line_ending = LINE_ENDING_PATTERN.search(
            self.lines[start.line]
        ) or LINE_ENDING_PATTERN.search(self.lines[0])
        text = LINE_ENDING_PATTERN.sub(line_ending[0], edit.text) if line_ending else edit.text
        return types.TextEdit(types.Range(start, end), text)

    def _replace_range(self, lines: list[str], text_range: types.Range, text: str) -> None:
        """Replace `text_range` of `lines` with `text`, splitting only the affected lines again."""
        start_line, start_index = self._to_indexes(lines, text_range.start)
        end_line, end_index = self._to_indexes(lines, text_range.end)
        first_line = max(start_line - 1, 0)  # the previous line's CR may join an inserted LF
        prefix = "".join(lines[first_line:start_line]) + lines[start_line][:start_index]
        new_lines = _split_lines(prefix + text + lines[end_line][end_index:])
        is_last_line = end_line == len(lines) - 1
        lines[first_line : end_line + 1] = new_lines if is_last_line else new_lines[:-1]

    def _to_indexes(self, lines: list[str], position: types.Position) -> tuple[int, int]:
        """Return the 0-based line and character index of `position`, clamped to `lines`."""
        if position.line >= len(lines):
            return len(lines) - 1, len(lines[-1])
        content = lines[position.line].rstrip("\r\n")
        if content.isascii():
            return position.line, min(position.character, len(content))
        code_unit_count = 0
        for index, character in enumerate(content):
            code_unit_count += self._count_code_units(character)
            if code_unit_count > position.character:
                return position.line, index
        return position.line, len(content)

    def _count_code_units(self, text: str) -> int:
        codec, bytes_per_unit = _CODECS[self.encoding]
        return len(text.encode(codec, "surrogatepass")) // bytes_per_unit


def _split_lines(text: str) -> list[str]:
    lines = io.StringIO(text, newline="").readlines()
    return lines if lines and not lines[-1].endswith(("\r", "\n")) else [*lines, ""]


def to_local_path(uri: str) -> Path | None:
    """Return the file system path of `uri`, or None if it is not a valid `file:` URI."""
    try:
        path = to_fs_path(uri)
    except ValueError:  # brackets in an SAP system name are parsed as an invalid IPv6 address
        return None
    return Path(path) if path else None
