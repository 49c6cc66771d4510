"""Model-free PDF parsing: structure inferred from the positions of words and ruling lines."""
