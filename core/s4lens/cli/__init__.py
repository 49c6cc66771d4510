"""The `s4lens` command-line interface."""
