"""Assembly of an answer's text and citations."""
