"""LLM answer generation, with validation of each reply against the evidence."""
