"""Generation of migrated code with an LLM, and validation of each draft."""
