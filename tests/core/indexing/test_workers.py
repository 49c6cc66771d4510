import os
import subprocess
import sys
import textwrap

import psutil
import pytest

from s4lens import Assistant
from s4lens.errors import SettingsError
from s4lens.indexing import pipeline
from s4lens.parallel.dask import strip_local_settings
from s4lens.settings import Settings
from tests.core.indexing.helpers import (
    CATALOG_CSV,
    PRICING_MARKDOWN,
    dump_database,
    format_jsonl_records,
    generate_text,
    write_file,
)


def write_corpus():
    write_file("docs/pricing.md", PRICING_MARKDOWN)
    write_file("docs/list.csv", CATALOG_CSV)
    write_file(
        "docs/notes.jsonl",
        format_jsonl_records(**{f"r{number}": generate_text(number) for number in range(8)}),
    )


def test_pool_runs_without_main_guard_and_exits_with_parent():
    write_corpus()
    write_file("docs/broken.pdf", "Even the smallest PDF starts the pool.")
    script = """
        import psutil, threading, s4lens

        def report(*_):
            children.update(psutil.Process().children())

        children, assistant = set(), s4lens.Assistant(db="pool.db", workers=2)
        thread = threading.Thread(target=lambda: assistant.ingest("docs", progress=report))
        thread.start()
        thread.join()

        from s4lens.parallel.process_pool import ProcessPool
        pool = ProcessPool(1)
        print(len(children) >= 2, pool.submit(int).wait_for_result(), flush=True)
        psutil.Process().kill()
    """
    command = [sys.executable, write_file("script.py", textwrap.dedent(script))]
    # `run` returns only after every process, including the workers, has closed stdout.
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=300).stdout
    assert output == "True 0\n"
    Assistant(db="local.db", workers=1).ingest("docs")
    assert dump_database("pool.db") == dump_database("local.db")


def test_cluster_with_killed_worker_builds_same_graph(monkeypatch):
    distributed = pytest.importorskip("distributed")

    write_corpus()
    monkeypatch.setattr(pipeline, "_ANALYSIS_BATCH_CHARACTERS", 1)
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.run(os.chdir, os.path.abspath(write_file("empty/.keep", "").parent))
        worker_pids_to_kill = list(client.run(os.getpid).values())[:1]

        def kill_worker(step, processed_bytes, total_bytes):
            if processed_bytes and worker_pids_to_kill:
                psutil.Process(worker_pids_to_kill.pop()).kill()

        assistant = Assistant(db="cluster.db", scheduler=cluster.scheduler_address)
        assert not assistant.ingest("docs", progress=kill_worker).failed and not worker_pids_to_kill
    Assistant(db="local.db", workers=1).ingest("docs")
    assert dump_database("cluster.db") == dump_database("local.db")


def test_api_keys_are_stripped_from_cluster_settings():
    stripped_settings = strip_local_settings(
        Settings.load(llm_key="secret", embedding_key="secret")
    )
    assert (stripped_settings.llm_key, stripped_settings.embedding_key) == (None, None)


def test_invalid_scheduler_address_raises_settings_error():
    pytest.importorskip("distributed")
    with pytest.raises(SettingsError, match="Cannot reach"):
        Assistant(scheduler="nonsense://").ingest(write_file("pricing.md", PRICING_MARKDOWN))
