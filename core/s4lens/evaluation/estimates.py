"""Point estimates with 95% confidence intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_Z_SCORE = 1.96
_RESAMPLE_COUNT = 2000


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float
    questions: int


def estimate_mean(scores: Sequence[float]) -> Estimate:
    """Return the mean of `scores` with a 95% confidence interval.

    Binary scores use the Wilson interval, since the bootstrap degenerates near 0 and 1. Other
    scores use the bootstrap.
    """
    if not set(scores) <= {0, 1}:
        return _build_bootstrap_estimate(
            float(np.mean(scores)), _draw_bootstrap_samples(scores).mean(axis=1), len(scores)
        )
    sample_count, proportion = len(scores), sum(scores) / len(scores)
    scale = 1 + _Z_SCORE**2 / sample_count
    center = (proportion + _Z_SCORE**2 / (2 * sample_count)) / scale
    margin = (
        _Z_SCORE
        * math.sqrt(
            proportion * (1 - proportion) / sample_count + _Z_SCORE**2 / (4 * sample_count**2)
        )
        / scale
    )
    return Estimate(proportion, max(center - margin, 0), min(center + margin, 1), sample_count)


def estimate_percentile(values: Sequence[float], percent: int) -> Estimate:
    """Return percentile `percent` of `values` with a 95% bootstrap confidence interval."""
    bootstrap_statistics = np.percentile(_draw_bootstrap_samples(values), percent, axis=1)
    return _build_bootstrap_estimate(
        float(np.percentile(values, percent)), bootstrap_statistics, len(values)
    )


def _draw_bootstrap_samples(values: Sequence[float]) -> np.ndarray:
    """Resample `values` with replacement, deterministically and independently of their order."""
    return np.random.default_rng(0).choice(sorted(values), (_RESAMPLE_COUNT, len(values)))


def _build_bootstrap_estimate(
    value: float, bootstrap_statistics: np.ndarray, sample_count: int
) -> Estimate:
    low, high = np.percentile(bootstrap_statistics, [2.5, 97.5])
    return Estimate(value, float(low), float(high), sample_count)
