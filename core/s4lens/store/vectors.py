"""Vector quantization: int8 for chunks, and 4 bits for entity names and relation texts.

Similarity depends only on direction, so no scale factor is stored.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from s4lens.models.embedder import Vectors, normalize_rows

# In standard deviations: the optimal step of a uniform 16-level quantizer for normal data.
_PHRASE_QUANTIZATION_STEP = 0.335


def encode_windows(windows: Vectors) -> bytes:
    """Quantize `windows`, the vectors of one chunk, to a single int8 blob."""
    max_magnitudes = np.maximum(np.abs(windows).max(axis=1, keepdims=True), 1e-12)
    return bytes(np.rint(windows * (127 / max_magnitudes)).astype(np.int8).tobytes())


def decode_windows(blobs: Sequence[bytes], dimensions: int) -> Vectors:
    """Decode `blobs` to unit vectors of `dimensions` components, in order.

    Each blob contributes `len(blob) // dimensions` rows.
    """
    return normalize_rows(np.frombuffer(b"".join(blobs), np.int8).reshape(-1, dimensions))


def encode_phrases(vectors: Vectors) -> list[bytes]:
    """Quantize entity or relation `vectors` to 4 bits per component. Return one blob per row."""
    scaled_vectors = vectors * (vectors.shape[1] ** 0.5 / _PHRASE_QUANTIZATION_STEP)
    levels = np.clip(np.floor(scaled_vectors) + 8, 0, 15).astype(np.uint8)
    levels = np.pad(levels, ((0, 0), (0, vectors.shape[1] % 2)))
    half_width = levels.shape[1] // 2
    return [row.tobytes() for row in levels[:, :half_width] << 4 | levels[:, half_width:]]


def decode_phrases(blobs: Sequence[bytes], dimensions: int) -> Vectors:
    """Decode each of the 4-bit `blobs` to a unit vector of `dimensions` components."""
    packed_levels = np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, (dimensions + 1) // 2)
    levels: NDArray[np.int8] = np.hstack([packed_levels >> 4, packed_levels & 15]).view(np.int8)
    return normalize_rows(levels[:, :dimensions] * 2 - 15)
