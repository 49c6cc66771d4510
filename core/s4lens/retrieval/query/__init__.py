"""Analysis of a question against one graph's indexes."""
