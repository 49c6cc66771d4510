"""Direct answers from the typed edges of the graph."""
