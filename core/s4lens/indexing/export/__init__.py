"""Export of the user graph to GraphML, CSV and Cypher."""

from s4lens.indexing.export.files import EXPORT_FORMATS, export_graph

__all__ = ["EXPORT_FORMATS", "export_graph"]
