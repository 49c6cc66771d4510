import numpy as np
import pytest

from s4lens.models.embedder import normalize_rows
from s4lens.store.vectors import decode_phrases, decode_windows, encode_phrases, encode_windows


@pytest.mark.parametrize("dimensions", [101, 384, 1536])
def test_quantization_has_expected_size_and_preserves_direction(dimensions):
    vectors = normalize_rows(np.random.default_rng(1).normal(size=(20, dimensions)))
    window_blob, phrase_blobs = encode_windows(vectors), encode_phrases(vectors)
    assert (len(window_blob), len(phrase_blobs[0])) == (20 * dimensions, (dimensions + 1) // 2)
    assert (decode_windows([window_blob], dimensions) * vectors).sum(axis=1).min() > 0.9999
    assert (decode_phrases(phrase_blobs, dimensions) * vectors).sum(axis=1).min() > 0.98
