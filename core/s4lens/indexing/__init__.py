"""The indexing pipeline, which builds and updates the graph from documents."""
