"""The abstention decision and the messages that report it."""
