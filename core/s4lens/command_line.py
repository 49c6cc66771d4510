"""The click options that `s4lens` and `s4lens-bot` share, and the `Assistant` built from them."""

import os
from collections.abc import Callable, Iterable
from typing import Any, override

import click

from s4lens.assistant import AnyPath, Assistant
from s4lens.projects import DEFAULT_DATABASE_PATH
from s4lens.reports.console import print_warning
from s4lens.settings import Settings

_SETTING_OVERRIDES_KEY = "s4lens.flags"


class LiteralCommand(click.Command):
    """A top-level command that disables click's argument expansion, and honors `NO_COLOR`."""

    @override
    def main(self, *args: Any, **kwargs: Any) -> Any:
        return super().main(*args, **{**kwargs, "windows_expand_args": False})

    @override
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if os.environ.get("NO_COLOR"):
            ctx.color = False  # subcommands inherit it, and `click.echo` then strips all styles
        return super().parse_args(ctx, args)


def create_setting_option[CommandT: Callable[..., Any]](
    *names: str, **attributes: Any
) -> Callable[[CommandT], CommandT]:
    """Return a decorator for an option that overrides the setting of the same name.

    `names` and `attributes` are passed to `click.option`. The command receives no argument for it.
    """

    def store_override(context: click.Context, option: click.Parameter, value: object) -> None:
        if value not in (None, ()):
            context.meta.setdefault(_SETTING_OVERRIDES_KEY, {})[option.name] = value

    return click.option(
        *names, default=None, expose_value=False, callback=store_override, **attributes
    )


def add_knowledge_options[CommandT: Callable[..., Any]](command: CommandT) -> CommandT:
    """Add --db, --builtin and --release to `command`."""
    for decorator in (
        create_setting_option(
            "--release", metavar="RELEASE", help="Ignore changes from later releases."
        ),
        create_setting_option(
            "--builtin/--no-builtin", help="Use the built-in knowledge (default)."
        ),
        add_database_option,
    ):
        command = decorator(command)
    return command


def add_database_option[CommandT: Callable[..., Any]](command: CommandT) -> CommandT:
    """Add --db to `command`."""
    return create_setting_option("--db", metavar="FILE", help="Database file.")(command)


def is_database_missing(settings: Settings) -> bool:
    """Return whether `settings.db` does not exist although a flag or setting names it."""
    is_default = settings.db == settings.root / DEFAULT_DATABASE_PATH
    return not (is_default and settings.db in settings.confined_paths) and not settings.db.exists()


def open_assistant(paths: Iterable[AnyPath] = ()) -> Assistant:
    """Return an `Assistant` with the command line's setting overrides, and print its warnings.

    It uses the project that contains `paths`, or the working directory if `paths` is empty.
    """
    context = click.get_current_context()
    assistant = Assistant.open_project(*paths, **context.meta.get(_SETTING_OVERRIDES_KEY, {}))
    settings = assistant.settings
    for warning in settings.warnings:
        print_warning(warning)
    # With a mistyped `db` path, a check would silently omit the ingested verdicts.
    has_knowledge_options = any(option.name == "builtin" for option in context.command.params)
    if has_knowledge_options and is_database_missing(settings):
        print_warning(f"There is no database at {settings.db}, so no ingested document is used.")
    return assistant
