"""The main module of the child process that `isolation` starts.

It sends its process ID, then one response per request. Requests and responses are pickled twice, so
that an error in the payload leaves the stream readable.
"""

import gc
import os
import pickle
import signal
import threading
from queue import SimpleQueue
from typing import IO


def serve_requests() -> None:
    """Run the tasks from stdin and write their results to stdout.

    The process exits when stdin is closed.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # by default, GC takes a third of the time to read a large sheet
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Move both pipes off the standard streams. Libraries print to stdout, and on Windows, loading
    # a DLL can block while another thread reads stdin.
    request_pipe, response_pipe = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(null_descriptor, descriptor)
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_read_requests, args=(request_pipe, requests), daemon=True).start()
    _write_response(response_pipe, os.getpid())
    while True:
        _write_response(response_pipe, _run_request(requests.get()))


def _read_requests(pipe: IO[bytes], requests: SimpleQueue[bytes]) -> None:
    """Copy the requests from `pipe` to `requests`, and exit the process when `pipe` closes.

    The pipe also closes if the parent is killed.
    """
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _write_response(pipe: IO[bytes], response: object) -> None:
    pickle.dump(response, pipe)
    pipe.flush()


def _run_request(request: bytes) -> bytes:
    try:
        return pickle.dumps((pickle.loads(request)(), None))
    except Exception as error:
        # An exception class of a library may not survive pickling.
        is_portable = type(error).__module__ in ("builtins", "s4lens.errors")
        portable_error = error if is_portable else RuntimeError(f"{type(error).__name__}: {error}")
        return pickle.dumps((None, portable_error))


if __name__ == "__main__":
    serve_requests()
