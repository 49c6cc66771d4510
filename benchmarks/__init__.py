"""Benchmarks that compare each metric with its baseline. See docs/benchmarks.md."""
