"""The manual documents every command, option and setting, and has no broken relative links."""

import re
from pathlib import Path

import click
import pytest

from s4lens.cli.main import program
from s4lens.settings import SETTING_METADATA

REPOSITORY_ROOT = Path(__file__).parent.parent
PAGE_TEXTS_BY_PATH = {
    path: path.read_text(encoding="utf-8")
    for path in (REPOSITORY_ROOT / "README.md", *REPOSITORY_ROOT.glob("docs/*.md"))
}
CLICK_CONTEXT = click.Context(program)


@pytest.mark.parametrize("command_name", program.list_commands(CLICK_CONTEXT))
def test_command_and_options_are_documented(command_name):
    manual = "\n".join(PAGE_TEXTS_BY_PATH.values())
    assert f"s4lens {command_name}" in manual
    options = [
        parameter
        for parameter in program.get_command(CLICK_CONTEXT, command_name).params
        if isinstance(parameter, click.Option)
    ]
    option_flags = [(*option.opts, *option.secondary_opts) for option in options]
    assert [
        flags
        for flags in option_flags
        if not any(re.search(rf"{flag}(?![\w-])", manual) for flag in flags)
    ] == []


def test_every_setting_is_documented():
    page_text = PAGE_TEXTS_BY_PATH[REPOSITORY_ROOT / "docs" / "settings.md"]
    assert [name for name in SETTING_METADATA if f"`{name}`" not in page_text] == []


def test_readme_lists_every_page():
    readme = PAGE_TEXTS_BY_PATH[REPOSITORY_ROOT / "README.md"]
    assert [
        path.name
        for path in REPOSITORY_ROOT.glob("docs/*.md")
        if f"(docs/{path.name}" not in readme
    ] == []


@pytest.mark.parametrize("page", PAGE_TEXTS_BY_PATH, ids=lambda path: path.name)
def test_relative_link_targets_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", PAGE_TEXTS_BY_PATH[page])
    assert [target for target in targets if not (page.parent / target).exists()] == []
