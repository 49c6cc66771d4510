"""Request deduplication and a bounded worker pool, so that acknowledgments never block."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from s4lens.assistant import Assistant
from s4lens.errors import InputError, S4LensError
from s4lens_bot.access import AccessPolicy
from s4lens_bot.replies import ReplyTarget
from s4lens_bot.requests import SlackRequest

MAX_PENDING_REQUESTS = 500
_WORKER_COUNT = 64  # most workers block on Slack I/O or on the handlers' semaphore

BUSY_MESSAGE = "I have too many pending requests. Please ask again in a minute."
FAILURE_MESSAGE = "An internal error occurred. Please try again; the bot's log has the cause."
_EXTERNAL_USER_MESSAGE = (
    "I do not answer people from other organisations, or in channels shared with them. "
    "Members of this workspace can send me a direct message."
)

RequestHandler = Callable[[SlackRequest], None]
log = logging.getLogger(__name__)


class _BoundedThreadPool:
    """A thread pool that rejects jobs while `capacity` jobs are pending."""

    def __init__(self, thread_count: int, capacity: int) -> None:
        self._executor = ThreadPoolExecutor(thread_count)
        self._semaphore = threading.Semaphore(capacity)

    def try_submit(self, job: Callable[[], None]) -> bool:
        if not self._semaphore.acquire(blocking=False):
            return False
        self._executor.submit(job).add_done_callback(lambda _: self._semaphore.release())
        return True

    def shutdown(self) -> None:
        self._executor.shutdown()


class RequestDispatcher:
    """Deduplicates requests and runs them in a thread pool, with up to `capacity` pending."""

    def __init__(self, assistant: Assistant, capacity: int = MAX_PENDING_REQUESTS) -> None:
        self._conversations = assistant.conversations
        self._allow_external = assistant.settings.slack_allow_external
        self._request_pool = _BoundedThreadPool(_WORKER_COUNT, capacity)
        self._notice_pool = _BoundedThreadPool(thread_count=4, capacity=10 * capacity)

    def submit(self, request: SlackRequest, handler: RequestHandler, policy: AccessPolicy) -> None:
        """Enqueue `request` for authorization by `policy` and processing by `handler`.

        Return without waiting for the result. A duplicate request is ignored. The sender gets a
        notice instead if the request is external and not allowed, the capacity is exceeded, or the
        idempotency key cannot be stored.
        """
        is_denied = request.is_external and not self._allow_external
        try:
            if not self._conversations.claim_event(request.idempotency_key):
                return
        except S4LensError:
            log.exception("Cannot store the idempotency key of a request")
            self._enqueue_notice(request.private_target, FAILURE_MESSAGE)
            return
        if is_denied:
            self._enqueue_notice(request.private_target, _EXTERNAL_USER_MESSAGE)
        elif not self._request_pool.try_submit(partial(_handle_request, request, handler, policy)):
            self._enqueue_notice(request.reply_target, BUSY_MESSAGE)

    def shutdown(self) -> None:
        """Wait until all pending requests and notices are complete."""
        self._request_pool.shutdown()
        self._notice_pool.shutdown()

    def _enqueue_notice(self, target: ReplyTarget, text: str) -> None:
        if not self._notice_pool.try_submit(partial(_try_send_text, target, text)):
            log.error("The notice queue is full: a request was dropped without a reply")


def _handle_request(request: SlackRequest, handler: RequestHandler, policy: AccessPolicy) -> None:
    """Run `handler` if `policy` authorizes `request`, else send a refusal.

    Report an exception from either of them in a reply instead of raising it.
    """
    try:
        if authorized_request := policy.authorize_request(request):
            request = authorized_request  # error messages go to its reply target too
            handler(request)
        else:
            _try_send_text(request.private_target, _EXTERNAL_USER_MESSAGE)
    except InputError as error:
        _try_send_text(request.reply_target, str(error))
    except Exception:
        # Other error messages can expose server paths and settings, so they are only logged.
        log.exception("A request failed")
        _try_send_text(request.reply_target, FAILURE_MESSAGE)


def _try_send_text(target: ReplyTarget, text: str) -> None:
    """Send `text` to `target`. Log a failure instead of raising it."""
    try:
        target.send_text(text)
    except Exception:
        log.exception("Cannot send a reply to Slack")
