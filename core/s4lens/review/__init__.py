"""Static analysis of ABAP and CDS source: findings, fixes and impact."""
