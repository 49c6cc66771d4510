"""Analysis of a question: its intent, access kind and follow-up context."""
