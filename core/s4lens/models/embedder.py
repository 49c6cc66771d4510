"""The embedder base class."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from s4lens.models.windows import split_into_windows

Vectors = NDArray[np.float32]  # one L2-normalized row per text


class Embedder(ABC):
    """A thread-safe text encoder with two vector spaces, which are identical by default.

    Chunks are embedded in the chunk space, and entities and relations in the phrase space.
    """

    name: str  # the value of the `embedder` setting, also stored in the database

    @abstractmethod
    def embed(self, texts: Sequence[str]) -> Vectors:
        """Embed `texts` (questions or sentences) in the chunk space."""

    def embed_phrases(self, texts: Sequence[str]) -> Vectors:
        """Embed `texts` (entities, relations or questions) in the phrase space."""
        return self.embed(texts)

    def embed_chunks(self, chunks: Sequence[tuple[str, str]]) -> list[Vectors]:
        """Return one matrix per (title, text) pair in `chunks`, with one row per window."""
        windows_by_chunk = [split_into_windows(title, text) for title, text in chunks]
        vectors = self._embed_passages(
            [window for chunk_windows in windows_by_chunk for window in chunk_windows]
        )
        offsets = accumulate(map(len, windows_by_chunk), initial=0)
        return [vectors[start:end] for start, end in pairwise(offsets)]

    def _embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self.embed(texts)


def normalize_rows(matrix: NDArray[np.number]) -> Vectors:
    """Return a float32 copy of `matrix` with L2-normalized rows. Zero rows remain zero."""
    rows = matrix.astype(np.float32)
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-12)[:, None]
    return rows
