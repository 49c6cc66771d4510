"""Progress output on stderr: a bar on a terminal, otherwise periodic log lines."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import click

from s4lens.domain.ingestion import ProgressCallback

EXIT_INTERRUPTED = 130
_LOG_INTERVAL_SECONDS = 30
_BAR_FORMAT = "{desc} {percentage:3.0f}% |{bar:30}| {elapsed}, {remaining} left"


class _ProgressDisplay:
    def __init__(self) -> None:
        self._bar: Any = None
        self._last_log_time = time.monotonic()

    def __call__(self, operation_label: str, completed_count: int, total_count: int) -> None:
        if not total_count:
            click.echo(f"{operation_label}...", err=True)
        elif sys.stderr.isatty():
            self._update_bar(operation_label, completed_count, total_count)
        elif time.monotonic() - self._last_log_time > _LOG_INTERVAL_SECONDS:
            self._last_log_time = time.monotonic()
            click.echo(f"{operation_label}: {completed_count / total_count:.0%}", err=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _update_bar(self, operation_label: str, completed_count: int, total_count: int) -> None:
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=operation_label,
                total=total_count,
                bar_format=_BAR_FORMAT,
                leave=False,
                smoothing=0,
            )
        self._bar.update(completed_count - self._bar.n)


@contextmanager
def show_progress(interrupt_message: str) -> Iterator[ProgressCallback]:
    """Yield a progress callback. On Ctrl-C, print `interrupt_message` and exit with status 130."""
    try:
        with closing(_ProgressDisplay()) as display:
            yield display
    except KeyboardInterrupt:
        click.echo(f"\nInterrupted. {interrupt_message}", err=True)
        sys.exit(EXIT_INTERRUPTED)
