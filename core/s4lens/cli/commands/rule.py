from difflib import get_close_matches

import click

from s4lens.cli.options import create_format_option
from s4lens.cli.output import print_json, print_line
from s4lens.errors import InputError
from s4lens.review.rule import Rule
from s4lens.review.rule_docs import parse_sections, render_text
from s4lens.review.rules import RULES


@click.command("rule")
@click.argument("name", required=False)
@create_format_option()
def command(name: str | None, output_format: str) -> None:
    """Show the documentation of a `check` rule, or list all rules."""
    rules = [_get_rule(name)] if name else RULES
    if output_format == "json":
        serialized_rules = [_serialize_rule(rule) for rule in rules]
        print_json(serialized_rules[0] if name else {"rules": serialized_rules})
    elif name:
        print_line(rules[0].name, bold=True)
        print_line(f"{rules[0].summary}\n\n{render_text(rules[0].doc).rstrip()}")
    else:
        name_width = max(len(rule.name) for rule in rules)
        for rule in rules:
            print_line(f"{rule.name:{name_width}}  {rule.summary}")


def _serialize_rule(rule: Rule) -> dict[str, object]:
    sections = parse_sections(rule.doc)
    return {
        "name": rule.name,
        "summary": rule.summary,
        "doc": render_text(rule.doc),
        "sections": {section.name.lower(): body for section, body in sections.items()},
    }


def _get_rule(name: str) -> Rule:
    rules_by_name = {rule.name: rule for rule in RULES}
    normalized_name = name.strip().lower().replace("_", "-")
    if normalized_name not in rules_by_name:
        close_matches = get_close_matches(normalized_name, rules_by_name, 1, cutoff=0.5)
        suggestion = (
            f"Did you mean {close_matches[0]}?"
            if close_matches
            else "Run `s4lens rule` to list the rules."
        )
        raise InputError(f"Unknown rule {name}. {suggestion}")
    return rules_by_name[normalized_name]
