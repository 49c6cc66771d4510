"""A subprocess that reads and writes a database as another user.

Run as `python -m tests.core.store.user_process UID [GID...]`. Each input line is a JSON list of an
operation and its arguments. The output line is the JSON result or `DatabaseError` message. A write
that must wait for the lock prints `"waiting"` first.
"""

import codecs
import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

from s4lens.domain.documents import Document
from s4lens.domain.verdicts import Origin
from s4lens.errors import DatabaseError
from s4lens.indexing.session import open_write_session
from s4lens.store.database import Database

REPOSITORY_ROOT = Path(__file__).parents[3]
snapshot_stack = ExitStack()


@cache
def get_database(path):
    return Database(Path(path), builtin=False)


def read_sources(path):
    database = get_database(path)
    with database.open_snapshot():
        return [row[0] for row in database.fetch_rows("SELECT source FROM documents ORDER BY id")]


def write_document(path, source):
    with open_write_session(Path(path), lambda *_: print('"waiting"', flush=True)) as session:
        session.writer.store_document(Document(source, source, ()), Origin.CATALOG, [])


def begin_snapshot(path):
    snapshot_stack.enter_context(get_database(path).open_snapshot())


def close_database(path):
    snapshot_stack.close()
    get_database(path).close()


@contextmanager
def start_user_process(user_id, *group_ids):
    """Start a process as `user_id` with `group_ids`, and yield a function that runs operations.

    The function sends an operation name and its arguments, if any are passed, and returns the next
    output line, parsed as JSON.
    """
    command = [sys.executable, "-m", __name__, *map(str, (user_id, *group_ids))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=REPOSITORY_ROOT, text=True, **pipes) as process:

        def call_operation(*request):
            if request:
                print(json.dumps(request, default=str), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call_operation


def switch_user(user_id, *group_ids):
    # Trigger all lazy imports first: the new user may be unable to read the Python installation.
    codecs.lookup("ascii")  # filelock reads /proc with it in a sticky directory
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "graph.db")
        write_document(path, "first")
        write_document(path, "second")
        with closing(get_database(path)):
            read_sources(path)
    if os.geteuid() == 0:
        os.setgroups(group_ids)
        os.setgid(user_id)
        os.setuid(user_id)
    os.umask(0o022)


if __name__ == "__main__":
    switch_user(*map(int, sys.argv[1:]))
    for line in sys.stdin:
        operation, *arguments = json.loads(line)
        try:
            result = globals()[operation](*arguments)
        except DatabaseError as error:
            result = str(error)
        print(json.dumps(result), flush=True)
