"""One ranking strategy for each search mode."""
