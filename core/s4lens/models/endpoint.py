"""Embeddings from an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from functools import partial
from typing import override

import numpy as np
import openai

from s4lens.errors import ModelError
from s4lens.models.client import open_client
from s4lens.models.embedder import Embedder, Vectors, normalize_rows
from s4lens.models.endpoint_url import parse_endpoint_url
from s4lens.models.llm_errors import ErrorContext, translate_endpoint_error
from s4lens.models.retry import call_with_retries
from s4lens.settings import Settings

# Well below OpenAI's per-request limits of 2,048 texts and 300,000 tokens.
_BATCH_SIZE, _MAX_TEXT_CHARS = 256, 1000
_TIMEOUT_SECONDS, _MAX_ATTEMPTS, _INITIAL_RETRY_DELAY_SECONDS = 60, 5, 0.5


class EndpointEmbedder(Embedder):
    """An embedder that sends batched requests to `settings.embedding_url`."""

    def __init__(self, name: str, model: str, settings: Settings) -> None:
        url = parse_endpoint_url(settings.embedding_url or "", model)
        self.name = name
        self._model, self._url = model, url.display_url
        self._client = open_client(url, settings.embedding_key, _TIMEOUT_SECONDS, settings)
        self._error_context = ErrorContext(
            endpoint_name=f"embedding endpoint {self._url}",
            url_setting="embedding_url",
            key_setting="S4LENS_EMBEDDING_KEY",
            model_setting=f"the embedder {name}",
            timeout_seconds=_TIMEOUT_SECONDS,
        )

    @override
    def embed(self, texts: Sequence[str]) -> Vectors:
        # The API rejects empty strings.
        inputs = [text[:_MAX_TEXT_CHARS].strip() or "-" for text in texts]
        batches = [
            call_with_retries(
                partial(self._request_embeddings, inputs[start : start + _BATCH_SIZE]),
                _MAX_ATTEMPTS,
                _INITIAL_RETRY_DELAY_SECONDS,
            )
            for start in range(0, len(inputs), _BATCH_SIZE)
        ]
        return np.concatenate(batches) if batches else np.empty((0, 0), np.float32)

    def _request_embeddings(self, texts: list[str]) -> Vectors:
        try:
            response = self._client.embeddings.create(model=self._model, input=texts)
            rows = sorted(response.data, key=lambda row: row.index)
            matrix = np.array([row.embedding for row in rows], np.float32).reshape(len(rows), -1)
        except (openai.OpenAIError, UnicodeEncodeError) as error:
            raise translate_endpoint_error(error, self._error_context) from error
        except (AttributeError, TypeError, ValueError) as error:
            raise ModelError(f"The response from {self._url} contains no embeddings.") from error
        if len(matrix) != len(texts) or not matrix.size or not np.isfinite(matrix).all():
            raise ModelError(f"The response from {self._url} has missing or non-finite vectors.")
        return normalize_rows(matrix)
