"""An error-tolerant parser for ABAP and CDS source code."""
