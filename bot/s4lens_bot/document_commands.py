"""The `add` and `remove` commands, restricted to the users in `slack_admins`."""

import logging
import re

from slack_sdk import WebClient

from s4lens.assistant import Assistant
from s4lens.domain.ingestion import get_document_name
from s4lens.errors import InputError
from s4lens_bot import files
from s4lens_bot.requests import SlackRequest
from s4lens_bot.views.blocks import Json

MAX_DOCUMENT_BYTES = 50_000_000

log = logging.getLogger(__name__)


class DocumentCommandHandler:
    """Adds documents to the graph and removes them on behalf of admins."""

    def __init__(self, assistant: Assistant, client: WebClient) -> None:
        self._assistant, self._client = assistant, client

    def add_documents(self, request: SlackRequest) -> None:
        """Ingest the files attached to `request`, and reply with the result for each.

        Raise `InputError` if the user is not an admin or no file is attached.
        """
        self._require_admin(request)
        if not request.files:
            raise InputError('Attach the documents to a message that says "add".')
        request.reply_target.show_progress("Reading…")
        request.reply_target.send_text(
            "\n".join(self._ingest_file(file, request.user_id) for file in request.files)
        )

    def is_document_name(self, name: str, *, match_titles: bool) -> bool:
        """Return whether `name` is a single word or ends with a file extension.

        If `match_titles` is true, also accept the title or name of a stored document. This
        distinguishes the command "remove pricing.md" from a question that starts with "remove".
        """
        is_file_name = " " not in name or re.search(r"\.\w{2,5}$", name)
        return bool(is_file_name or (match_titles and self._assistant.find_documents(name)))

    def remove_document(self, request: SlackRequest, name: str) -> None:
        """Remove the document that matches `name`, and reply to `request`.

        Raise `InputError` if the user is not an admin, or unless exactly one document matches.
        """
        self._require_admin(request)
        matches = self._assistant.find_documents(name)
        if not matches:
            raise InputError(f'I have no document named {name}. "documents" lists them.')
        if len(matches) > 1:
            raise InputError(
                f"{len(matches)} documents are named {name}, so I removed none. "
                "Give its title instead, or use `s4lens remove` on the server."
            )
        warnings: list[str] = []
        self._assistant.remove_documents(matches[0].source, on_warning=warnings.append)
        for warning in warnings:
            log.warning("%s", warning)  # not sent to Slack, because it contains server paths
        log.info("%s removed a document", request.user_id)
        caveat = " Its text may remain in the server's files; see the log." if warnings else ""
        request.reply_target.send_text(f"Removed {get_document_name(matches[0].source)}.{caveat}")

    def _ingest_file(self, file: Json, user_id: str) -> str:
        """Download and ingest `file`, and return a status message."""
        file = files.resolve_file_metadata(self._client, file)
        name = file["name"]
        try:
            data = files.download_file(self._client, file, MAX_DOCUMENT_BYTES)
            report = self._assistant.ingest_bytes(name, data)
        except InputError as error:
            return str(error)
        log.info("%s uploaded a document", user_id)
        if report.failed:
            return "\n".join(
                f"Could not read {name}: {failure.reason}" for failure in report.failed
            )
        if report.added:
            return f"Added {name}."
        return f"Updated {name}." if report.updated else f"I already have {name}, unchanged."

    def _require_admin(self, request: SlackRequest) -> None:
        if request.user_id not in self._assistant.settings.slack_admins:
            raise InputError(
                "Only admins can add or remove documents. "
                f"To become one, have your member ID, {request.user_id}, added to slack_admins."
            )
