"""The `s4lens-bot` entry point: credential validation, serving and graceful shutdown."""

import json
import logging
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import click

from s4lens import __version__
from s4lens.assistant import Assistant
from s4lens.command_line import LiteralCommand, add_knowledge_options, open_assistant
from s4lens.errors import EXIT_BAD_INPUT, S4LensError
from s4lens_bot.app import build_app
from s4lens_bot.dispatch import RequestDispatcher
from s4lens_bot.handlers import RequestHandlers
from s4lens_bot.logs import configure_logging
from s4lens_bot.manifest import build_manifest
from s4lens_bot.transports import serve_http, serve_socket_mode
from s4lens_bot.workspace import (
    APP_TOKEN_VARIABLE,
    BOT_TOKEN_VARIABLE,
    SIGNING_SECRET_VARIABLE,
    SlackWorkspace,
    read_credential,
)

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_PRUNE_INTERVAL_SECONDS = 60 * 60

log = logging.getLogger("s4lens_bot")


@click.command(
    cls=LiteralCommand,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="s4lens-bot")
@click.option("--manifest", "print_manifest", is_flag=True, help="Print the Slack app's manifest.")
@click.option("--http", is_flag=True, help="Serve /slack/events instead of using Socket Mode.")
@click.option("--host", default="127.0.0.1", help="With --http: the address to listen on.")
@click.option("--port", default=3000, type=click.IntRange(0, 65535), help="With --http: the port.")
@click.option("--url", help="With --manifest --http: the bot's public URL.")
@add_knowledge_options
def main(print_manifest: bool, http: bool, host: str, port: int, url: str | None) -> None:
    """Answer questions and review ABAP in Slack.

    Requires SLACK_BOT_TOKEN, and SLACK_APP_TOKEN or, with --http, SLACK_SIGNING_SECRET.
    """
    if print_manifest:
        if (http or url) and not (url or "").startswith("https://"):
            raise click.UsageError("The manifest for --http needs --url with an https:// URL.")
        click.echo(json.dumps(build_manifest(url), indent=2))
        return
    configure_logging()
    try:
        _run_bot(open_assistant(), (host, port) if http else None)
    except S4LensError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(EXIT_BAD_INPUT)


def _run_bot(assistant: Assistant, address: tuple[str, int] | None) -> None:
    """Serve until a stop signal: over HTTP at `address`, or in Socket Mode if it is None."""
    token, secret = (
        read_credential(BOT_TOKEN_VARIABLE),
        read_credential(SIGNING_SECRET_VARIABLE if address else APP_TOKEN_VARIABLE),
    )
    workspace = SlackWorkspace(token, assistant.settings)
    _initialize_assistant(assistant)
    handlers, dispatcher = RequestHandlers(assistant, workspace), RequestDispatcher(assistant)
    if address:
        stop_event = threading.Event()
        _install_stop_handler(stop_event.set)
        serve_http(build_app(workspace, handlers, dispatcher, secret), *address, stop_event)
    else:
        with suppress(KeyboardInterrupt):
            _install_stop_handler(_raise_keyboard_interrupt)
            serve_socket_mode(build_app(workspace, handlers, dispatcher), secret)
    log.info("Shutting down after the pending requests are complete")
    dispatcher.shutdown()


def _initialize_assistant(assistant: Assistant) -> None:
    """Delete expired questions now and hourly, and warm up the models of `assistant`.

    The warm-up loads the models before the first request, so that load errors are raised at
    startup.
    """
    assistant.conversations.delete_expired()
    threading.Thread(
        target=_prune_conversations_periodically, args=[assistant], daemon=True
    ).start()
    run_query = assistant.search if assistant.settings.llm_url else assistant.ask
    run_query("Which table holds the prices?")
    assistant.check_source("REPORT zstart.")


def _prune_conversations_periodically(assistant: Assistant) -> None:
    while True:
        time.sleep(_PRUNE_INTERVAL_SECONDS)
        try:
            assistant.conversations.delete_expired()
        except S4LensError:
            log.exception("Cannot delete expired questions")


def _install_stop_handler(on_stop: Callable[[], None]) -> None:
    """Call `on_stop` at the first stop signal, and let a second one terminate the process."""

    def handle_signal(*_: object) -> None:
        for signal_number in _STOP_SIGNALS:
            signal.signal(signal_number, signal.SIG_DFL)
        on_stop()

    for signal_number in _STOP_SIGNALS:
        signal.signal(signal_number, handle_signal)


def _raise_keyboard_interrupt() -> None:
    raise KeyboardInterrupt
