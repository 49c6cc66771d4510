import asyncio
import threading

from s4lens_lsp.buffer import TextBuffer
from s4lens_lsp.server import AbapLanguageServer


async def test_requests_for_superseded_versions_are_not_analyzed():
    def record_version(analysis):
        analyzed_versions.append(analysis.buffer.version)

    server, analyzed_versions, typing_finished = AbapLanguageServer(), [], threading.Event()
    server._executor.submit(typing_finished.wait, 60)
    requests = []
    for version in range(20):
        server.buffers["untitled:1"] = TextBuffer("untitled:1", "x" * version, version)
        requests.append(asyncio.create_task(server.analyze_buffer("untitled:1", record_version)))
        await asyncio.sleep(0)
    typing_finished.set()
    await asyncio.gather(*requests)

    assert analyzed_versions == [19]
