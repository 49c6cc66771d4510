"""File decoding, output files, path patterns and portable paths."""
