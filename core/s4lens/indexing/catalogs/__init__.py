"""Catalogs: structured object lists that are converted to facts without an NLP model."""

from s4lens.indexing.catalogs.reader import Catalog, read_catalog

__all__ = ["Catalog", "read_catalog"]
