"""Repository-relative paths and stable fingerprints for CI report formats."""

import os
from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b

from s4lens.domain.findings import Finding, Review
from s4lens.files.portable_paths import shorten_paths


def resolve_repository_paths(review: Review) -> dict[str, str]:
    """Map each path in `review` to a unique, relative POSIX path, as `shorten_paths` does.

    Paths inside the working directory's repository are relative to its root.
    """
    return shorten_paths(review.paths)


def iter_fingerprinted_findings(
    review: Review, repository_paths: dict[str, str]
) -> Iterator[tuple[Finding, str]]:
    """Yield each finding in `review` with a unique fingerprint that ignores line numbers.

    `repository_paths` is the result of `resolve_repository_paths`.
    """
    occurrence_counts: Counter[str] = Counter()
    for finding in review.findings:
        key = f"{repository_paths[finding.path]}\0{finding.fingerprint}"
        occurrence_counts[key] += 1
        yield (
            finding,
            blake2b(os.fsencode(f"{key}\0{occurrence_counts[key]}"), digest_size=16).hexdigest(),
        )
