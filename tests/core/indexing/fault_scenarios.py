"""Fault injection scenarios that kill an ingest or limit its file size.

Run this module with a scenario's function name as its argument. Scenarios fork to reuse the loaded
models, which requires a single-threaded process, unlike that of pytest.
"""

import multiprocessing
import os
import random
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from s4lens import Assistant
from s4lens.errors import DatabaseError
from s4lens.store.database import Database
from tests.core.indexing.helpers import (
    assert_database_integrity,
    dump_database,
    generate_text,
    write_file,
)

TIMEOUT_SECONDS = 60
KILL_COUNT = 50


def write_documents(document_count, version=0):
    for index in range(document_count):
        write_file(f"docs/{index}.md", generate_text(100 * version + index, sentence_count=1))


def ingest_documents(database_path, progress=None):
    return Assistant(db=database_path, workers=1).ingest("docs", progress=progress)


def fork_process(function, *arguments):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while psutil.Process().num_threads() > 1:  # idle timers of closed connections are exiting
        assert time.monotonic() < deadline, f"still multi-threaded: {threading.enumerate()}"
        time.sleep(0.001)
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    return process


def rewrite_and_ingest_in_loop(progress_semaphore):
    for version in range(10**6):
        write_documents(8, version % 2)
        ingest_documents("graph.db", lambda *_: progress_semaphore.release())


def kill_ingests():
    expected_chunks = set()
    for version in (1, 0):
        write_documents(8, version)
        ingest_documents("fresh.db")
        expected_chunks |= set(dump_database("fresh.db")["chunks"])
    random_generator = random.Random(1)
    for _ in range(KILL_COUNT):
        progress_semaphore = multiprocessing.get_context("fork").Semaphore(0)
        process = fork_process(rewrite_and_ingest_in_loop, progress_semaphore)
        try:
            for _ in range(random_generator.randint(1, 20)):
                assert progress_semaphore.acquire(timeout=TIMEOUT_SECONDS)
            time.sleep(random_generator.random() * 0.004)
        finally:
            process.kill()
            process.join()
        if os.path.exists("graph.db"):
            with closing(Database(Path("graph.db"))) as database:
                database.get_revision()  # a read-only connection performs the WAL recovery
            assert_database_integrity("graph.db")
            assert set(dump_database("graph.db")["chunks"]) <= expected_chunks


def exceed_file_size_limit():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
    with pytest.raises(DatabaseError, match="Stored data is intact"):
        ingest_documents("graph.db")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
