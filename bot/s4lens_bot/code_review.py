"""Review of the code in a message and its attachments. The code is not persisted."""

import re
import threading
from pathlib import PurePath

from slack_sdk import WebClient

from s4lens.assistant import Assistant
from s4lens.errors import InputError
from s4lens_bot import files
from s4lens_bot.markup import restore_host_variables, to_plain_text
from s4lens_bot.requests import SlackRequest
from s4lens_bot.views import blocks, reviews
from s4lens_bot.views.blocks import Json

MAX_SOURCE_BYTES = 2_000_000
# SAP GUI saves programs as text files, and Slack's snippets may have no suffix.
_PLAIN_TEXT_SUFFIXES = ("", ".txt", ".sql", ".cds")
_DOCUMENT_SUFFIXES = (".md", ".markdown", ".html", ".htm", ".csv", ".tsv", ".json", ".jsonl")


class CodeReviewHandler:
    """Reviews pasted and attached code. `semaphore` limits concurrent reviews."""

    def __init__(self, client: WebClient, semaphore: threading.Semaphore) -> None:
        self._client, self._semaphore = client, semaphore

    def review_request(self, request: SlackRequest, assistant: Assistant) -> list[Json]:
        """Review the pasted and attached code of `request` with `assistant`, and return blocks.

        The blocks also report each attachment that raised `InputError` or is not code. Return an
        empty list if there is no code and no such error.
        """
        texts = (to_plain_text(restore_host_variables(markup)) for markup in request.raw_texts)
        pasted_source = "\n".join(filter(None, map(Assistant.extract_source_code, texts)))
        review_blocks = (
            self._review_source(assistant, pasted_source, "Your code") if pasted_source else []
        )
        skipped_file_names = []
        for file in (files.resolve_file_metadata(self._client, file) for file in request.files):
            try:
                if (source := self._download_source(file)) is None:
                    skipped_file_names.append(file["name"])
                else:
                    review_blocks += self._review_source(assistant, source, file["name"])
            except InputError as error:
                review_blocks += blocks.build_paragraphs(str(error))
        return review_blocks and review_blocks + reviews.render_skipped_files(skipped_file_names)

    def _download_source(self, file: Json) -> str | None:
        """Return the text of `file`, or None if its metadata or content indicates no source code.

        Raise `InputError` if the file cannot be downloaded.
        """
        if not _is_source_candidate(file):
            return None
        text = Assistant.decode_text(files.download_file(self._client, file, MAX_SOURCE_BYTES))
        return (
            text
            if Assistant.is_source_file(file["name"], text) or Assistant.extract_source_code(text)
            else None
        )

    def _review_source(self, assistant: Assistant, text: str, name: str) -> list[Json]:
        source = re.sub(r"\r\n?", "\n", text)
        with self._semaphore:
            return reviews.render_review(assistant.check_snippet(source, name), source, name)


def _is_source_candidate(file: Json) -> bool:
    """Return whether `file` may be source code, based on its name and metadata."""
    path = PurePath(file["name"].lower())
    if Assistant.is_source_file(path.name) or path.suffix in _PLAIN_TEXT_SUFFIXES:
        return True
    # Slack names an untitled snippet after the language that it detects, which is never ABAP.
    is_document = path.suffix in _DOCUMENT_SUFFIXES and path.stem != "untitled"
    is_text = file.get("mode") == "snippet" or (file.get("mimetype") or "").startswith("text/")
    return is_text and not is_document
