import pytest_asyncio
from pytest_lsp import client_capabilities

from tests.lsp_server.editor_client import start_editor


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def editor():
    """Start a shared server with push diagnostics, UTF-16 positions and no workspace."""
    async with start_editor(client_capabilities("visual-studio-code")) as editor_client:
        yield editor_client
