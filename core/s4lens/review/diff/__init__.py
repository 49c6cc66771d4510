"""Review of the changes since a git revision."""
