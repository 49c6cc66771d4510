"""The default strategy, which combines dense, lexical and graph signals."""
