"""Helpers that review source text using only the built-in knowledge."""

from functools import cache
from pathlib import Path

from s4lens import Assistant
from s4lens.settings import Settings


@cache
def get_assistant(**settings):
    return Assistant(Settings(db=Path("/no/such/graph.db"), **settings))


def get_findings(text, path="", **settings):
    return get_assistant(**settings).check_source(text, path, hints=True).findings


def summarize_findings(text, path="", **settings):
    """Return the findings and hints for `text` as one string, such as `error KONV, warning adbc`.

    Each has its severity and its object or rule. `path` is the file name, and `settings` configures
    the assistant.
    """
    findings = get_findings(text, path, **settings)
    return ", ".join(f"{finding.severity} {finding.object or finding.rule}" for finding in findings)


def get_rule_findings(rule_name, text):
    return [finding for finding in get_findings(text) if finding.rule == rule_name]
