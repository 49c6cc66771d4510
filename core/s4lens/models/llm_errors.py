"""Errors of model endpoints. Messages omit the endpoint's text, which can echo the key."""

import re
from dataclasses import dataclass

import httpx2
import openai

from s4lens.errors import ModelError
from s4lens.network import describe_certificate_failure

_ERROR_CODE_PATTERN = re.compile(r"[A-Za-z_]{3,40}")
_DECIMAL_PATTERN = re.compile(r"[0-9]+(?:\.[0-9]+)?")
# Gateways replace the provider's error code, so search the whole body, including the messages.
_CONTENT_POLICY_PATTERN = re.compile(
    r"\b(?:content_filter|invalid_prompt|content_policy_violation|ResponsibleAIPolicyViolation"
    r"|ContentPolicyViolationError|content management policy|violating our usage policy)\b"
)
_PROXY_AUTH_HINT = "Set HTTPS_PROXY to http://USER:PASSWORD@HOST:PORT."


class InvalidResponseError(ModelError):
    """A failure specific to one prompt or response. Other prompts may succeed."""


class TransientError(ModelError):
    """A temporary failure. The same request may succeed on retry."""

    retry_after: float | None = None  # seconds, from the Retry-After header


@dataclass(frozen=True)
class ErrorContext:
    """The name of an endpoint in error messages, and the settings that configure it."""

    endpoint_name: str
    url_setting: str
    key_setting: str
    model_setting: str
    timeout_seconds: float
    timeout_setting: str | None = None
    context_setting: str | None = None


def translate_endpoint_error(error: Exception, context: ErrorContext) -> ModelError:
    """Convert `error`, from the OpenAI client or response parsing, to a `ModelError`.

    The result is a `TransientError` if a retry may succeed, or an `InvalidResponseError` if the
    endpoint rejected only this prompt. `context` supplies the endpoint and setting names for the
    message.
    """
    name = context.endpoint_name
    if failure := describe_certificate_failure(error):
        return ModelError(f"Cannot connect to the {name}. {failure}")
    if isinstance(error.__cause__, httpx2.ProxyError):
        return _translate_proxy_error(error.__cause__, name)
    is_connect_timeout = isinstance(error.__cause__, httpx2.ConnectTimeout)
    if isinstance(error, TimeoutError | openai.APITimeoutError) and not is_connect_timeout:
        hint = f" Increase {context.timeout_setting}." if context.timeout_setting else ""
        timeout_seconds = context.timeout_seconds
        return TransientError(
            f"The {name} did not finish within {timeout_seconds:g} seconds.{hint}"
        )
    if isinstance(error, openai.APIConnectionError):
        return TransientError(
            f"The connection to the {name} failed. Check {context.url_setting} and HTTPS_PROXY."
        )
    if isinstance(error, openai.APIError) and (rejection := _classify_rejection(error, context)):
        return rejection
    if isinstance(error, openai.APIStatusError):
        return _translate_status_error(error, context)
    if isinstance(error, UnicodeEncodeError):
        return ModelError(f"{context.key_setting} contains non-ASCII characters.")
    return TransientError(f"The response of the {name} is incomplete or malformed.")


def is_content_policy_error(error: openai.APIError) -> bool:
    """Return whether the body of `error` reports a content filter rejection."""
    return bool(_CONTENT_POLICY_PATTERN.search(str(error.body)))


def _classify_rejection(error: openai.APIError, context: ErrorContext) -> ModelError | None:
    """Return a `ModelError` for a quota, content filter or context length `error`, else None."""
    name = context.endpoint_name
    if "insufficient_quota" in (error.code, error.type):
        return ModelError(
            f"The {name} reports insufficient_quota. "
            f"Check the billing of the account that owns {context.key_setting}."
        )
    if is_content_policy_error(error):
        return InvalidResponseError(f"The content filter of the {name} rejected the text.")
    if error.code == "context_length_exceeded":
        hint = f", or reduce {context.context_setting}" if context.context_setting else ""
        return InvalidResponseError(
            f"The request exceeds the context window of the {name}. "
            f"Check {context.model_setting}{hint}."
        )
    return None


def _translate_proxy_error(error: httpx2.ProxyError, endpoint_name: str) -> ModelError:
    status_match = re.match(r"\d{3}", str(error))
    if status_match and status_match[0] == "407":
        return ModelError(f"The proxy requires authentication (HTTP 407). {_PROXY_AUTH_HINT}")
    error_type = TransientError if status_match and int(status_match[0]) >= 500 else ModelError
    detail = f" with HTTP {status_match[0]}" if status_match else ""
    return error_type(
        f"The proxy rejected the connection to the {endpoint_name}{detail}. "
        "Check HTTPS_PROXY and NO_PROXY."
    )


def _translate_status_error(error: openai.APIStatusError, context: ErrorContext) -> ModelError:
    status = error.status_code
    code = f" ({error.code})" if _ERROR_CODE_PATTERN.fullmatch(error.code or "") else ""
    hint = _get_error_hint(error, context)
    message = f"The {context.endpoint_name} returned HTTP {status}{code}. {hint}".strip()
    if status not in (408, 409, 429) and status < 500:
        return ModelError(message)
    transient_error = TransientError(message)
    transient_error.retry_after = _parse_retry_after(error.response.headers)
    return transient_error


def _get_error_hint(error: openai.APIStatusError, context: ErrorContext) -> str:
    url_setting, key_setting, model_setting = (
        context.url_setting,
        context.key_setting,
        context.model_setting,
    )
    match error.status_code:
        case _ if error.code == "DeploymentNotFound":
            return f"Check the deployment name in {url_setting}, or else in {model_setting}."
        case _ if error.code == "model_not_found":
            return f"Check {model_setting}."
        case 400 | 413 | 422:
            is_length_error = re.search(r"context|token|too (?:long|large)", error.message, re.I)
            if context.context_setting and (is_length_error or error.status_code == 413):
                return f"Check that {context.context_setting} fits {model_setting}."
            return f"Check that {model_setting} supports this API."
        case 401:
            return f"Check {key_setting}."
        case 403:
            return f"Check that {key_setting} has access to {model_setting} from this network."
        case 404 | 405:
            return (
                f"Check {model_setting} and {url_setting}, "
                "which usually ends in /v1 or has Azure's api-version."
            )
        case 407:
            return _PROXY_AUTH_HINT
        case 429:
            return "The rate limit is exceeded."
        case status if 300 <= status < 400:
            return f"Redirects are not followed. Check {url_setting}."
    return ""


def _parse_retry_after(headers: httpx2.Headers) -> float | None:
    for header, units_per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if _DECIMAL_PATTERN.fullmatch(value := headers.get(header, "")):
            return float(value) / units_per_second
    return None
