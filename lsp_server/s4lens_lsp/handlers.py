"""Handlers for LSP requests and notifications."""

from collections.abc import Callable
from typing import Any

from lsprotocol import types

from s4lens_lsp.actions import ACTION_KINDS, build_code_actions
from s4lens_lsp.buffer import TextBuffer, to_local_path
from s4lens_lsp.client_features import ClientFeatures
from s4lens_lsp.diagnostics import build_inlay_hints
from s4lens_lsp.evidence_links import find_definition
from s4lens_lsp.hover import build_hover
from s4lens_lsp.markup import MarkdownFormatter, PlainTextFormatter
from s4lens_lsp.server import DEBOUNCE_SECONDS, AbapLanguageServer


def create_server() -> AbapLanguageServer:
    """Create the language server and register its handlers."""
    server = AbapLanguageServer()
    sync_handlers: dict[str, Callable[..., Any]] = {
        types.TEXT_DOCUMENT_DID_OPEN: _on_did_open,
        types.TEXT_DOCUMENT_DID_CHANGE: _on_did_change,
        types.TEXT_DOCUMENT_DID_CLOSE: _on_did_close,
    }
    for method, handler in sync_handlers.items():
        del server.protocol.fm.builtin_features[method]  # replaced by TextBuffer; see buffer.py
        server.feature(method)(handler)
    server.feature(types.INITIALIZE)(_on_initialize)
    server.feature(types.SHUTDOWN)(_on_shutdown)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_on_did_save)
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(_update_workspace_directories)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_on_hover)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(_on_definition)
    server.feature(types.TEXT_DOCUMENT_INLAY_HINT)(_on_inlay_hint)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(ACTION_KINDS))(
        _on_code_action
    )
    return server


def _on_initialize(server: AbapLanguageServer, params: types.InitializeParams) -> None:
    server.client_features = ClientFeatures.from_capabilities(params.capabilities)
    if server.client_features.supports_pull_diagnostics:
        options = types.DiagnosticOptions(
            identifier="s4lens", inter_file_dependencies=False, workspace_diagnostics=False
        )
        server.feature(types.TEXT_DOCUMENT_DIAGNOSTIC, options)(_on_diagnostic)
    _update_workspace_directories(server)
    server.start_watching()


def _on_shutdown(server: AbapLanguageServer, _: None) -> None:
    server.is_shut_down = True


def _update_workspace_directories(server: AbapLanguageServer, _: object = None) -> None:
    uris = [directory.uri for directory in server.workspace.folders.values()]
    paths = map(to_local_path, uris or [server.workspace.root_uri or ""])
    server.projects.workspace_directories = [path for path in paths if path]


def _on_did_open(server: AbapLanguageServer, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    encoding = server.workspace.position_encoding or types.PositionEncodingKind.Utf16
    server.update_buffer(
        TextBuffer(document.uri, document.text, document.version, document.language_id, encoding)
    )


def _on_did_change(server: AbapLanguageServer, params: types.DidChangeTextDocumentParams) -> None:
    if buffer := server.buffers.get(params.text_document.uri):
        updated_buffer = buffer.apply_changes(params.content_changes, params.text_document.version)
        server.update_buffer(updated_buffer, DEBOUNCE_SECONDS)


def _on_did_save(server: AbapLanguageServer, params: types.DidSaveTextDocumentParams) -> None:
    """Invalidate the other buffers in the saved file's directory, because they may INCLUDE it."""
    if saved_path := to_local_path(params.text_document.uri):
        sibling_buffers = [
            buffer
            for buffer in server.buffers.values()
            if buffer.local_path and buffer.local_path.parent == saved_path.parent
        ]
        server.invalidate_buffers(
            [buffer for buffer in sibling_buffers if buffer.local_path != saved_path]
        )


def _on_did_close(server: AbapLanguageServer, params: types.DidCloseTextDocumentParams) -> None:
    server.close_buffer(params.text_document.uri)


async def _on_diagnostic(
    server: AbapLanguageServer, params: types.DocumentDiagnosticParams
) -> types.RelatedFullDocumentDiagnosticReport:
    diagnostics = await server.get_current_diagnostics(params.text_document.uri)
    return types.RelatedFullDocumentDiagnosticReport(diagnostics)


async def _on_hover(server: AbapLanguageServer, params: types.HoverParams) -> types.Hover | None:
    formatter = (
        MarkdownFormatter() if server.client_features.supports_markdown else PlainTextFormatter()
    )
    return await server.analyze_buffer(
        params.text_document.uri, lambda analysis: build_hover(analysis, params.position, formatter)
    )


async def _on_definition(
    server: AbapLanguageServer, params: types.DefinitionParams
) -> types.Location | None:
    return await server.analyze_buffer(
        params.text_document.uri, lambda analysis: find_definition(analysis, params.position)
    )


async def _on_inlay_hint(
    server: AbapLanguageServer, params: types.InlayHintParams
) -> list[types.InlayHint] | None:
    return await server.analyze_buffer(
        params.text_document.uri, lambda analysis: build_inlay_hints(analysis, params.range)
    )


async def _on_code_action(
    server: AbapLanguageServer, params: types.CodeActionParams
) -> list[types.CodeAction] | None:
    return await server.analyze_buffer(
        params.text_document.uri,
        lambda analysis: build_code_actions(analysis, params, server.client_features),
    )
