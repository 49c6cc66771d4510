"""Generator of a large database from the Simplification List.

Synthetic chunks consist of sampled sentences and of sampled vectors with added noise. Each chunk
has three embedding windows, and mentions its own generated name and the hub entity MATNR. All but
the first also mention an earlier chunk's name.
"""

import shutil
from pathlib import Path

import numpy as np

from s4lens.models.embedder import Vectors
from s4lens.store.database import Database
from s4lens.store.inventory import get_vector_space
from s4lens.store.records import DocumentRecord, VectorSpace
from s4lens.store.rows import ChunkRow, SectionRows
from s4lens.store.vectors import decode_windows, encode_windows
from s4lens.store.writer import DatabaseWriter

_WINDOWS_PER_CHUNK, _CHUNKS_PER_SECTION, _CHUNKS_PER_DOCUMENT = 3, 5, 5000
# Added to each of 384 dimensions; the cosine similarity with the source vector is about 0.7.
_NOISE_STANDARD_DEVIATION = 0.05


def build_synthetic_database(source_path: Path, target_path: Path, chunk_count: int) -> Path:
    """Copy `source_path` to `target_path`, add `chunk_count` chunks, and return `target_path`.

    The count is rounded up to whole sections. An existing `target_path` is returned unchanged.
    """
    if target_path.exists():
        return target_path
    source_database = Database(source_path, builtin=False)
    embedding_space = get_vector_space(source_database)
    texts = [text for (text,) in source_database.fetch_rows("SELECT text FROM chunks")]
    sentences = [line for text in texts for line in text.split("\n") if 60 < len(line) < 200]
    blobs = [blob for (blob,) in source_database.fetch_rows("SELECT vectors FROM chunk_vectors")]
    vectors, rng = decode_windows(blobs, embedding_space.dimensions), np.random.default_rng(0)
    temporary_path = shutil.copyfile(source_path, target_path.with_suffix(".draft"))
    with DatabaseWriter(temporary_path) as writer:
        for first_chunk_index in range(0, chunk_count, _CHUNKS_PER_DOCUMENT):
            section_starts = range(
                first_chunk_index,
                min(first_chunk_index + _CHUNKS_PER_DOCUMENT, chunk_count),
                _CHUNKS_PER_SECTION,
            )
            sections = (
                _generate_section(start, sentences, vectors, embedding_space, rng)
                for start in section_starts
            )
            document_name = f"synthetic-{first_chunk_index}"
            writer.store_rows(
                DocumentRecord(document_name, document_name, None, "extracted", None, ""), sections
            )
        writer.optimize_search_index()
    return temporary_path.replace(target_path)


def _generate_section(
    first_chunk_index: int,
    sentences: list[str],
    source_vectors: Vectors,
    embedding_space: VectorSpace,
    rng: np.random.Generator,
) -> SectionRows:
    rows = SectionRows(
        f"Synthetic {first_chunk_index}",
        str(first_chunk_index),
        [],
        [("MATNR", "object")],
        [],
        [],
        [],
    )
    rows.vector_space = embedding_space
    shape = (_CHUNKS_PER_SECTION * _WINDOWS_PER_CHUNK, embedding_space.dimensions)
    noise = rng.standard_normal(shape, np.float32) * _NOISE_STANDARD_DEVIATION
    windows = source_vectors[rng.integers(len(source_vectors), size=shape[0])] + noise
    for chunk_offset in range(_CHUNKS_PER_SECTION):
        names = [
            f"ZT{number:07}"
            for number in (
                first_chunk_index + chunk_offset,
                max(first_chunk_index + chunk_offset - 99, 0),
            )
        ]
        lines = [sentences[index] for index in rng.integers(len(sentences), size=2)]
        text = "\n".join([f"{names[0]} and {names[1]} hold MATNR.", *lines])
        rows.chunks.append(ChunkRow(text, "ppp", None))
        rows.chunk_vectors.append(
            encode_windows(windows[chunk_offset * _WINDOWS_PER_CHUNK :][:_WINDOWS_PER_CHUNK])
        )
        for name in dict.fromkeys([*names, "MATNR"]):
            if (name, "object") not in rows.entities:
                rows.entities.append((name, "object"))
            entity_index, start = rows.entities.index((name, "object")), text.index(name)
            rows.mentions.append((entity_index, False, chunk_offset, start, start + len(name)))
    return rows
