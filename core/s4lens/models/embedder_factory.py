"""Embedder construction by name. Model libraries are imported lazily."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from s4lens.errors import SettingsError
from s4lens.models.downloads import MINILM
from s4lens.settings import Settings

if TYPE_CHECKING:
    from s4lens.models.embedder import Embedder

DEFAULT_EMBEDDER = MINILM.name
TRANSFORMER_PROVIDER, ENDPOINT_PROVIDER = "sentence-transformers", "openai"

_load_lock = threading.Lock()


def validate_embedder_name(name: str, settings: Settings) -> None:
    """Raise `SettingsError` if `name` is unknown or requires a URL that `settings` lacks."""
    provider, _, model = name.partition(":")
    if name != DEFAULT_EMBEDDER and not (
        model and provider in (TRANSFORMER_PROVIDER, ENDPOINT_PROVIDER)
    ):
        raise SettingsError(
            f"Unknown embedder {name}. "
            f"Use {DEFAULT_EMBEDDER}, {TRANSFORMER_PROVIDER}:MODEL or {ENDPOINT_PROVIDER}:MODEL."
        )
    if provider == ENDPOINT_PROVIDER and not settings.embedding_url:
        raise SettingsError(f"The embedder {name} requires an endpoint. Set S4LENS_EMBEDDING_URL.")


def load_embedder(name: str, settings: Settings) -> Embedder:
    """Return the embedder `name`, configured by `settings` and cached per process.

    A missing local model is downloaded. Raise `SettingsError` if `validate_embedder_name` rejects
    `name`, and `ModelError` if the model cannot be loaded.
    """
    validate_embedder_name(name, settings)
    if name == DEFAULT_EMBEDDER:
        model_directory = MINILM.fetch(settings)
        with _load_lock:
            return _load_minilm(model_directory)
    with _load_lock:
        return _load_configured_embedder(name, settings)


@lru_cache(maxsize=4)
def _load_minilm(model_directory: Path) -> Embedder:
    from s4lens.models.minilm import MiniLM

    return MiniLM(model_directory)


@lru_cache(maxsize=4)
def _load_configured_embedder(name: str, settings: Settings) -> Embedder:
    provider, _, model = name.partition(":")
    if provider == TRANSFORMER_PROVIDER:
        from s4lens.models.transformer import TransformerEmbedder

        return TransformerEmbedder(name, model, settings)
    from s4lens.models.endpoint import EndpointEmbedder

    return EndpointEmbedder(name, model, settings)
