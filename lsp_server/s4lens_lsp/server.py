"""Server state: open buffers, diagnostics and polling for project changes.

The event loop handles messages and applies edits. All analysis runs on one worker thread, so an
edit is received while an older version is being reviewed, and stale diagnostics are never sent.
"""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from s4lens import __version__
from s4lens.assistant import Assistant
from s4lens_lsp.analysis import BufferAnalysis
from s4lens_lsp.buffer import TextBuffer
from s4lens_lsp.client_features import ClientFeatures
from s4lens_lsp.diagnostics import build_diagnostics
from s4lens_lsp.project_registry import ProjectRegistry

DEBOUNCE_SECONDS = 0.15
POLL_INTERVAL_SECONDS = 0.5
_HOVER_PREFETCH_DELAY_SECONDS = 0.01


class AbapLanguageServer(LanguageServer):
    """A language server that tracks open buffers and analyzes them on a worker thread."""

    def __init__(self) -> None:
        super().__init__("s4lens", __version__)
        self.client_features = ClientFeatures()
        self.buffers: dict[str, TextBuffer] = {}
        self.projects = ProjectRegistry(self._show_warning)
        self.is_shut_down = False
        self._analyses: dict[str, BufferAnalysis] = {}
        self._publish_tasks: dict[str, asyncio.Task[None]] = {}
        self._executor = ThreadPoolExecutor(1)

    def start_watching(self) -> None:
        """Start polling the projects for changes. Must be called on the running event loop."""
        self._loop = asyncio.get_running_loop()
        self._watch_task = self._loop.create_task(self._watch_projects())

    def update_buffer(self, buffer: TextBuffer, delay_seconds: float = 0.0) -> None:
        """Store `buffer`, and publish its diagnostics after `delay_seconds`.

        Cancel any pending publication for its URI. Nothing is published to a client that pulls
        diagnostics.
        """
        self.buffers[buffer.uri] = buffer
        self._cancel_publish_task(buffer.uri)
        if not self.client_features.supports_pull_diagnostics:
            self._publish_tasks[buffer.uri] = asyncio.create_task(
                self._publish_diagnostics(buffer, delay_seconds)
            )

    def close_buffer(self, uri: str) -> None:
        """Discard the buffer and analysis of `uri`, and clear its published diagnostics."""
        self.buffers.pop(uri, None)
        self._executor.submit(self._analyses.pop, uri, None)
        self._cancel_publish_task(uri)
        if not self.client_features.supports_pull_diagnostics:
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def invalidate_buffers(self, buffers: list[TextBuffer]) -> None:
        """Discard the cached analyses of `buffers` after a dependency changed.

        Update their diagnostics and inlay hints, as far as the client supports that. Do nothing
        after shutdown.
        """
        if self.is_shut_down or not buffers:
            return
        for buffer in buffers:
            # Analyses are cached by buffer identity, so a copy invalidates them.
            self.update_buffer(replace(buffer))
        if (
            self.client_features.supports_pull_diagnostics
            and self.client_features.supports_diagnostic_refresh
        ):
            self.workspace_diagnostic_refresh(None)
        if self.client_features.supports_inlay_hint_refresh:
            self.workspace_inlay_hint_refresh(None)

    async def analyze_buffer[Result](
        self, uri: str, job: Callable[[BufferAnalysis], Result]
    ) -> Result | None:
        """Run `job` on the worker thread with the current analysis of `uri`.

        Return the result of `job`, or None if `uri` is not open, the text changes before `job`
        starts, or `job` raises `S4LensError` with every fallback.
        """
        if (buffer := self.buffers.get(uri)) is None:
            return None
        return await asyncio.wrap_future(self._executor.submit(self._run_job, buffer, job))

    async def get_current_diagnostics(self, uri: str) -> list[types.Diagnostic]:
        """Return the diagnostics of `uri`. Recompute them if the buffer changes meanwhile.

        The list is empty if `analyze_buffer` returns None, such as for a closed document.
        """
        while True:
            buffer = self.buffers.get(uri)
            diagnostics = await self._compute_diagnostics(uri)
            if self.buffers.get(uri) is buffer:
                return diagnostics

    async def _compute_diagnostics(self, uri: str) -> list[types.Diagnostic]:
        buffer, diagnostics = (
            self.buffers.get(uri),
            await self.analyze_buffer(uri, build_diagnostics),
        )
        asyncio.get_running_loop().call_later(
            _HOVER_PREFETCH_DELAY_SECONDS, self._prefetch_hover_findings, buffer
        )
        return diagnostics or []

    def _prefetch_hover_findings(self, buffer: TextBuffer | None) -> None:
        """Compute the review with hints for `buffer` on the worker thread, if it is current.

        This runs after the diagnostics are sent, so that it does not delay them, and the first
        hover finds the review cached.
        """
        if buffer and self.buffers.get(buffer.uri) is buffer:
            self._executor.submit(
                self._run_job, buffer, lambda analysis: analysis.review_with_hints
            )

    def _run_job[Result](
        self, buffer: TextBuffer, job: Callable[[BufferAnalysis], Result]
    ) -> Result | None:
        if self._is_obsolete(buffer):
            return None

        def run_with_analysis(assistant: Assistant) -> Result:
            new_analysis = BufferAnalysis(buffer, assistant)
            if self._analyses.get(buffer.uri) != new_analysis:
                self._analyses[buffer.uri] = new_analysis
            return job(self._analyses[buffer.uri])

        return self.projects.get_project(buffer).run_with_fallback(run_with_analysis)

    def _is_obsolete(self, buffer: TextBuffer) -> bool:
        """Return whether the open document's current text differs from that of `buffer`.

        Editors send requests after each keystroke, so analyzing every version would delay the
        latest.
        """
        return self.buffers.get(buffer.uri, buffer).text != buffer.text

    async def _publish_diagnostics(self, buffer: TextBuffer, delay_seconds: float) -> None:
        await asyncio.sleep(delay_seconds)
        diagnostics = await self._compute_diagnostics(buffer.uri)
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(buffer.uri, diagnostics, buffer.version)
        )

    def _cancel_publish_task(self, uri: str) -> None:
        if task := self._publish_tasks.pop(uri, None):
            task.cancel()

    async def _watch_projects(self) -> None:
        """Poll the projects, and invalidate all buffers after a change.

        Not every editor supports file watching, and none watches a database outside the workspace.
        """
        # Polling has its own thread, because it can block on a locked database.
        poll_executor = ThreadPoolExecutor(1)
        while True:
            await asyncio.sleep(POLL_INTERVAL_SECONDS)
            buffers = list(self.buffers.values())
            try:
                if await asyncio.wrap_future(poll_executor.submit(self.projects.refresh, buffers)):
                    self.invalidate_buffers(list(self.buffers.values()))
            except Exception:
                logging.exception("Cannot refresh the projects; retrying at the next poll.")

    def _show_warning(self, message: str) -> None:
        warning = types.ShowMessageParams(types.MessageType.Warning, message)
        self._loop.call_soon_threadsafe(self.window_show_message, warning)
