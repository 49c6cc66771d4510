"""Search baseline: embed the question with sentence-transformers and scan a matrix.

Usage: python _baseline_search.py ROW_COUNT QUESTION...
Prints each search's latency in ms. The matrix is random, since only its size affects latency.
"""

import sys
import time

import torch
from sentence_transformers import SentenceTransformer

model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
matrix = torch.rand(int(sys.argv[1]), 384)  # not NumPy, whose threads contend with torch's
for question in sys.argv[2:]:
    start_time = time.perf_counter()
    (matrix @ model.encode(question, convert_to_tensor=True, normalize_embeddings=True)).topk(5)
    print((time.perf_counter() - start_time) * 1000)
