"""Term, vector and link indexes of one graph."""
