"""Read a chat completion as a sequence of events, whether or not the endpoint streams it."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import openai
from openai.types.chat import ChatCompletion

from s4lens.errors import ModelError


class ChatEvent(NamedTuple):
    """One streamed delta, or one complete response, of a chat completion."""

    text: str
    finish_reason: str | None
    usage: tuple[int, int] | None  # prompt tokens and completion tokens


def iter_chat_events(result: Any) -> Iterator[ChatEvent]:
    """Yield the events of `result`, the return value of `chat.completions.create`.

    If a stream was requested, raise `ModelError` for an HTML body and `openai.APIError` for an
    error body.
    """
    if not isinstance(result, openai.Stream):
        yield _parse_completion(result)
        return
    with result:
        response = result.response
        content_type = response.headers.get("Content-Type", "").lower()
        # Some gateways ignore `stream`, and some send events under another content type.
        body = b"" if "event-stream" in content_type else response.read().lstrip()
        if body.startswith(b"<"):
            raise ModelError(
                "The LLM endpoint returned an HTML page. Check llm_url and the proxy settings."
            )
        if not body.startswith(b"{"):
            yield from map(_parse_chunk, result)
        elif error := (payload := json.loads(body)).get("error"):
            raise openai.APIError("The response contains an error.", response.request, body=error)
        else:
            yield _parse_completion(ChatCompletion.construct(**payload))


def _parse_completion(completion: Any) -> ChatEvent:
    choice = completion.choices[0]
    return _create_event(choice.message.content, choice.finish_reason or "stop", completion.usage)


def _parse_chunk(chunk: Any) -> ChatEvent:
    """Parse `chunk`. Azure's filter results and the usage chunk have no choices or no delta."""
    if not chunk.choices:
        return _create_event(None, None, chunk.usage)
    choice = chunk.choices[0]
    return _create_event(choice.delta and choice.delta.content, choice.finish_reason, chunk.usage)


def _create_event(text: object, finish_reason: str | None, usage: Any) -> ChatEvent:
    if not isinstance(text, str | None):
        raise TypeError(f"Expected string content, got {type(text).__name__}.")
    counts = usage and (usage.prompt_tokens, usage.completion_tokens)
    token_counts = (int(counts[0]), int(counts[1])) if counts and all(counts) else None
    return ChatEvent(text or "", finish_reason, token_counts)
