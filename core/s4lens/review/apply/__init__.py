"""Application of fixes to source text and files."""
