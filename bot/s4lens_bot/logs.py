"""Logging configuration that excludes tokens, questions, code and document text."""

import logging
import traceback
from typing import Any, override

from slack_sdk.errors import SlackApiError, SlackRequestError

from s4lens.errors import S4LensError
from s4lens_bot.workspace import get_slack_error_code


class _RedactingFormatter(logging.Formatter):
    @override
    def formatException(self, ei: Any) -> str:
        """Format the exc_info tuple `ei`, without exception messages that may contain user data."""
        error_type, error, error_traceback = ei
        if isinstance(error, SlackApiError):
            return f"Slack API error: {get_slack_error_code(error)}"
        if isinstance(error, S4LensError | SlackRequestError | OSError):
            return f"{error_type.__name__}: {error}"
        return "".join(traceback.format_tb(error_traceback)) + str(error_type.__name__)


def configure_logging() -> None:
    """Log to stderr: the bot's records from level INFO, those of libraries from ERROR."""
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter("%(asctime)s %(levelname)s %(message)s"))
    # Below level ERROR, the libraries log complete payloads.
    logging.basicConfig(handlers=[handler], level=logging.ERROR)
    logging.getLogger("slack_bolt").setLevel(logging.ERROR)
    logging.getLogger("s4lens_bot").setLevel(logging.INFO)
