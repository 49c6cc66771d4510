"""Reviews of paths from several projects, each with its own verdicts, settings and baseline."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from s4lens.domain.findings import Review
from s4lens.errors import InputError
from s4lens.review.baseline import write_baseline
from s4lens.review.discovery import find_source_files
from s4lens.review.output_guard import validate_baseline_output
from s4lens.review.project_selection import ProjectSelector, get_project_key
from s4lens.review.reviewer import Reviewer, merge_reviews
from s4lens.settings import Settings
from s4lens.store.database import Database
from s4lens.verdicts.repository import VerdictRepository

_MAX_CACHED_PROJECTS = 8

log = logging.getLogger(__name__)


class ReviewedProject(NamedTuple):
    """The `paths` of one project, with its `settings` and its `reviewer`."""

    reviewer: Reviewer
    settings: Settings
    paths: Sequence[Path]


class ProjectReviewer:
    """A dispatcher of paths to projects. Without a `selector`, `reviewer` reviews every path."""

    def __init__(
        self, reviewer: Reviewer, settings: Settings, selector: ProjectSelector | None
    ) -> None:
        self._reviewer = reviewer
        self._settings = settings
        self._selector = selector
        self._reported_warnings = set(settings.warnings)
        self._get_reviewer: Callable[[Settings], Reviewer] = lru_cache(_MAX_CACHED_PROJECTS)(
            _create_reviewer
        )

    def check_paths(
        self, paths: Sequence[Path], *, include_hints: bool, use_baseline: bool
    ) -> Review:
        """Review `paths`, each with its project's settings, and return the merged review.

        `include_hints` and `use_baseline` are as in `Reviewer.check_paths`.
        """
        return merge_reviews(
            [
                project.reviewer.check_paths(
                    project.paths, include_hints=include_hints, use_baseline=use_baseline
                )
                for project in self._iter_projects(paths)
            ]
        )

    def check_changes(
        self, base_revision: str, paths: Sequence[Path], *, include_hints: bool, use_baseline: bool
    ) -> Review:
        """Return the merged review of the changes in `paths` since `base_revision`.

        Nested git repositories are not searched, because they lack that revision. `include_hints`
        and `use_baseline` are as in `Reviewer.check_paths`.
        """
        from s4lens.review.diff.changes import check_changes

        return merge_reviews(
            [
                check_changes(
                    project.reviewer,
                    project.settings,
                    base_revision,
                    project.paths,
                    include_hints=include_hints,
                    use_baseline=use_baseline,
                )
                for project in self._iter_projects(paths, enter_repositories=False)
            ]
        )

    def list_source_files(self, paths: Sequence[Path]) -> list[Path]:
        """Return the source files that `check_paths` reads for `paths`."""
        return [
            file
            for project in self._iter_projects(paths)
            for file in find_source_files(project.paths, project.settings).files
        ]

    def write_baselines(self, paths: Sequence[Path]) -> Review:
        """Write the findings under `paths` to each project's baseline; return the merged review.

        Projects without source code are skipped. Raise `InputError` if that skips all of them, a
        project has no knowledge, several projects share a baseline, or a baseline is invalid or may
        not be written.
        """
        projects_by_baseline = defaultdict(list)
        for project in self._iter_projects(paths):
            validate_baseline_output(project.settings)
            projects_by_baseline[project.settings.baseline].append(project)
        for baseline, projects in projects_by_baseline.items():
            if len({project.settings.root for project in projects}) > 1:
                raise InputError(
                    f"Several projects cannot share the baseline {baseline}. "
                    "Write one baseline for each."
                )
        reviews = {
            baseline: merge_reviews(
                [
                    project.reviewer.check_paths(project.paths, use_baseline=False)
                    for project in projects
                ]
            )
            for baseline, projects in projects_by_baseline.items()
        }
        # If no project has source code, `write_baseline` raises the error for the first.
        for baseline in [key for key, review in reviews.items() if review.has_source] or reviews:
            projects = projects_by_baseline[baseline]
            checked_paths = [path for project in projects for path in project.paths]
            write_baseline(reviews[baseline], checked_paths, baseline, projects[0].settings.root)
            if baseline != self._settings.baseline:
                log.warning("Wrote the baseline of another project to %s.", baseline)
        return merge_reviews(list(reviews.values()))

    def split_review(self, review: Review) -> Iterator[tuple[Reviewer, Review]]:
        """Yield each project's reviewer with the findings of `review` in that project."""
        paths = [Path(path) for path in dict.fromkeys(finding.path for finding in review.findings)]
        projects = list(self._iter_projects(paths))
        for project in projects:
            if len(projects) == 1:
                yield project.reviewer, review
            else:
                project_paths = set(map(str, project.paths))
                findings = tuple(
                    finding for finding in review.findings if finding.path in project_paths
                )
                yield project.reviewer, replace(review, findings=findings)

    def _iter_projects(
        self, paths: Sequence[Path], *, enter_repositories: bool = True
    ) -> Iterator[ReviewedProject]:
        if not (self._selector and paths):
            yield ReviewedProject(self._reviewer, self._settings, paths)
            return
        projects = self._selector.split_paths(paths, enter_repositories=enter_repositories)
        for settings, project_paths in projects:
            for warning in settings.warnings:
                if warning not in self._reported_warnings:
                    self._reported_warnings.add(warning)
                    log.warning("%s", warning)
            if get_project_key(settings) == get_project_key(self._settings):
                yield ReviewedProject(self._reviewer, self._settings, project_paths)
            else:
                settings = replace(settings, checked_paths=self._settings.checked_paths)
                yield ReviewedProject(self._get_reviewer(settings), settings, project_paths)


def _create_reviewer(settings: Settings) -> Reviewer:
    database = Database(settings.db, builtin=settings.builtin)
    return Reviewer(VerdictRepository(database, settings), settings)
