"""Evaluation of search results and answers against labeled questions."""
