"""Application of fixes to files, preserving encoding, line endings and permissions."""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from s4lens.domain.findings import Finding, Review, Severity
from s4lens.errors import InputError
from s4lens.files.atomic_write import replace_atomically
from s4lens.files.encoding import decode_bytes
from s4lens.review.apply.rewrite import RewriteResult, rewrite_source
from s4lens.review.output_guard import validate_source_output
from s4lens.review.reviewer import Reviewer
from s4lens.settings import Settings


@dataclass(frozen=True, slots=True)
class FixedFile:
    """The result of fixing one file: the fix count and the text before and after, or a refusal."""

    path: str
    fixes: int = 0
    before: str = ""
    after: str = ""
    refusal: str | None = None  # the reason if the file could not be modified


def fix_source(
    reviewer: Reviewer, text: str, path: str, *, allow_unsafe: bool, review: Review | None = None
) -> str:
    """Return `text`, the content of `path`, with the safe fixes of `review` applied.

    `reviewer` rechecks the text after each pass, and supplies `review` if it is None.
    `allow_unsafe` also applies unsafe fixes.
    """
    reported_findings = (review or reviewer.check_source(text, path)).findings
    return _fix_text(reviewer, text, path, reported_findings, allow_unsafe).text


def fix_files(
    reviewer: Reviewer, review: Review, *, allow_unsafe: bool, should_write: bool
) -> list[FixedFile]:
    """Apply the safe fixes of `review` to its files, rechecking with `reviewer` after each pass.

    Return the files that have applied fixes or could not be modified. `allow_unsafe` also applies
    unsafe fixes. If `should_write` is false, nothing is saved.
    """
    findings_by_path = defaultdict(list)
    for finding in review.findings:
        findings_by_path[finding.path].append(finding)
    results = (
        _fix_file(reviewer, path, findings, allow_unsafe, should_write)
        for path, findings in findings_by_path.items()
        if any(finding.fix and (finding.fix.safe or allow_unsafe) for finding in findings)
    )
    return [result for result in results if result.fixes or result.refusal]


def _fix_text(
    reviewer: Reviewer,
    text: str,
    path: str,
    reported_findings: Sequence[Finding],
    allow_unsafe: bool,
) -> RewriteResult:
    include_hints = any(finding.severity is Severity.HINT for finding in reported_findings)

    def get_findings(source: str) -> Sequence[Finding]:
        return reviewer.check_source(
            source, path, include_hints=include_hints, use_baseline=False
        ).findings

    return rewrite_source(
        text, get_findings, allow_unsafe=allow_unsafe, selected_findings=reported_findings
    )


def _fix_file(
    reviewer: Reviewer,
    path: str,
    reported_findings: Sequence[Finding],
    allow_unsafe: bool,
    should_write: bool,
) -> FixedFile:
    # Resolving includes requires an absolute path.
    absolute_path = os.path.abspath(path)
    return rewrite_file(
        path,
        lambda text: _fix_text(reviewer, text, absolute_path, reported_findings, allow_unsafe),
        reviewer.settings,
        should_write=should_write,
    )


def rewrite_file(
    path: str, transform: Callable[[str], RewriteResult], settings: Settings, *, should_write: bool
) -> FixedFile:
    """Apply `transform` to the text of `path`, and return the text before and after.

    Save the new text if `should_write` is true and `transform` reports a fix. Encoding, I/O and
    input errors, such as a symlink that leaves the project of `settings`, are returned in
    `FixedFile.refusal` instead of being raised.
    """
    try:
        original_bytes = Path(path).read_bytes()
        decoded_file = decode_bytes(original_bytes)
        if decoded_file.encode(decoded_file.text) != original_bytes:
            raise InputError(f"Re-encoding the file as {decoded_file.encoding} is not lossless.")
        result = transform(decoded_file.text)
        fixed_bytes = decoded_file.encode(result.text)
        if should_write and result.fix_count:
            validate_source_output(Path(path), settings)
            _save_if_unchanged(Path(path), original_bytes, fixed_bytes)
    except UnicodeError:
        return FixedFile(path, refusal="The file's encoding cannot represent the fixed text.")
    except OSError as error:
        return FixedFile(path, refusal=f"{error.strerror}.")
    except InputError as error:
        return FixedFile(path, refusal=str(error))
    # Include the BOM so that a diff of the two texts applies to the file.
    bom = decoded_file.bom.decode(decoded_file.encoding, "ignore")
    return FixedFile(path, result.fix_count, bom + decoded_file.text, bom + result.text)


def _save_if_unchanged(file: Path, original_bytes: bytes, new_bytes: bytes) -> None:
    # An atomic replace checks only the directory's permissions, so check the file's explicitly.
    if not (file.stat().st_mode & stat.S_IWUSR and os.access(file, os.W_OK)):
        raise InputError("The file is read-only.")
    with replace_atomically(file) as temporary_path:
        temporary_path.write_bytes(new_bytes)
        if file.read_bytes() != original_bytes:
            raise InputError("Another process modified the file while fixes were being applied.")
