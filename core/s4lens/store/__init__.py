"""The SQLite storage layer."""
