"""Impact analysis of a whole code base."""
