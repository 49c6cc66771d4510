"""Rendering of results as Block Kit blocks, without network I/O."""
