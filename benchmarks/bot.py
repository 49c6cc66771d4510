"""Slack bot latency against a fake Slack server on loopback: one user, then a load test.

To measure another database, which is copied and not modified:
python -m benchmarks.bot DATABASE QUESTIONS.jsonl DOCUMENTS_TO_INGEST_CONCURRENTLY
"""

import argparse
import itertools
import json
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from benchmarks.measurements import (
    S4LENS_COMMAND,
    BenchmarkMetric,
    build_simplification_list_database,
    compute_percentile,
)
from s4lens_bot.dispatch import BUSY_MESSAGE, FAILURE_MESSAGE
from tests.bot.bot_process import BOT_COMMAND, BotProcess, run_bot
from tests.bot.payloads import build_mention
from tests.bot.slack_server import TIMEOUT_SECONDS, FakeSlackServer

USER_COUNT, CHANNEL_COUNT, EVENT_COUNT = 50, 10, 1000
REDELIVERY_INTERVAL, RATE_LIMIT_INTERVAL = 10, 100
BASELINE_COMMAND = (sys.executable, Path(__file__).with_name("_baseline_bolt.py"))
_ERROR_REPLIES = (BUSY_MESSAGE, FAILURE_MESSAGE)


def run_benchmark(
    data_directory: Path, work_directory: Path, abap_directory: Path | None
) -> Iterator[BenchmarkMetric]:
    database_path = build_simplification_list_database(data_directory, work_directory)
    yield from measure_database(
        database_path,
        data_directory / "questions.jsonl",
        data_directory / "multihop/2wiki/corpus.jsonl",
        work_directory,
    )


def measure_database(
    database_path: Path, questions_path: Path, documents_path: Path, work_directory: Path
) -> list[BenchmarkMetric]:
    with questions_path.open(encoding="utf-8") as lines:
        questions = [json.loads(line)["question"] for line in lines]
    bot_metrics = _measure_bot(
        BOT_COMMAND, database_path, questions, documents_path, work_directory
    )
    baseline_metrics = _measure_bot(
        BASELINE_COMMAND, database_path, questions, documents_path, work_directory
    )
    return [
        replace(metric, baseline=baseline.value)
        for metric, baseline in zip(bot_metrics, baseline_metrics, strict=True)
    ]


def _measure_bot(
    command: Sequence[str | Path],
    database_path: Path,
    questions: list[str],
    documents_path: Path,
    work_directory: Path,
) -> list[BenchmarkMetric]:
    with (
        _copy_database(database_path, work_directory) as copy_path,
        run_bot(copy_path, command=command) as bot,
    ):
        single_user_latencies = [
            _measure_reply_latency(bot, question) for question in questions[:200]
        ]
        bot.slack.messages.clear()
        bot.slack.deliveries.clear()
        with _run_background_ingest(documents_path, copy_path) as ingest_fraction_holder:
            # Bolt's default client takes a minute to reconnect, so only our bot is disconnected.
            send_times = _run_load_test(
                bot.slack, questions, should_drop_socket=command is BOT_COMMAND
            )
    return [
        BenchmarkMetric(
            "Slack, one asker: event to reply, p50",
            1000 * compute_percentile(single_user_latencies, 50),
            "ms",
        ),
        BenchmarkMetric(
            "Slack, one asker: event to reply, p95",
            1000 * compute_percentile(single_user_latencies, 95),
            "ms",
            target="under 100 ms",
        ),
        *_compute_load_test_metrics(bot.slack, send_times, ingest_fraction_holder[0]),
    ]


def _measure_reply_latency(bot: BotProcess, question: str) -> float:
    start_time = time.perf_counter()
    return bot.request_replies(build_mention(question))[0].posted_at - start_time


def _run_load_test(
    slack: FakeSlackServer, questions: list[str], *, should_drop_socket: bool
) -> dict[str, float]:
    """Send `EVENT_COUNT` mentions that cycle through `questions`, in rounds of one per user.

    Some events are redelivered and some replies rate-limited. `should_drop_socket` adds a
    disconnect halfway. Return the time at which each event was first sent, keyed by its `ts`.
    """
    post_counter, pending_threads, condition = itertools.count(1), set(), threading.Condition()

    def apply_rate_limit(method: str, fields: dict) -> int | None:
        with condition:
            pending_threads.discard(fields.get("thread_ts"))
            condition.notify()
            return (
                1
                if method == "chat.postMessage" and next(post_counter) % RATE_LIMIT_INTERVAL == 0
                else None
            )

    slack.before_call, send_times = apply_rate_limit, {}
    for event_number, question in enumerate(
        itertools.islice(itertools.cycle(questions), EVENT_COUNT), 1
    ):
        event = build_mention(
            question,
            user=f"U{event_number % USER_COUNT}",
            channel=f"C{event_number % CHANNEL_COUNT}",
        )
        pending_threads.add(event["event"]["ts"])
        send_times[event["event"]["ts"]] = slack.send(event).sent_at
        if event_number % REDELIVERY_INTERVAL == 5:
            slack.send(event)
        if should_drop_socket and event_number == (EVENT_COUNT + USER_COUNT) // 2:
            slack.drop_socket()
        if event_number % USER_COUNT == 0:
            with condition:
                condition.wait_for(lambda: not pending_threads, TIMEOUT_SECONDS)
                pending_threads.clear()
    slack.wait_until(
        lambda: all(delivery.acknowledged_at for delivery in slack.deliveries.values())
    )
    return send_times


def _compute_load_test_metrics(
    slack: FakeSlackServer, send_times: dict[str, float], ingest_time_fraction: float
) -> list[BenchmarkMetric]:
    ack_latencies = [
        delivery.acknowledged_at - delivery.sent_at for delivery in slack.deliveries.values()
    ]
    answers = [
        message
        for message in slack.messages
        if not message.fields["text"].startswith(_ERROR_REPLIES)
    ]
    reply_counts = Counter(message.thread for message in answers)
    reply_latencies = [message.posted_at - send_times[message.thread] for message in answers]
    name_prefix = f"Slack, {USER_COUNT} askers"
    answered_once_count = sum(reply_counts[thread] == 1 for thread in send_times)
    return [
        BenchmarkMetric(
            f"{name_prefix}: slowest acknowledgement", max(ack_latencies), "s", target="under 3 s"
        ),
        BenchmarkMetric(
            f"{name_prefix}: answered exactly once",
            answered_once_count,
            "events",
            target=f"all {EVENT_COUNT:,}",
        ),
        BenchmarkMetric(
            f"{name_prefix}: event to reply, p95", compute_percentile(reply_latencies, 95), "s"
        ),
        BenchmarkMetric(
            f"{name_prefix}: time with an ingest running", 100 * ingest_time_fraction, "%"
        ),
    ]


@contextmanager
def _copy_database(database_path: Path, work_directory: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=work_directory) as directory:
        copy_path = Path(directory, "graph.db").absolute()
        with (
            closing(sqlite3.connect(database_path)) as source,
            closing(sqlite3.connect(copy_path)) as target,
        ):
            source.backup(target)
        yield copy_path


@contextmanager
def _run_background_ingest(documents_path: Path, database_path: Path) -> Iterator[list[float]]:
    """Ingest `documents_path` into `database_path` in a subprocess, which is terminated on exit.

    On exit, append to the yielded list the fraction of the elapsed time in which the ingest ran,
    and raise `CalledProcessError` if the ingest has failed.
    """
    command = [*S4LENS_COMMAND, "ingest", documents_path, "--db", database_path]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    start_time, end_times, fraction_holder = time.perf_counter(), [], []
    monitor_thread = threading.Thread(
        target=lambda: (process.wait(), end_times.append(time.perf_counter()))
    )
    monitor_thread.start()
    try:
        yield fraction_holder
        now = time.perf_counter()
        fraction_holder.append((min([now, *end_times]) - start_time) / (now - start_time))
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
    finally:
        process.terminate()
        monitor_thread.join()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.bot", description=__doc__)
    for name in ("database", "questions", "documents"):
        parser.add_argument(name, type=lambda path: Path(path).resolve(strict=True))
    options = parser.parse_args()
    for metric in measure_database(
        options.database, options.questions, options.documents, options.database.parent
    ):
        print(f"{metric.name}: {metric.value:,.4g} {metric.unit} (baseline {metric.baseline:,.4g})")
