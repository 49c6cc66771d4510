"""A project's `Assistant`, reloaded on changes, with fallbacks for unusable project files."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from s4lens.assistant import Assistant
from s4lens.errors import S4LensError
from s4lens.settings import SETTINGS_FILE_NAME, Settings

_NONEXISTENT_PATH = Path(os.devnull, "none")
_DATABASE_FALLBACK_NOTICE = "s4lens continues without your documents."
_DEFAULTS_FALLBACK_NOTICE = "s4lens continues with default settings and its built-in knowledge."


class _ProjectState(NamedTuple):
    file_signatures: object
    revision: str = ""
    database_error: str = ""


class ProjectContext:
    """The `Assistant` of the project at `root`, and the file state that triggers its reload.

    Each error is passed to `show_warning` once, for as long as it persists.
    """

    _assistant: Assistant  # `_primary_assistant` or a fallback

    def __init__(self, root: Path, show_warning: Callable[[str], None]) -> None:
        self._root = root
        self._show_warning = show_warning
        self._reported_errors: set[str] = set()
        self._load()

    def run_with_fallback[Result](self, job: Callable[[Assistant], Result]) -> Result | None:
        """Run `job` with the project's assistant, and return its result.

        On `S4LensError`, warn once and try three fallbacks in turn: no database, no baseline, and
        default settings with neither. The first fallback that succeeds stays in use until the next
        reload. Return None if every attempt raises `S4LensError`.
        """
        assistant = self._assistant
        try:
            return job(assistant)
        except S4LensError as error:
            error_message = str(error)
        for settings, fallback_notice in self._iter_fallback_settings(assistant.settings):
            fallback_assistant = Assistant(settings)
            try:
                result = job(fallback_assistant)
            except S4LensError:
                continue
            if self._assistant is assistant:
                self._assistant = fallback_assistant
            self._report_once(error_message, fallback_notice)
            return result
        self._report_once(error_message)
        return None

    def refresh(self) -> bool:
        """Reload if the settings, the baseline or the graph changed. Return whether it reloaded."""
        if (
            _get_file_signature(self._root / SETTINGS_FILE_NAME) == self._settings_signature
            and not self._has_state_changed()
        ):
            return False
        self._load()
        return True

    def _load(self) -> None:
        self._previous_errors, self._reported_errors = self._reported_errors, set()
        self._settings_signature = _get_file_signature(self._root / SETTINGS_FILE_NAME)
        try:
            settings = Settings.load(self._root)
        except S4LensError as error:
            settings = self._create_default_settings()
            self._report_once(str(error), _DEFAULTS_FALLBACK_NOTICE)
        for warning in settings.warnings:
            self._report_once(warning)
        self._primary_assistant = Assistant(settings)
        self._file_signatures = self._stat_files()
        self._loaded_state = self._read_state()
        # Retrying a locked database would block the next hover request.
        if error_message := self._loaded_state.database_error:
            self._report_once(error_message, _DATABASE_FALLBACK_NOTICE)
        self._assistant = (
            Assistant(replace(settings, db=_NONEXISTENT_PATH))
            if error_message
            else self._primary_assistant
        )

    def _has_state_changed(self) -> bool:
        """Return whether the database or the baseline changed since the last load.

        The database is queried only after a file change or a database error, so that polling does
        not keep it open.
        """
        previous_signatures, self._file_signatures = self._file_signatures, self._stat_files()
        if self._file_signatures == previous_signatures and not self._loaded_state.database_error:
            return False
        return self._read_state() != self._loaded_state

    def _stat_files(self) -> list[tuple[int, ...] | None]:
        return [_get_file_signature(file) for file in self._primary_assistant.list_watched_files()]

    def _read_state(self) -> _ProjectState:
        file_signatures = (
            _get_file_signature(self._primary_assistant.settings.db),
            _get_file_signature(self._primary_assistant.settings.baseline),
        )
        try:
            return _ProjectState(file_signatures, revision=self._primary_assistant.get_revision())
        except S4LensError as error:
            return _ProjectState(file_signatures, database_error=str(error))

    def _iter_fallback_settings(self, settings: Settings) -> Iterator[tuple[Settings, str]]:
        yield replace(settings, db=_NONEXISTENT_PATH), _DATABASE_FALLBACK_NOTICE
        yield (
            replace(settings, baseline=_NONEXISTENT_PATH),
            "s4lens continues without the baseline.",
        )
        yield self._create_default_settings(), _DEFAULTS_FALLBACK_NOTICE

    def _create_default_settings(self) -> Settings:
        return Settings(root=self._root, db=_NONEXISTENT_PATH, baseline=_NONEXISTENT_PATH)

    def _report_once(self, error_message: str, fallback_notice: str = "") -> None:
        if error_message not in self._reported_errors | self._previous_errors:
            self._show_warning(f"{error_message.removesuffix('.')}. {fallback_notice}".strip())
        self._reported_errors.add(error_message)


def _get_file_signature(file: Path) -> tuple[int, ...] | None:
    """Return the inode, modification time and size of `file`, or None if `stat` fails."""
    try:
        stat_result = file.stat()
    except OSError, ValueError:
        return None
    return stat_result.st_ino, stat_result.st_mtime_ns, stat_result.st_size
