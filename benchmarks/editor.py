"""Language server latency and memory over stdio, compared with an empty pygls server.

To measure any database: `python -m benchmarks.editor DATABASE [--abap DIRECTORY]`.
"""

import argparse
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measurements import (
    BenchmarkMetric,
    build_simplification_list_database,
    compute_percentile,
)
from s4lens.domain.findings import LINE_ENDING_PATTERN
from s4lens.files.encoding import decode_bytes
from s4lens_lsp.server import DEBOUNCE_SECONDS

LINE_COUNT, LAUNCH_COUNT, EDIT_COUNT, HOVER_COUNT = 5000, 5, 20, 500
_SERVER_COMMAND = (sys.executable, "-m", "s4lens_lsp")
_BASELINE_SERVER_COMMAND = (
    sys.executable,
    "-c",
    """
from lsprotocol import types
from pygls.lsp.server import LanguageServer
server = LanguageServer("empty", "1")
def publish(params):
    document = params.text_document
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(document.uri, []))
server.feature("textDocument/didOpen")(publish)
server.feature("textDocument/didChange")(publish)
server.feature("textDocument/hover")(lambda params: None)
server.start_io()
""",
)
_AFFECTED_TABLES = ("konv", "vbup", "vbuk", "mseg", "mkpf", "bseg", "bsid", "vbrk", "mard", "knkk")
_AFFECTED_TABLE_READ_PATTERN = re.compile(
    rf"\bFROM +(?:{'|'.join(_AFFECTED_TABLES)})\b", re.IGNORECASE
)
_OBJECT_NAME_PATTERN = re.compile(
    r"\b(?:FROM|JOIN|TYPE|LIKE|FUNCTION|TRANSACTION) +'?(\w)", re.IGNORECASE
)
_DOCUMENT_IDENTIFIER = {"uri": "adt://system/zbenchmark.prog.abap"}


def run_benchmark(
    data_directory: Path, work_directory: Path, abap_directory: Path | None
) -> Iterator[BenchmarkMetric]:
    return measure_database(
        build_simplification_list_database(data_directory, work_directory), abap_directory
    )


def measure_database(database_path: Path, abap_directory: Path | None) -> Iterator[BenchmarkMetric]:
    lines = (abap_directory and _load_real_program(abap_directory)) or _generate_synthetic_program()
    server_results = _measure_server(_SERVER_COMMAND, database_path, lines, DEBOUNCE_SECONDS)
    baseline_results = _measure_server(_BASELINE_SERVER_COMMAND, database_path, lines, 0)
    for key, name, unit, target in (
        ("launch", "launch to first diagnostics on 5,000 lines, median", "s", "1 s"),
        ("edit", "edit to diagnostics after the debounce, p95", "ms", "50 ms"),
        ("first", "first hover on each name, p95", "ms", ""),
        ("hover", "hover, p95", "ms", "5 ms"),
        ("memory", "memory", "MB", "150 MB"),
    ):
        yield BenchmarkMetric(
            f"Editor: {name}", server_results[key], unit, baseline_results[key], target
        )


def _measure_server(
    command: Sequence[str], database_path: Path, lines: list[str], debounce_seconds: float
) -> dict[str, float]:
    launch_durations = []
    for _ in range(LAUNCH_COUNT):
        with _BenchmarkLspClient(command, database_path) as client:
            launch_durations.append(client.open_document("\n".join(lines)))
    with _BenchmarkLspClient(command, database_path) as client:
        client.open_document("\n".join(lines))
        positions = [
            (line_index, match.start(1))
            for line_index, line in enumerate(lines)
            for match in _OBJECT_NAME_PATTERN.finditer(line)
        ]
        first_hovers = [client.request_hover(*position) for position in positions]
        hoverable_positions = [
            position for position, (_, hover) in zip(positions, first_hovers, strict=True) if hover
        ] or positions
        repeated_hovers = [
            client.request_hover(*position)
            for position in itertools.islice(itertools.cycle(hoverable_positions), HOVER_COUNT)
        ]
        edit_latencies = [
            client.insert_space(edit_index * LINE_COUNT // EDIT_COUNT, edit_index + 2)
            - debounce_seconds
            for edit_index in range(EDIT_COUNT)
        ]
        return {
            "launch": statistics.median(launch_durations),
            "edit": 1000 * compute_percentile(edit_latencies, 95),
            "first": 1000 * compute_percentile([latency for latency, _ in first_hovers], 95),
            "hover": 1000 * compute_percentile([latency for latency, _ in repeated_hovers], 95),
            "memory": psutil.Process(client.process.pid).memory_info().rss / 1e6,
        }


def _load_real_program(directory: Path) -> list[str]:
    """Return the first 5,000 lines of the program in `directory` with most affected-table reads.

    Only files of over 150,000 bytes and at least 5,000 lines qualify. The result is empty if there
    is no such file.
    """
    files = sorted(
        path for path in directory.rglob("*.[aA][bB][aA][pP]") if path.stat().st_size > 150_000
    )
    programs = (
        LINE_ENDING_PATTERN.split(decode_bytes(file.read_bytes()).text)[:LINE_COUNT]
        for file in files
    )
    return max(
        (lines for lines in programs if len(lines) == LINE_COUNT),
        key=lambda lines: len(_AFFECTED_TABLE_READ_PATTERN.findall("\n".join(lines))),
        default=[],
    )


def _generate_synthetic_program() -> list[str]:
    lines = ["REPORT zbenchmark."]
    for number, table in zip(range(LINE_COUNT // 50), itertools.cycle(_AFFECTED_TABLES)):
        lines += [f"FORM step_{number}.", f"  DATA rows TYPE TABLE OF {table}."]
        lines += [f"  SELECT * FROM {table} INTO TABLE rows UP TO {number + 1} ROWS."]
        lines += [f'  total = total + {n}. " one more step' for n in range(46)] + ["ENDFORM."]
    return lines


class _BenchmarkLspClient:
    """A minimal LSP client that starts a server process and measures its latencies in seconds."""

    def __init__(self, command: Sequence[str], database_path: Path) -> None:
        self._start_time = time.perf_counter()
        environment = {**os.environ, "S4LENS_DB": str(database_path)}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment)

    def __enter__(self) -> _BenchmarkLspClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def open_document(self, text: str) -> float:
        self._send_and_wait(
            "initialize", {"capabilities": {}, "processId": None, "rootUri": None}, id=1
        )
        self._send_message("initialized", {})
        document = {**_DOCUMENT_IDENTIFIER, "languageId": "abap", "version": 1, "text": text}
        self._send_and_wait("textDocument/didOpen", {"textDocument": document})
        return time.perf_counter() - self._start_time

    def insert_space(self, line: int, version: int) -> float:
        position = {"line": line, "character": 200}
        change = {"range": {"start": position, "end": position}, "text": " "}
        params = {
            "textDocument": {**_DOCUMENT_IDENTIFIER, "version": version},
            "contentChanges": [change],
        }
        return self._send_and_wait("textDocument/didChange", params)[0]

    def request_hover(self, line: int, character: int) -> tuple[float, Any]:
        params = {
            "textDocument": _DOCUMENT_IDENTIFIER,
            "position": {"line": line, "character": character},
        }
        return self._send_and_wait("textDocument/hover", params, id=2)

    def _send_and_wait(self, method: str, params: object, **extra_fields: int) -> tuple[float, Any]:
        """Send `method` and read the next message: the response, or a notification's diagnostics.

        Return the elapsed seconds and the result. Raise `RuntimeError` if the server sends an error
        or `window/showMessage`.
        """
        start_time = time.perf_counter()
        self._send_message(method, params, **extra_fields)
        content_length = 0
        while header := self.process.stdout.readline().strip():
            content_length = (
                int(header.split()[1]) if header.startswith(b"Content-Length") else content_length
            )
        message = json.loads(self.process.stdout.read(content_length))
        if "error" in message or message.get("method") == "window/showMessage":
            raise RuntimeError(f"The server reported an error for {method}: {message}")
        return time.perf_counter() - start_time, message.get("result")

    def _send_message(self, method: str, params: object, **extra_fields: int) -> None:
        body = json.dumps(
            {"jsonrpc": "2.0", "method": method, "params": params, **extra_fields}
        ).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.editor", description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("--abap", type=Path, help="a directory of ABAP repositories")
    options = parser.parse_args()
    for metric in measure_database(options.database.absolute(), options.abap):
        print(f"{metric.name}: {metric.value:.3g} {metric.unit} (empty: {metric.baseline:.3g})")
