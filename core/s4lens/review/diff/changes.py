"""Review restricted to the findings introduced since a git revision."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from s4lens.domain.findings import LINE_ENDING_PATTERN, Finding, Review, Severity, SuppressedFinding
from s4lens.errors import InputError
from s4lens.files.encoding import decode_bytes
from s4lens.review.baseline import exclude_accepted_findings, suppress_accepted_findings
from s4lens.review.diff.git import GitRepository, compute_hunks
from s4lens.review.discovery import contains_source, find_source_files
from s4lens.review.reviewer import Reviewer
from s4lens.settings import Settings


class _BaseVersion(NamedTuple):
    repository_root: Path
    blob_id: str | None  # None for a new file


class _FileDiff(NamedTuple):
    """The base text and changed line ranges of a file that exists in the base revision."""

    old_text: str
    hunks: list[tuple[int, int]]  # (first line, line count), from `compute_hunks`

    def overlaps_lines(self, first_line: int, last_line: int) -> bool:
        return any(
            start <= last_line and first_line < start + length
            if length
            else first_line <= start < last_line
            for start, length in self.hunks
        )


def check_changes(
    reviewer: Reviewer,
    settings: Settings,
    base_revision: str,
    paths: Sequence[Path],
    *,
    include_hints: bool,
    use_baseline: bool,
) -> Review:
    """Review `paths` with `reviewer`, keeping findings introduced since `base_revision`.

    Changes are commits since the merge base, uncommitted edits and untracked files. `include_hints`
    adds findings of hint severity; `use_baseline` suppresses the findings in `settings.baseline`.
    Raise `InputError` if a path does not exist or git cannot compare it with `base_revision`.
    """
    files, unread_files = find_source_files(paths, settings)
    base_versions = _find_changed_files(
        base_revision, paths, [*files, *(Path(entry.path) for entry in unread_files)]
    )
    review = reviewer.check_paths(
        [file for file in files if file in base_versions],
        include_hints=include_hints,
        use_baseline=False,
    )
    suppressed_findings = [entry.finding for entry in review.suppressed]
    reported_paths = {finding.path for finding in (*review.findings, *suppressed_findings)} | {
        entry.path for entry in review.unjudged_statements
    }
    diffs = _diff_files({path: base_versions[Path(path)] for path in reported_paths})
    existing_findings, introduced_findings = _partition_findings(
        reviewer, review.findings, diffs, include_hints
    )
    skipped_entries = (
        *(entry for entry in unread_files if Path(entry.path) in base_versions),
        *(
            entry
            for entry in review.skipped
            if not (entry.line and entry.path in diffs)
            or diffs[entry.path].overlaps_lines(entry.line, entry.line)
        ),
    )
    review = replace(
        review,
        findings=tuple(introduced_findings),
        skipped=skipped_entries,
        suppressed=_select_new_suppressions(reviewer, review.suppressed, diffs, include_hints),
        has_source=bool(review.findings) or contains_source(paths, settings),
    )
    if not use_baseline:
        return review
    # Match existing findings to the baseline first, so that a copied statement is reported.
    new_findings = exclude_accepted_findings(
        [*existing_findings, *introduced_findings], settings.baseline, settings.root
    )
    return suppress_accepted_findings(review, new_findings)


def _select_new_suppressions(
    reviewer: Reviewer,
    entries: Sequence[SuppressedFinding],
    diffs: dict[str, _FileDiff],
    include_hints: bool,
) -> tuple[SuppressedFinding, ...]:
    """Return the `entries` whose statement changed, or was not suppressed in the base revision."""

    @cache
    def get_base_fingerprints(path: str) -> set[str]:
        review = _review_base_version(reviewer, path, diffs[path], include_hints)
        return {entry.finding.fingerprint for entry in review.suppressed}

    def is_new(finding: Finding) -> bool:
        return (
            finding.path not in diffs
            or diffs[finding.path].overlaps_lines(finding.first_line, finding.last_line)
            or finding.fingerprint not in get_base_fingerprints(finding.path)
        )

    return tuple(entry for entry in entries if is_new(entry.finding))


def _review_base_version(
    reviewer: Reviewer, path: str, diff: _FileDiff, include_hints: bool
) -> Review:
    return reviewer.check_source(
        diff.old_text, os.path.abspath(path), include_hints=include_hints, use_baseline=False
    )


def _partition_findings(
    reviewer: Reviewer,
    findings: Sequence[Finding],
    diffs: dict[str, _FileDiff],
    include_hints: bool,
) -> tuple[list[Finding], list[Finding]]:
    """Split `findings` into those that already existed and those that the changes introduced.

    A change can introduce a finding in an unchanged statement, for example by deleting a SORT.
    """

    @cache
    def get_base_finding_keys(path: str) -> set[tuple[str, Severity]]:
        review = _review_base_version(reviewer, path, diffs[path], include_hints)
        return {(finding.fingerprint, finding.severity) for finding in review.findings}

    existing_findings: list[Finding] = []
    introduced_findings: list[Finding] = []
    for finding in findings:
        is_preexisting = (
            finding.path in diffs
            and not diffs[finding.path].overlaps_lines(finding.first_line, finding.last_line)
            and (finding.fingerprint, finding.severity) in get_base_finding_keys(finding.path)
        )
        (existing_findings if is_preexisting else introduced_findings).append(finding)
    return existing_findings, introduced_findings


def _find_changed_files(
    base_revision: str, paths: Sequence[Path], files: Sequence[Path]
) -> dict[Path, _BaseVersion]:
    if missing_paths := [str(path) for path in paths if not path.exists()]:
        raise InputError(f"{missing_paths[0]} does not exist.")
    find_root = cache(GitRepository.find_root)
    roots = {find_root(path if path.is_dir() else path.parent) for path in paths}
    base_versions = {
        file: _BaseVersion(root, blob_id)
        for root in roots
        for file, blob_id in GitRepository(root).list_changed_files(base_revision).items()
    }
    resolve_path = cache(Path.resolve)
    real_paths = {file: resolve_path(file.parent) / file.name for file in files}
    return {
        file: base_versions[real_paths[file]] for file in files if real_paths[file] in base_versions
    }


def _diff_files(base_versions: dict[str, _BaseVersion]) -> dict[str, _FileDiff]:
    diffs: dict[str, _FileDiff] = {}
    for root in {version.repository_root for version in base_versions.values() if version.blob_id}:
        blob_ids = {
            path: blob_id
            for path, (file_root, blob_id) in base_versions.items()
            if blob_id and file_root == root
        }
        old_texts = [
            decode_bytes(data).text
            for data in GitRepository(root).read_blobs(list(blob_ids.values()))
        ]
        text_pairs = [
            (
                _normalize_for_diff(old_text),
                _normalize_for_diff(decode_bytes(Path(path).read_bytes()).text),
            )
            for path, old_text in zip(blob_ids, old_texts, strict=True)
        ]
        file_diffs = map(_FileDiff, old_texts, compute_hunks(text_pairs), strict=True)
        diffs.update(zip(blob_ids, file_diffs, strict=True))
    return diffs


def _normalize_for_diff(text: str) -> bytes:
    """Encode `text` as UTF-8, with each line stripped, prefixed with "|" and ended with LF.

    Line numbers match those of the review.
    """
    lines = LINE_ENDING_PATTERN.split(text)
    # The "|" prefix prevents a source line from being parsed as a diff header.
    return "".join(f"|{line.strip()}\n" for line in lines).encode(errors="replace")
