"""A test harness that runs `s4lens-bot` as a subprocess against a `FakeSlackServer`."""

import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

from tests.bot import payloads
from tests.bot.slack_server import (
    APP_TOKEN,
    BOT_TOKEN,
    SIGNING_SECRET,
    TIMEOUT_SECONDS,
    FakeSlackServer,
)

BOT_COMMAND = (sys.executable, "-m", "s4lens_bot")


def build_environment(slack):
    return {
        "SLACK_API_URL": f"{slack.base_url}/api",
        "SLACK_BOT_TOKEN": BOT_TOKEN,
        "SLACK_APP_TOKEN": APP_TOKEN,
        "SLACK_SIGNING_SECRET": SIGNING_SECRET,
        "S4LENS_SLACK_ADMINS": payloads.ADMIN_ID,
        "no_proxy": "127.0.0.1",
    }


class BotProcess:
    def __init__(self, slack, database, command, variables):
        self.slack, self.database, self.log = slack, database, ""
        self.process = subprocess.Popen(
            [*command, "--db", database],
            env=os.environ | build_environment(slack) | variables,
            cwd=database.parent,
            stderr=subprocess.PIPE,
            text=True,
        )
        self._log_thread = threading.Thread(target=self._read_log, daemon=True)

    def wait_until_ready(self):
        ready_match = self._wait_for_log(r"Listening on (\S+)|Connected to Slack")
        self.slack.request_url = ready_match[1]
        self._log_thread.start()
        self.slack.wait_until(lambda: self.slack.request_url or self.slack.connection_count)

    def _wait_for_log(self, pattern):
        while not (match := re.search(pattern, self.log)):
            line = self.process.stderr.readline()
            assert line, f"The bot process exited:\n{self.log}"
            self.log += line
        return match

    def request_replies(self, payload, is_last_reply=lambda message: True):
        """Send `payload`, and return the replies once one of them satisfies `is_last_reply`."""
        start_index = len(self.slack.messages)
        self.slack.send(payload)
        self.slack.wait_until(lambda: any(map(is_last_reply, self.slack.messages[start_index:])))
        return self.slack.messages[start_index:]

    def request_reply(self, payload):
        """Send `payload` and return the reply, ignoring progress messages."""
        return self.request_replies(payload, lambda message: "⏳" not in message.visible_text)[-1]

    def stop(self):
        """Send SIGTERM, wait for the graceful shutdown, and return the exit status.

        After `TIMEOUT_SECONDS`, kill the process and raise `subprocess.TimeoutExpired`.
        """
        self.process.terminate()
        try:
            return self.process.wait(TIMEOUT_SECONDS)
        finally:
            self.process.kill()
            if self._log_thread.is_alive():
                self._log_thread.join()

    def _read_log(self):
        for line in self.process.stderr:
            self.log += line


@contextmanager
def run_bot(database, *, http=False, command=BOT_COMMAND, slack=None, **variables):
    with slack or FakeSlackServer() as slack:
        bot = BotProcess(
            slack, database, [*command, *(["--http", "--port", "0"] if http else [])], variables
        )
        try:
            bot.wait_until_ready()
            yield bot
        finally:
            bot.stop()
    assert not slack.rejection_codes
