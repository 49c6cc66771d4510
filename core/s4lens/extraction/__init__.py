"""Extraction of entities, triples and typed facts from text."""
