"""Resolution of the ingest configuration from the settings and the database."""

from s4lens import __version__
from s4lens.errors import SettingsError
from s4lens.extraction.options import ExtractionOptions
from s4lens.indexing.tasks import IngestConfig, compute_digest
from s4lens.models.embedder_factory import DEFAULT_EMBEDDER, validate_embedder_name
from s4lens.settings import Settings
from s4lens.store.database import Database
from s4lens.store.inventory import get_vector_space


def build_ingest_config(settings: Settings, embedder_name: str) -> IngestConfig:
    """Validate `embedder_name` and return the ingest configuration for it and `settings`."""
    validate_embedder_name(embedder_name, settings)
    options = ExtractionOptions.from_settings(settings)
    llm_model = settings.llm_model if settings.extractor != "parser" else None
    extraction_settings = (settings.extractor, llm_model, settings.spacy_model, settings.pdf_layout)
    fingerprint = compute_digest(__version__, options.fingerprint, repr(extraction_settings))
    return IngestConfig(settings, embedder_name, options, fingerprint)


def resolve_embedder_name(settings: Settings, database: Database) -> str:
    """Return the embedder of the vectors in `database`, else the one in `settings` or the default.

    Raise SettingsError if `settings` selects another embedder than the stored one: changing it
    requires a reindex.
    """
    vector_space = get_vector_space(database)
    if vector_space and settings.embedder not in (None, vector_space.embedder):
        raise SettingsError(
            f"The database's vectors are from {vector_space.embedder}, but the embedder setting is "
            f"{settings.embedder}. Run `s4lens reindex` to rebuild them, or unset `embedder`."
        )
    return vector_space.embedder if vector_space else settings.embedder or DEFAULT_EMBEDDER
