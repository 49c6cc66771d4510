"""Generation of cited answers from retrieved passages and verdicts."""
