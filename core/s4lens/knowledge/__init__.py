"""The data files of the built-in knowledge, and their schema."""
