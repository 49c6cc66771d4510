"""A total timeout for a stream. A socket timeout restarts with every received byte."""

import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from queue import Empty, SimpleQueue


def iterate_with_timeout[T](timeout_seconds: float, items: Generator[T]) -> Iterator[T]:
    """Yield from `items`, and raise `TimeoutError` after `timeout_seconds` in total.

    A background thread consumes `items`, so the timeout applies even while `items` blocks. After a
    timeout, `items` is closed when it next yields.
    """
    deadline, cancel_event = time.monotonic() + timeout_seconds, threading.Event()
    queue: SimpleQueue[tuple[T] | Exception | None] = SimpleQueue()

    def produce_items() -> None:
        try:
            with closing(items):
                for item in items:
                    if cancel_event.is_set():
                        break
                    queue.put((item,))
        except Exception as error:
            queue.put(error)
        queue.put(None)

    threading.Thread(target=produce_items, daemon=True).start()
    try:
        while (remaining_seconds := deadline - time.monotonic()) > 0:
            if (entry := queue.get(timeout=min(remaining_seconds, threading.TIMEOUT_MAX))) is None:
                return
            if isinstance(entry, Exception):
                raise entry
            yield entry[0]
    except Empty:
        pass
    finally:
        cancel_event.set()
    raise TimeoutError
