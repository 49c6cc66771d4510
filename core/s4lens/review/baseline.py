"""The baseline of accepted findings, keyed by statement fingerprint instead of line number."""

import json
import os
import stat
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from s4lens.domain.findings import Finding, Review, SuppressedFinding, Suppression
from s4lens.errors import InputError
from s4lens.files.output import open_output
from s4lens.files.portable_paths import mask_external_path

_FORMAT_VERSION = 1
_BaselineCounts = Mapping[str, Mapping[str, int]]  # file key -> entry -> occurrence count


def exclude_accepted_findings(
    findings: Iterable[Finding], baseline_path: Path, root: Path
) -> list[Finding]:
    """Return the `findings` that the baseline at `baseline_path`, if it exists, does not accept.

    The baseline's file keys are relative to `root`. Among identical findings, the earliest are
    accepted, up to the recorded count. Raise `InputError` if the baseline is unreadable or invalid.
    """
    if not (accepted_counts := _read_baseline(baseline_path)):
        return list(findings)
    remaining_by_path: dict[str, Counter[str]] = {}
    new_findings = []
    for finding in findings:
        if finding.path not in remaining_by_path:
            remaining_by_path[finding.path] = Counter(
                accepted_counts.get(_get_file_key(finding.path, root), {})
            )
        remaining_counts, entry = remaining_by_path[finding.path], _format_entry(finding)
        if remaining_counts[entry] > 0:
            remaining_counts[entry] -= 1
        else:
            new_findings.append(finding)
    return new_findings


def suppress_accepted_findings(review: Review, new_findings: Iterable[Finding]) -> Review:
    """Return `review` with its findings that are not in `new_findings` moved to `suppressed`.

    Findings are compared by identity. `Review.accepted` is set to the number moved.
    """
    new_ids = set(map(id, new_findings))
    accepted_findings = [
        SuppressedFinding(finding, Suppression.BASELINE)
        for finding in review.findings
        if id(finding) not in new_ids
    ]
    return replace(
        review,
        findings=tuple(finding for finding in review.findings if id(finding) in new_ids),
        accepted=len(accepted_findings),
        suppressed=(*review.suppressed, *accepted_findings),
    )


def write_baseline(
    review: Review, checked_paths: Iterable[Path], baseline_path: Path, root: Path
) -> None:
    """Write the findings of `review` to `baseline_path`, with file keys relative to `root`.

    Existing entries are kept for unread files and for files outside `checked_paths`. Raise
    `InputError` if the existing file is not a readable baseline, or if `review.has_source` or
    `review.has_knowledge` is false, because writing would erase valid entries.
    """
    if not (review.has_source and review.has_knowledge):
        problem = "No ABAP source was found" if review.has_knowledge else "There is no knowledge"
        raise InputError(f"{problem}, so the baseline was not written.")
    checked_keys = {_get_file_key(path, root) for path in checked_paths}
    unread_keys = {_get_file_key(entry.path, root) for entry in review.unread_files}
    entries_by_file = {
        file_key: entries
        for file_key, entries in _read_baseline(baseline_path).items()
        if _is_under_any(file_key, unread_keys) or not _is_under_any(file_key, checked_keys)
    }
    counts_by_path: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for finding in review.findings:
        counts_by_path[finding.path][_format_entry(finding)] += 1
    entries_by_file.update(
        (_get_file_key(path, root), entries) for path, entries in counts_by_path.items()
    )
    text = json.dumps(
        {"version": _FORMAT_VERSION, "files": entries_by_file}, indent=1, sort_keys=True
    )
    with open_output(baseline_path) as stream:
        stream.write(f"{text}\n".encode())


def _format_entry(finding: Finding) -> str:
    """Return the baseline entry for `finding`: its rule, object (if any) and fingerprint."""
    return " ".join(filter(None, (finding.rule, finding.object, finding.fingerprint)))


def _get_file_key(path: str | Path, root: Path) -> str:
    file = Path(path).absolute()
    # Resolve the directory, because an editor and a shell may use different symlinks to it.
    file = file.resolve() if file.is_dir() else file.parent.resolve() / file.name
    try:
        key = Path(os.path.relpath(file, root.resolve())).as_posix()
    except ValueError:  # on another Windows drive
        key = file.as_posix()
    return mask_external_path(key, is_directory=file.is_dir())


def _is_under_any(file_key: str, path_keys: set[str]) -> bool:
    parents = {parent.as_posix() for parent in Path(file_key).parents}
    if file_key.startswith("../"):
        parents.discard(".")
    return file_key in path_keys or not parents.isdisjoint(path_keys)


def _read_baseline(baseline_path: Path) -> _BaselineCounts:
    try:
        file_stat = baseline_path.stat()
    except FileNotFoundError, NotADirectoryError:
        return {}
    if not stat.S_ISREG(file_stat.st_mode):
        raise InputError(f"The baseline {baseline_path} is not a regular file.")
    cache_key = (file_stat.st_ino, file_stat.st_mtime_ns, file_stat.st_size)
    return _parse_baseline(baseline_path, cache_key) if file_stat.st_size else {}


@lru_cache(maxsize=4)
def _parse_baseline(baseline_path: Path, _cache_key: tuple[int, ...]) -> _BaselineCounts:
    """Parse `baseline_path`, cached by `_cache_key` because the editor checks on every edit."""
    try:
        content = json.loads(baseline_path.read_bytes())
        if content["version"] != _FORMAT_VERSION:
            raise InputError(f"The baseline {baseline_path} has an unsupported format version.")
        return {
            mask_external_path(file_key): {entry: int(count) for entry, count in entries.items()}
            for file_key, entries in content["files"].items()
        }
    except OSError as error:
        raise InputError(f"Cannot read the baseline {baseline_path}: {error.strerror}.") from None
    except ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError:
        raise InputError(
            f"{baseline_path} is not an s4lens baseline. If a merge corrupted it, delete it "
            "and run `s4lens check --write-baseline`."
        ) from None
