"""Bot baseline: a Bolt app with default settings that answers from the same graph."""

import os
import sys
import threading

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk import WebClient

from s4lens import Assistant

if __name__ == "__main__":
    assistant = Assistant(db=sys.argv[-1])
    assistant.ask("Which table holds the prices?")
    app = App(client=WebClient(os.environ["SLACK_BOT_TOKEN"], os.environ["SLACK_API_URL"]))

    @app.event("app_mention")
    def handle_mention(event, say):
        say(assistant.ask(event["text"].partition(" ")[2]).answer, thread_ts=event["ts"])

    SocketModeHandler(app).connect()
    print("Connected to Slack", file=sys.stderr, flush=True)
    threading.Event().wait()
