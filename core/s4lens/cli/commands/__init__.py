"""Subcommands. Each module defines one click command named `command`."""
