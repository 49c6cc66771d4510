"""A handler for each type of Slack request."""

import logging
import re
import threading

from s4lens.assistant import Assistant
from s4lens.domain.answers import MAX_QUESTION_CHARACTERS, Answer
from s4lens.domain.conversations import Exchange
from s4lens.errors import InputError
from s4lens_bot import files
from s4lens_bot.access import AccessPolicy
from s4lens_bot.code_review import CodeReviewHandler
from s4lens_bot.document_commands import DocumentCommandHandler
from s4lens_bot.intents import (
    contains_identifier,
    has_attachment_reference,
    has_subject,
    is_review_request,
)
from s4lens_bot.markup import strip_emoji_and_italics
from s4lens_bot.requests import SlackRequest
from s4lens_bot.views import answers, blocks, home, reviews
from s4lens_bot.views.blocks import Json
from s4lens_bot.workspace import SlackWorkspace

_MISSING_CODE_MESSAGE = (
    "I found no ABAP in your message, and I cannot read other messages. Paste the code in a code "
    'block, attach its file, or choose "Review ABAP" in the menu of the message that has it.'
)
_MISSING_SUBJECT_MESSAGE = (
    "I cannot tell what that refers to, and I cannot read other messages. Name the object or "
    "topic, or paste the code."
)
_SALUTATION_PATTERN = re.compile(
    r"(?:(?:hi|hey|hello)\b[\s,!]*)?(?:@?s4lens\b[\s,:]*)?", re.IGNORECASE
)
_HELP_COMMAND_PATTERN = re.compile(
    r"(help|hi|hello|hey|what can you do|what can I ask( you)?|who are you)?\W*", re.IGNORECASE
)
_THANKS_PATTERN = re.compile(
    r"((many )?thanks|thank you|thx|ok|okay|great|perfect|got it|a lot|very much|so much|\W)+",
    re.IGNORECASE,
)
_LIST_COMMAND_PATTERN = re.compile(r"documents|sources", re.IGNORECASE)
# The pattern is strict, because a false match would expose the attachment to the whole workspace.
_ADD_COMMAND_PATTERN = re.compile(
    r"(please )?(add|ingest)( (this|these|it|them|(the )?(document|file)s?|\S+\.\w+)\b[^?]{0,60})?"
    r"(,? please)?[.!:]*",
    re.IGNORECASE,
)
_REMOVE_COMMAND_PATTERN = re.compile(r"remove\s+(?P<name>[^?]+)", re.IGNORECASE)

log = logging.getLogger(__name__)


class RequestHandlers:
    """The request handlers, which run concurrently on the dispatcher's workers."""

    def __init__(self, assistant: Assistant, workspace: SlackWorkspace) -> None:
        self._assistant, self._client = assistant, workspace.client
        self._conversations = assistant.conversations
        self._document_handler = DocumentCommandHandler(assistant, workspace.client)
        self._has_llm = assistant.settings.llm_url is not None
        # More concurrent CPU-bound threads would starve the thread that acknowledges events.
        self._semaphore = threading.Semaphore(8 if self._has_llm else 3)
        self._review_handler = CodeReviewHandler(workspace.client, self._semaphore)
        self._restricted_assistant = assistant.exclude_documents()
        self.access_policy = AccessPolicy(assistant, workspace)

    def handle_message(self, request: SlackRequest) -> None:
        """Reply to `request` according to its content, such as a command, code or a question.

        Raise `InputError` for input that is rejected, such as an overlong question or a document
        command from a user who is not an admin.
        """
        assistant, command = self._select_assistant(request), _normalize_command(request.text)
        question = _build_question(request)
        normalized_question = _normalize_command(question)
        if _ADD_COMMAND_PATTERN.fullmatch(command) and (request.files or not has_subject(command)):
            self._document_handler.add_documents(request)
        elif document_name := self._parse_remove_command(request, command):
            self._document_handler.remove_document(request, document_name)
        elif review_blocks := self._review_handler.review_request(request, assistant):
            _send_with_notice(request, review_blocks)
        elif _HELP_COMMAND_PATTERN.fullmatch(normalized_question) and (
            normalized_question or not request.files
        ):
            request.reply_target.send_blocks(home.render_help(assistant.settings, request.user_id))
        elif _THANKS_PATTERN.fullmatch(normalized_question):
            request.reply_target.send_text("You're welcome.")
        elif _LIST_COMMAND_PATTERN.fullmatch(normalized_question):
            should_list_documents = request.can_read_documents or not request.access_notice
            _send_with_notice(
                request,
                home.render_document_list(assistant.list_sources())
                if should_list_documents
                else [],
            )
        elif len(question) > MAX_QUESTION_CHARACTERS:
            raise InputError(
                f"A question can have {MAX_QUESTION_CHARACTERS:,} characters at most. "
                "If this is code, put it in a code block."
            )
        elif is_review_request(question) or (request.files and has_attachment_reference(question)):
            self._report_missing_input(request, _MISSING_CODE_MESSAGE)
        elif has_subject(question) or self._is_follow_up(request):
            self._answer_question(request, question)
        else:
            self._report_missing_input(request, _MISSING_SUBJECT_MESSAGE)

    def handle_review_shortcut(self, request: SlackRequest) -> None:
        """Reply to the shortcut `request` with a code review, or a notice that it has no code."""
        if review_blocks := self._review_handler.review_request(
            request, self._select_assistant(request)
        ):
            _send_with_notice(request, review_blocks)
        else:
            self._report_missing_input(
                request, "I found no ABAP in that message. A code block helps me to spot it."
            )

    def send_more_evidence(self, request: SlackRequest) -> None:
        """Reply with further evidence for the exchange whose ID is `request.text`.

        Raise `InputError` if the exchange is no longer stored.
        """
        # The answer is recomputed, not cached, so that a removed document is never quoted.
        answer = self._query_assistant(self._get_exchange(request.text), request)
        _send_with_notice(request, answers.render_further_evidence(answer))

    def record_feedback(self, request: SlackRequest) -> None:
        """Store the vote in `request.text` (`<vote>:<exchange ID>`), and send a confirmation.

        Raise `InputError` if the exchange is no longer stored.
        """
        vote, _, exchange_id = request.text.partition(":")
        is_helpful = vote == answers.HELPFUL_VOTE
        self._conversations.record_vote(
            self._get_exchange(exchange_id), request.user_id, is_helpful=is_helpful
        )
        gap_notice = "" if is_helpful else " The question is now on the team's list of gaps."
        request.reply_target.send_text(f"Thank you.{gap_notice}")

    def publish_home_tab(self, request: SlackRequest) -> None:
        """Render and publish the Home tab for the user of `request`."""
        assistant = self._select_assistant(request)
        graph_size, sources = assistant.get_graph_size(), assistant.list_sources()
        view = home.render_home_tab(
            assistant.settings, graph_size, sources, request.user_id, request.access_notice
        )
        self._client.views_publish(user_id=request.user_id, view=view)

    def _select_assistant(self, request: SlackRequest) -> Assistant:
        return self._assistant if request.can_read_documents else self._restricted_assistant

    def _parse_remove_command(self, request: SlackRequest, text: str) -> str | None:
        """Return NAME if `text` is `remove NAME` and `is_document_name` accepts NAME, else None."""
        match = _REMOVE_COMMAND_PATTERN.fullmatch(text)
        name = match["name"].strip(" `\"'“”") if match else ""
        is_document_name = self._document_handler.is_document_name
        return (
            name
            if name and is_document_name(name, match_titles=request.can_read_documents)
            else None
        )

    def _is_follow_up(self, request: SlackRequest) -> bool:
        """Return whether earlier questions in the thread can supply the subject of `request`."""
        if request.thread_key is None or request.files or request.forwarded_text:
            return False
        return self._conversations.has_questions(request.thread_key)

    def _report_missing_input(self, request: SlackRequest, explanation: str) -> None:
        file_names = [
            files.resolve_file_metadata(self._client, file)["name"] for file in request.files
        ]
        request.reply_target.send_blocks(
            reviews.render_skipped_files(file_names) or blocks.build_paragraphs(explanation)
        )

    def _answer_question(self, request: SlackRequest, question: str) -> None:
        exchange = self._conversations.record_question(
            request.thread_key or request.idempotency_key, question
        )
        answer = self._query_assistant(exchange, request)
        is_restricted = request.access_notice and not request.can_read_documents
        # An abstention caused by an access restriction is not a documentation gap.
        if answer.abstained and not is_restricted:
            self._conversations.mark_declined(exchange)
        answer_blocks = answers.render_answer(answer, exchange.id)
        if request.files:
            answer_blocks += blocks.build_paragraphs("I did not read the attachment.", italic=True)
        _send_with_notice(request, answer_blocks)

    def _query_assistant(self, exchange: Exchange, request: SlackRequest) -> Answer:
        if self._has_llm:
            request.reply_target.show_progress("Reading the sources…")
        assistant = self._select_assistant(request)
        with self._semaphore:
            answer = assistant.ask(exchange.question, history=exchange.history)
        if answer.notice:
            log.warning("%s", answer.notice)
        return answer

    def _get_exchange(self, exchange_id: str) -> Exchange:
        if exchange := self._conversations.get_exchange(exchange_id):
            return exchange
        raise InputError("I no longer have that question. Please ask it again.")


def _normalize_command(text: str) -> str:
    """Return `text` without a salutation, emoji, italics, or enclosing bold or code markers."""
    return strip_emoji_and_italics(_SALUTATION_PATTERN.sub("", text, count=1)).strip("*` ")


def _build_question(request: SlackRequest) -> str:
    """Return the question of `request`: its text, its forwarded text, or both.

    The forwarded text is ignored if the sender's text names an identifier or asks for a review.
    Otherwise it follows the sender's text, or replaces a text that has no subject.
    """
    comment, forwarded_text = (
        strip_emoji_and_italics(request.text),
        strip_emoji_and_italics(request.forwarded_text),
    )
    if not forwarded_text or contains_identifier(comment) or is_review_request(comment):
        return comment
    return f"{comment}\n{forwarded_text}" if has_subject(comment) else forwarded_text


def _send_with_notice(request: SlackRequest, reply_blocks: list[Json]) -> None:
    request.reply_target.send_blocks(
        reply_blocks + blocks.build_paragraphs(request.access_notice, italic=True)
    )
