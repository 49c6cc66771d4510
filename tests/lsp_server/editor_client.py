"""An LSP test client that runs the server as a subprocess."""

import asyncio
import sys
import warnings
from contextlib import asynccontextmanager

from lsprotocol import converters, types
from pytest_lsp import ClientServerConfig, LspSpecificationWarning

from s4lens_lsp.buffer import TextBuffer

KONV_READ = "SELECT kwert FROM konv INTO TABLE amounts WHERE knumv = number.\n"


@asynccontextmanager
async def start_editor(capabilities=None, directories=()):
    client = await ClientServerConfig([sys.executable, "-m", "s4lens_lsp", "--stdio"]).start()
    if not isinstance(capabilities, types.ClientCapabilities):
        capabilities = converters.get_converter().structure(
            capabilities or {}, types.ClientCapabilities
        )
    params = types.InitializeParams(
        capabilities,
        workspace_folders=[types.WorkspaceFolder(path.as_uri(), path.name) for path in directories],
    )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", LspSpecificationWarning)
            result = await client.initialize_session(params)
        yield EditorClient(client, result.capabilities)
    finally:
        await client.shutdown_session()
        await client.stop()


async def wait_until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


class EditorClient:
    def __init__(self, client, capabilities):
        self.client = client
        self.capabilities = capabilities

    async def open_document(self, path_or_uri, text, language="abap"):
        uri = path_or_uri if isinstance(path_or_uri, str) else path_or_uri.as_uri()
        self.client.diagnostics.pop(uri, None)
        item = types.TextDocumentItem(uri, language, 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        if not self.capabilities.diagnostic_provider:
            await wait_until(lambda: uri in self.client.diagnostics)
        encoding = self.capabilities.position_encoding
        return EditorDocument(self.client, TextBuffer(uri, text, 1, language, encoding))

    def get_messages_containing(self, path):
        return [
            notification.message
            for notification in self.client.messages
            if str(path) in notification.message
        ]


class EditorDocument:
    def __init__(self, client, buffer):
        self.client = client
        self.buffer = buffer
        self.id = types.TextDocumentIdentifier(buffer.uri)

    @property
    def diagnostics(self):
        return list(self.client.diagnostics[self.buffer.uri])

    def apply_edits(self, *edits):
        sorted_edits = sorted(edits, key=lambda edit: edit.range.start, reverse=True)
        changes = [
            types.TextDocumentContentChangePartial(edit.range, edit.new_text)
            for edit in sorted_edits
        ]
        self.buffer = self.buffer.apply_changes(changes, self.buffer.version + 1)
        document = types.VersionedTextDocumentIdentifier(self.buffer.version, self.buffer.uri)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))

    def replace_text(self, old_text, new_text):
        self.apply_edits(types.TextEdit(self.find_range(old_text), new_text))

    def find_range(self, word):
        line_number, line = next(
            (line_number, line)
            for line_number, line in enumerate(self.buffer.lines, 1)
            if word in line
        )
        return self.buffer.to_range(
            line_number, line.index(word) + 1, line.index(word) + len(word) + 1
        )

    async def pull_diagnostics(self):
        params = types.DocumentDiagnosticParams(self.id)
        return list((await self.client.text_document_diagnostic_async(params)).items)

    async def request_hover(self, word):
        params = types.HoverParams(self.id, self.find_range(word).start)
        hover = await self.client.text_document_hover_async(params)
        return hover and hover.contents.value

    async def request_definition(self, word):
        params = types.DefinitionParams(self.id, self.find_range(word).start)
        return await self.client.text_document_definition_async(params)

    async def request_inlay_hints(self, first_line=0, last_line=1000):
        visible_range = types.Range(types.Position(first_line, 0), types.Position(last_line, 0))
        params = types.InlayHintParams(self.id, visible_range)
        return list(await self.client.text_document_inlay_hint_async(params))

    async def request_code_actions(self, word, only=None, trigger_kind=None):
        context = types.CodeActionContext([], only=only, trigger_kind=trigger_kind)
        params = types.CodeActionParams(self.id, self.find_range(word), context)
        return list(await self.client.text_document_code_action_async(params))
