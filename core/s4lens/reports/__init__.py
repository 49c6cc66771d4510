"""Output formats for findings: terminal text, CI formats, HTML and XLSX."""
