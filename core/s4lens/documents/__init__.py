"""Parsing of document files into sections and chunks."""
