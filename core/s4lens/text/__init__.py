"""Text processing that requires no model."""
