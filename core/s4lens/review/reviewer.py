"""Review of files, directories and editor buffers against the current graph revision."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from s4lens.abap.files import create_unit
from s4lens.abap.loader import ProgramLoader
from s4lens.abap.program import Program
from s4lens.domain.findings import Review, Use
from s4lens.review.baseline import exclude_accepted_findings, suppress_accepted_findings
from s4lens.review.batches import map_files, review_files, review_in_worker
from s4lens.review.discovery import contains_source, find_source_files, is_excluded
from s4lens.review.engine import RuleEngine
from s4lens.review.use_lookup import find_use_at
from s4lens.settings import Settings
from s4lens.verdicts.repository import VerdictRepository

_MAX_CACHED_BUFFERS = 4


class Reviewer:
    """The entry point for reviews. It rebuilds its rule engine when the graph changes."""

    def __init__(self, repository: VerdictRepository, settings: Settings) -> None:
        self._repository = repository
        self.settings = settings
        self._loader = ProgramLoader()
        self._parse_unit = lru_cache(_MAX_CACHED_BUFFERS)(create_unit)
        self._get_engine_for_revision = lru_cache(1)(
            lambda _revision: RuleEngine(repository, settings)
        )

    def check_paths(
        self, paths: Sequence[Path], *, include_hints: bool = False, use_baseline: bool = True
    ) -> Review:
        """Review the source files under `paths`, listing unread ones in `Review.skipped`.

        `include_hints` adds findings of hint severity; `use_baseline` suppresses those in the
        baseline.
        """
        engine = self._get_engine()
        files, unread_files = find_source_files(paths, self.settings)
        file_reviews = map_files(
            files,
            self.settings.workers,
            local_task=partial(review_files, engine, self._loader, include_hints),
            worker_task=partial(review_in_worker, self.settings, include_hints),
        )
        review = merge_reviews([Review(skipped=tuple(unread_files)), *file_reviews])
        has_source = bool(review.findings) or contains_source(paths, self.settings)
        review = replace(review, has_source=has_source, has_knowledge=engine.has_knowledge)
        return self._apply_baseline(review) if use_baseline else review

    def check_source(
        self, text: str, path: str = "", *, include_hints: bool = False, use_baseline: bool = True
    ) -> Review:
        """Review `text` as the content of `path`. The review is empty if `path` is excluded.

        Includes are resolved only if `path` is absolute. `include_hints` adds findings of hint
        severity; `use_baseline` suppresses those in the baseline, if `path` is given.
        """
        if path and is_excluded(Path(path), self.settings):
            return Review()
        review = self._get_engine().review_program(
            self._build_program(text, path), path, include_hints=include_hints
        )
        return self._apply_baseline(review) if use_baseline and path else review

    def find_use_at(self, text: str, line: int, column: int, path: str = "") -> Use | None:
        """Return the object, field or note number at the 1-based `line` and `column` of `text`.

        Return None if there is none. Includes are resolved only if `path` is absolute.
        """
        self._repository.refresh()
        return find_use_at(self._build_program(text, path), self._repository, line, column)

    def has_knowledge(self) -> bool:
        """Return whether there is built-in knowledge, an ingested verdict or an override.

        For the target `cloud`, the cloud catalog suffices.
        """
        return self._get_engine().has_knowledge

    def _get_engine(self) -> RuleEngine:
        return self._get_engine_for_revision(self._repository.refresh())

    def _build_program(self, text: str, path: str) -> Program:
        file = Path(path)
        unit = self._parse_unit(text, file.name)
        return self._loader.create_program(unit, file) if file.is_absolute() else Program(unit)

    def _apply_baseline(self, review: Review) -> Review:
        new_findings = exclude_accepted_findings(
            review.findings, self.settings.baseline, self.settings.root
        )
        return suppress_accepted_findings(review, new_findings)


def merge_reviews(reviews: Sequence[Review]) -> Review:
    """Return one review with the entries and summed counts of `reviews`.

    It has source if any review has. It has knowledge if all reviews that read files have or, if
    none read a file, if all have.
    """
    if len(reviews) == 1:
        return reviews[0]
    reviews_with_source = [review for review in reviews if review.files] or reviews
    return Review(
        findings=tuple(chain.from_iterable(review.findings for review in reviews)),
        skipped=tuple(chain.from_iterable(review.skipped for review in reviews)),
        files=sum(review.files for review in reviews),
        lines=sum(review.lines for review in reviews),
        accepted=sum(review.accepted for review in reviews),
        suppressed=tuple(chain.from_iterable(review.suppressed for review in reviews)),
        warnings=tuple(dict.fromkeys(text for review in reviews for text in review.warnings)),
        has_source=any(review.has_source for review in reviews),
        has_knowledge=all(review.has_knowledge for review in reviews_with_source),
    )
