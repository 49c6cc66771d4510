"""Embedders and cross-encoders from sentence-transformers, on a GPU if available."""

from collections.abc import Sequence
from functools import cache
from typing import Any, override

from s4lens.errors import ModelError
from s4lens.models.embedder import Embedder, Vectors, normalize_rows
from s4lens.models.hub import configure_hub
from s4lens.network import describe_network_failure
from s4lens.settings import Settings


class TransformerEmbedder(Embedder):
    """An embedder backed by a sentence-transformers model."""

    def __init__(self, name: str, model: str, settings: Settings) -> None:
        self.name = name
        self._model = _load_model("SentenceTransformer", model, settings)

    @override
    def embed(self, texts: Sequence[str]) -> Vectors:
        return self._encode_texts(self._model.encode_query, texts)

    @override
    def _embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._encode_texts(self._model.encode_document, texts)

    def _encode_texts(self, encode: Any, texts: Sequence[str]) -> Vectors:
        # `encode` does not return a 2-D array for an empty list.
        vectors = encode(list(texts) or [""], batch_size=64, show_progress_bar=False)
        return normalize_rows(vectors[: len(texts)])


@cache
def load_cross_encoder(model: str, settings: Settings) -> Any:
    """Return the cross-encoder `model`, cached per process.

    A missing model is downloaded with the TLS trust of `settings`. Raise `ModelError` if the model
    cannot be loaded.
    """
    return _load_model("CrossEncoder", model, settings)


def _load_model(class_name: str, model: str, settings: Settings) -> Any:
    configure_hub(settings)
    try:
        import sentence_transformers
    except ImportError:
        raise ModelError(
            f"The model {model} requires an optional dependency. In the s4lens directory, run: "
            'pip install ".[sentence-transformers]"'
        ) from None
    model_class = getattr(sentence_transformers, class_name)
    try:
        try:
            return model_class(model, local_files_only=True)  # no network request
        except OSError:
            return model_class(model)
    except Exception as error:  # from the hub, its HTTP client, transformers or torch
        raise ModelError(
            f"Cannot load the model {model}: {describe_network_failure(error)}\n"
            "For offline use, specify a local model directory instead of the model name."
        ) from error
