"""Each rule's documentation has the fixed sections, and agrees with the rule's behavior."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from s4lens import Assistant
from s4lens.cli.main import program
from s4lens.review import rule_docs
from s4lens.review.rule_docs import DocSection, extract_code, parse_sections
from s4lens.review.rules import RULES
from tests.core.review.helpers import get_assistant

REPOSITORY_ROOT = Path(__file__).parents[3]
PAGE_PATH = REPOSITORY_ROOT / "docs" / "rules.md"
CLOUD_CATALOG = [
    {"objectType": "TABL", "objectKey": "MARA", "state": "notToBeReleased"},
    {"objectType": "CDS_STOB", "objectKey": "I_PRODUCT", "state": "released"},
]
parametrize_rules = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)


def get_section_findings(rule, section):
    """Return the errors and warnings of `rule` for the code in `section` of its documentation.

    For `unreleased-api`, first ingest `CLOUD_CATALOG` into the default database.
    """
    code = extract_code(parse_sections(rule.doc)[section])
    assert code
    assistant = get_assistant()
    if rule.name == "unreleased-api":
        Path("objects.json").write_text(json.dumps({"objectReleaseInfo": CLOUD_CATALOG}))
        assert not Assistant().ingest("objects.json").failed
        assistant = Assistant(target="cloud")
    review = assistant.check_source(code)
    assert not review.skipped
    return [finding for finding in review.findings if finding.rule == rule.name]


def run_rule_command(*arguments):
    result = CliRunner().invoke(program, ["rule", *arguments])
    assert result.exit_code == 0
    return result.output


@parametrize_rules
def test_doc_has_every_section(rule):
    assert [section for section, body in parse_sections(rule.doc).items() if body] == [*DocSection]


@parametrize_rules
def test_example_gives_finding_that_matches_other_sections(rule):
    sections = parse_sections(rule.doc)
    (finding,) = get_section_findings(rule, DocSection.EXAMPLE)
    suppression = sections[DocSection.SUPPRESSION]
    if finding.pseudo_comment:
        note = finding.notes[0] if finding.notes else ""
        assert finding.pseudo_comment in suppression.replace("[note]", f"[{note}]")
    else:
        assert "#EC" not in suppression
    assert not (finding.fix and sections[DocSection.FIX_SAFETY] == "There is no fix.")
    cited_notes = set(re.findall(r"\d{6,}", sections[DocSection.REFERENCES]))
    assert cited_notes <= set(finding.notes)
    assert bool(cited_notes) == bool(finding.notes)


@parametrize_rules
def test_use_instead_gives_no_finding(rule):
    assert get_section_findings(rule, DocSection.USE_INSTEAD) == []


@parametrize_rules
def test_rule_command_prints_sections_as_text_and_json(rule):
    description = json.loads(run_rule_command(rule.name, "--format", "json"))
    assert list(description) == ["name", "summary", "doc", "sections"]
    assert description["sections"]["fix_safety"] == parse_sections(rule.doc)[DocSection.FIX_SAFETY]
    text = run_rule_command(rule.name)
    assert text == f"{rule.name}\n{rule.summary}\n\n{description['doc']}"
    assert re.findall(r"^(\S.*):$", text, re.MULTILINE) == [section.value for section in DocSection]
    assert "```" not in text


@pytest.mark.parametrize(
    "doc",
    [
        "",
        "any text",
        "First paragraph.\n\n## Example\n```abap\nSELECT.\n```\n",
        RULES[0].doc.replace("## Suppression", "## Other"),
        f"Preamble.\n\n{RULES[0].doc}",
    ],
    ids=["empty", "plain", "one section", "unknown heading", "preamble"],
)
def test_free_form_doc_is_rendered_unchanged(doc):
    assert parse_sections(doc) == {}
    assert rule_docs.render_text(doc) == rule_docs.render_markdown(doc) == doc
    assert rule_docs.render_description(doc) == doc.partition("\n\n")[0]
    assert doc.rstrip() in rule_docs.render_reference([replace(RULES[0], doc=doc)])


def test_rule_reference_is_up_to_date():
    page = PAGE_PATH.read_text(encoding="utf-8")
    assert page == rule_docs.replace_reference(page, RULES), "Run `make docs`."


def test_generator_replaces_only_marked_text():
    start, end = f"Before\n{rule_docs.START_MARKER}\n", f"\n{rule_docs.END_MARKER}\nAfter\n"
    page_path = Path("page.md")
    page_path.write_text(f"{start}stale{end}")
    subprocess.run([sys.executable, "-m", rule_docs.__name__, page_path], check=True)
    expected_page = f"{start}\n{rule_docs.render_reference(RULES)}\n{end}"
    assert page_path.read_text(encoding="utf-8") == expected_page


@pytest.mark.parametrize("page", ["", rule_docs.START_MARKER, rule_docs.END_MARKER])
def test_page_without_both_markers_is_rejected(page):
    with pytest.raises(ValueError, match="must contain"):
        rule_docs.replace_reference(page, RULES)
