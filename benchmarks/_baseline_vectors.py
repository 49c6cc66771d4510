"""Ingest baseline: split the text into chunks, embed them and save the matrix.

Usage: python _baseline_vectors.py INPUT_DIRECTORY CHUNK_CHARACTERS OUTPUT_PATH
"""

import sys
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

input_directory, chunk_size, output_path = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
chunk_overlap = chunk_size // 10
texts = [path.read_text(encoding="utf-8") for path in sorted(input_directory.glob("*.md"))]
chunks = [
    text[start : start + chunk_size]
    for text in texts
    for start in range(0, max(len(text) - chunk_overlap, 1), chunk_size - chunk_overlap)
]
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
np.save(output_path, model.encode(chunks, normalize_embeddings=True))
