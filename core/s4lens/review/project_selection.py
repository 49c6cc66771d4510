"""Assignment of the paths of a run to projects, each with its own settings and database."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from s4lens.project_warnings import describe_unused_baseline
from s4lens.projects import (
    DEFAULT_BASELINE_PATH,
    DEFAULT_DATABASE_PATH,
    SETTINGS_FILE_NAME,
    find_git_root,
    find_project_root,
    get_start_directory,
    iter_nested_roots,
)
from s4lens.settings import Settings


class ProjectPaths(NamedTuple):
    """The `paths` to review with `settings`, whose `nested_roots` belong to other projects."""

    settings: Settings
    paths: list[Path]


class ProjectSelector:
    """The project lookup for the current working directory, with `flags` as setting overrides."""

    def __init__(self, flags: Mapping[str, object]) -> None:
        self._working_directory = Path.cwd()
        self._default_root = find_project_root(self._working_directory)
        self._flags = flags

    def load_settings(self, paths: Sequence[Path]) -> Settings:
        """Return the settings of the first project in `paths`, with the warnings of all projects.

        The result's `checked_paths` are the absolute `paths`. If `paths` is empty, return the
        settings of the working directory's project.
        """
        if not paths:
            return self._load_project(self._working_directory)
        projects = self.split_paths(paths)
        warnings = (warning for project in projects for warning in project.settings.warnings)
        return replace(
            projects[0].settings,
            checked_paths=tuple(path.absolute() for path in paths),
            nested_roots=(),
            warnings=tuple(dict.fromkeys(warnings)),
        )

    def split_paths(
        self, paths: Sequence[Path], *, enter_repositories: bool = True
    ) -> list[ProjectPaths]:
        """Group `paths`, and the projects nested in them, by the settings that apply.

        A path outside every project and git repository belongs to the working directory's project.
        A nested project gets no group if the enclosing project excludes it, or if it is a git
        repository and `enter_repositories` is false.
        """
        from s4lens.review.discovery import is_excluded

        load_project = cache(self._load_project)
        groups: dict[Settings, _ProjectGroup] = {}

        def add_path(path: Path, outer_group: _ProjectGroup | None) -> None:
            settings = load_project(get_start_directory(path))
            group = groups.setdefault(get_project_key(settings), _ProjectGroup(settings))
            group.warnings.update(dict.fromkeys(settings.warnings))
            if settings.baseline == settings.root / DEFAULT_BASELINE_PATH:
                warnings = describe_unused_baseline(settings.baseline, self._working_directory)
                group.warnings.update(dict.fromkeys(warnings))
            if group is not outer_group:
                group.paths[path] = None
                if outer_group:
                    outer_group.nested_roots.append(Path(os.path.abspath(path)))
            for nested_path in iter_nested_roots(path):
                nested_root = Path(os.path.abspath(nested_path))
                is_entered = enter_repositories or find_git_root(nested_root) != nested_root
                if is_entered and not is_excluded(nested_path, settings):
                    add_path(nested_path, group)

        for path in paths:
            add_path(path, None)
        return [group.to_project_paths() for group in groups.values()]

    def _load_project(self, directory: Path) -> Settings:
        root = find_project_root(directory, self._default_root)
        settings = Settings.load_project(
            root, [directory, self._working_directory], self._flags, self._working_directory
        )
        if root == self._default_root or any(
            os.path.isfile(root / name) for name in (SETTINGS_FILE_NAME, DEFAULT_DATABASE_PATH)
        ):
            return settings
        # A git repository without s4lens files shares the working directory's baseline, whose
        # entries are keyed by path and so cannot apply to another project's files.
        default_settings = Settings.load_project(
            self._default_root, [], self._flags, self._working_directory
        )
        if os.path.isfile(settings.baseline) and not os.path.isfile(default_settings.baseline):
            return settings
        return replace(
            settings,
            root=default_settings.root,
            baseline=default_settings.baseline,
            confined_paths=settings.confined_paths + default_settings.confined_paths,
        )


def get_project_key(settings: Settings) -> Settings:
    """Return a comparison key: `settings` with checked paths, confined paths and warnings reset.

    The database path is also reset if the file does not exist.
    """
    return replace(
        settings,
        db=settings.db if os.path.lexists(settings.db) else Path(),
        checked_paths=(),
        confined_paths=(),
        warnings=(),
    )


class _ProjectGroup:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.paths: dict[Path, None] = {}
        self.warnings: dict[str, None] = {}
        self.nested_roots: list[Path] = []

    def to_project_paths(self) -> ProjectPaths:
        settings = replace(
            self._settings, warnings=tuple(self.warnings), nested_roots=tuple(self.nested_roots)
        )
        return ProjectPaths(settings, list(self.paths))
