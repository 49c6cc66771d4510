"""The LSP client capabilities that the server depends on."""

from dataclasses import dataclass

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]


@dataclass(frozen=True)
class ClientFeatures:
    """Feature flags derived from the client's capabilities."""

    supports_pull_diagnostics: bool = False
    supports_diagnostic_refresh: bool = False
    supports_inlay_hint_refresh: bool = False
    supports_markdown: bool = True
    supports_versioned_edits: bool = False

    @classmethod
    def from_capabilities(cls, capabilities: types.ClientCapabilities) -> ClientFeatures:
        """Extract the flags from the `capabilities` of an `initialize` request."""

        def has_capability(name: str) -> bool:
            return bool(get_capability(capabilities, name))

        hover_formats = get_capability(capabilities, "text_document.hover.content_format")
        return cls(
            supports_pull_diagnostics=has_capability("text_document.diagnostic"),
            supports_diagnostic_refresh=has_capability("workspace.diagnostics.refresh_support"),
            supports_inlay_hint_refresh=has_capability("workspace.inlay_hint.refresh_support"),
            supports_markdown=not hover_formats or types.MarkupKind.Markdown in hover_formats,
            supports_versioned_edits=has_capability("workspace.workspace_edit.document_changes"),
        )
