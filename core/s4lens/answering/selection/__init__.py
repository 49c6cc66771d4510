"""Selection of the excerpts that an answer quotes."""
