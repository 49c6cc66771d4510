"""Validation of output paths, so that commands do not overwrite sources or project files."""

import os
from collections.abc import Iterable
from pathlib import Path

from s4lens.errors import InputError
from s4lens.files.output import (
    is_same_file,
    is_stream,
    validate_confined,
    validate_link_target,
    validate_replaceable,
)
from s4lens.projects import find_git_root, get_start_directory
from s4lens.settings import Settings
from s4lens.store.database import Database

# Default report names start with this prefix. Old databases may list such reports as documents.
_GENERATED_NAME_PREFIX = "s4lens-"
# s4lens writes none of these formats, so such a file is never an earlier output.
_DOCUMENT_SUFFIXES = (".doc", ".docx", ".pdf", ".ppt", ".pptx", ".xls", ".xlsm")


def validate_output(
    path: Path,
    settings: Settings,
    database: Database,
    inputs: Iterable[Path] = (),
    *,
    is_default: bool = False,
    is_source: bool = False,
) -> None:
    """Raise `InputError` unless a report or export may be written to `path`.

    `path` must not be a database, a settings file, a file named by `settings` or `inputs`, an
    Office or PDF document of `_DOCUMENT_SUFFIXES`, a document ingested into `database` (except an
    earlier report) or, unless `is_source`, a source file. A symlink must not lead out of the
    project. If `is_default`, `path` must not be a symlink, leave the working directory or be inside
    `.git`.
    """
    if is_default:
        validate_confined(path, Path.cwd(), "Delete the link, or pass another output path.")
    if is_stream(path):
        return
    roots = [*_list_roots(settings), Path.cwd()]
    if os.path.islink(path) and any(map(path.parent.resolve().is_relative_to, roots)):
        validate_link_target(path, roots)
    protected_paths = {
        settings.baseline: "the baseline",
        **dict.fromkeys(inputs, "an input of this command"),
        **_describe_project_files(settings),
    }
    validate_replaceable(path, protected_paths)
    if os.path.isfile(path):
        if path.suffix.lower() in _DOCUMENT_SUFFIXES:
            raise InputError(f"Cannot write {path}: it is a document. Choose another path.")
        if not is_source:
            _validate_not_source(path, settings)
        if not path.resolve().name.startswith(_GENERATED_NAME_PREFIX):
            validate_replaceable(path, _describe_documents(database))


def validate_baseline_output(settings: Settings) -> None:
    """Raise `InputError` unless the baseline of `settings` may be written."""
    if settings.baseline in settings.confined_paths:
        validate_confined(settings.baseline, settings.root, "To write it, pass --baseline FILE.")
    validate_replaceable(settings.baseline, _describe_project_files(settings))
    if os.path.isfile(settings.baseline):
        _validate_not_source(settings.baseline, settings)


def validate_database_output(settings: Settings) -> None:
    """Raise `InputError` if the database of `settings` or a side file fails `validate_confined`.

    A database path from a flag or an environment variable is not checked.
    """
    if settings.db not in settings.confined_paths:
        return
    advice = "To write it, name the database with --db or S4LENS_DB."
    directory, prefixes = settings.db.parent, (f"{settings.db.stem}.", f"{settings.db.name}-")
    validate_confined(settings.db, settings.root, advice)
    for name in os.listdir(directory) if os.path.isdir(directory) else ():
        if name.startswith(prefixes) or (name == ".gitignore" and directory != settings.root):
            validate_confined(directory / name, settings.root, "Delete the link.")


def validate_source_output(path: Path, settings: Settings) -> None:
    """Raise `InputError` if the source `path` resolves outside its project through a symlink.

    The project is the git repository of `path` if `settings.root` is outside that repository.
    Otherwise it is `settings.root` and the directories in `settings.checked_paths`.
    """
    git_root = find_git_root(get_start_directory(path))
    if git_root and not settings.root.resolve().is_relative_to(git_root.resolve()):
        validate_link_target(path, [git_root])
    else:
        validate_link_target(path, _list_roots(settings))


def _list_roots(settings: Settings) -> list[Path]:
    directories = (settings.root, *filter(os.path.isdir, settings.checked_paths))
    return [directory.resolve() for directory in directories]


def _describe_project_files(settings: Settings) -> dict[Path, str]:
    from s4lens.store.connections import get_wal_and_shm_paths
    from s4lens.store.conversations import ConversationStore

    configured_paths = (*settings.vocabulary, settings.schema, settings.ca_bundle)
    return {
        **dict.fromkeys(filter(None, configured_paths), "a file that the settings name"),
        **dict.fromkeys(get_wal_and_shm_paths(settings.db), "a side file of the database"),
        ConversationStore(settings.db, settings.slack_retention_days).path: "the bot's database",
        settings.db: "the database itself",
    }


def _describe_documents(database: Database) -> dict[Path, str]:
    from s4lens.store.inventory import list_document_keys, list_files

    if database.path is None:
        return {}
    document_paths = {path for path, _ in list_document_keys(database)}
    # The relative path identifies the document after the project was moved or copied.
    paths = (
        path
        for record in list_files(database)
        if record.path in document_paths
        for path in (record.path, database.path.resolve().parent / record.relative_path)
    )
    # Accessing a UNC path from a copied database would make Windows authenticate to its host.
    local_paths = (Path(path) for path in paths if str(path)[:2] not in ("//", "\\\\"))
    return dict.fromkeys(local_paths, "an ingested document")


def _validate_not_source(path: Path, settings: Settings) -> None:
    from s4lens.abap.files import detect_dialect_by_name
    from s4lens.review.discovery import find_source_files

    files, unread_files = find_source_files(settings.checked_paths, settings)
    code_files = (*files, *(Path(entry.path) for entry in unread_files))
    if detect_dialect_by_name(path.resolve().name) or any(
        is_same_file(file, path) for file in code_files
    ):
        raise InputError(f"Cannot write {path}: it is a source file. Choose another path.")
