"""Derivation of an object's verdict from the facts in the graph."""
