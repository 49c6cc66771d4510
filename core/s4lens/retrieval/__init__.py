"""Retrieval of passages and their subgraph for a question."""
