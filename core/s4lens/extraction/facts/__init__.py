"""Extraction of typed facts about ABAP objects from sentences, lists and tables."""
