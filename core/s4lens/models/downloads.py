"""Pinned models, downloaded once and cached in the models directory."""

import hashlib
import importlib.util
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from s4lens.errors import ModelError, SettingsError
from s4lens.models.hub import configure_hub
from s4lens.network import describe_network_failure
from s4lens.settings import Settings

SPACY_PACKAGE, _SPACY_VERSION = "en_core_web_sm", "3.8.0"
SPACY_ARCHIVE = f"spacy-model-{SPACY_PACKAGE}-{_SPACY_VERSION}-pyhd8ed1ab_0.conda"
_SPACY_SHA256 = "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121"

MINILM_ONNX_FILE, MINILM_TOKENIZER_FILE = "onnx/model_quantized.onnx", "tokenizer.json"
_MINILM_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_MINILM_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MINILM_SHA256 = {
    MINILM_ONNX_FILE: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    MINILM_TOKENIZER_FILE: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}


@dataclass(frozen=True)
class PinnedModel:
    """A model that is installed atomically into a subdirectory of the models directory."""

    name: str
    source_description: str  # shown in error messages
    # Downloads into a temporary directory and returns the model's subdirectory.
    download: Callable[[Path, Settings], Path]
    required_files: tuple[str, ...]

    def get_directory(self, settings: Settings) -> Path:
        """Return this model's path in the models directory of `settings`."""
        return get_models_directory(settings) / self.name

    def is_downloaded(self, settings: Settings) -> bool:
        """Return whether all `required_files` exist in the models directory of `settings`."""
        return all(
            os.path.isfile(self.get_directory(settings) / name) for name in self.required_files
        )

    def fetch(self, settings: Settings) -> Path:
        """Return this model's directory for `settings`, downloading the model if it is missing.

        Raise `ModelError` if the installation fails. A `SettingsError` propagates unchanged.
        """
        directory = self.get_directory(settings)
        if not self.is_downloaded(settings):
            try:
                self._install(settings)
            except SettingsError:
                raise
            except Exception as error:  # the download libraries share no base exception
                raise ModelError(
                    f"Cannot download the model {self.name}: {describe_network_failure(error)}\n"
                    f"For offline use, copy {self.name} from the models directory of another "
                    "machine (`s4lens doctor --download` populates it and prints its path) to "
                    f"{directory}, or set S4LENS_MODELS_DIR to a directory that contains it. "
                    f"The model is {self.source_description}."
                ) from error
        return directory

    def _install(self, settings: Settings) -> None:
        from filelock import FileLock

        directory = self.get_directory(settings)
        directory.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(directory.parent / f"{self.name}.lock"):
            if self.is_downloaded(settings):
                return
            print(
                f"Downloading {self.name} to {directory.parent} (first use only).", file=sys.stderr
            )
            temp_directory = directory.with_name(f"{self.name}.partial")
            # Remove the partial files of an interrupted download.
            shutil.rmtree(temp_directory, ignore_errors=True)
            temp_directory.mkdir()
            try:
                downloaded_directory = self.download(temp_directory, settings)
                shutil.rmtree(directory, ignore_errors=True)
                downloaded_directory.rename(directory)
            finally:
                shutil.rmtree(temp_directory, ignore_errors=True)


def get_models_directory(settings: Settings) -> Path:
    """Return `settings.models_dir`, or the default in the user's cache directory."""
    from platformdirs import user_cache_path

    return settings.models_dir or user_cache_path("s4lens", appauthor=False) / "models"


def resolve_spacy_pipeline(settings: Settings) -> str:
    """Return the pipeline name or path to pass to `spacy.load`.

    Prefer `settings.spacy_model`, then an installed `SPACY_PACKAGE`, then the pinned model, which
    is downloaded if missing. Raise `ModelError` if that download fails.
    """
    return find_user_spacy_pipeline(settings) or str(SPACY.fetch(settings))


def find_user_spacy_pipeline(settings: Settings) -> str | None:
    """Return `settings.spacy_model`, else `SPACY_PACKAGE` if it is installed, else None."""
    installed_package = SPACY_PACKAGE if importlib.util.find_spec(SPACY_PACKAGE) else None
    return settings.spacy_model or installed_package


def find_corrupt_minilm_files(directory: Path) -> list[str]:
    """Return the MiniLM files in `directory` whose SHA-256 differs from the pinned value.

    Raise `OSError` if a file is missing or unreadable.
    """
    return [
        name
        for name, checksum in _MINILM_SHA256.items()
        if hashlib.sha256((directory / name).read_bytes()).hexdigest() != checksum
    ]


def _download_minilm(temp_directory: Path, settings: Settings) -> Path:
    configure_hub(settings)
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    # When offline, this fails immediately, whereas a download would retry for about 30 seconds.
    get_hf_file_metadata(
        hf_hub_url(_MINILM_REPOSITORY, MINILM_ONNX_FILE, revision=_MINILM_REVISION)
    )
    directory = temp_directory / "model"
    for name in _MINILM_SHA256:
        hf_hub_download(_MINILM_REPOSITORY, name, revision=_MINILM_REVISION, local_dir=directory)
    if corrupt_files := find_corrupt_minilm_files(directory):
        raise ValueError(f"{corrupt_files[0]} does not match its checksum")
    shutil.rmtree(directory / ".cache", ignore_errors=True)
    return directory


def _download_spacy(temp_directory: Path, settings: Settings) -> Path:
    from s4lens.models.conda import download_package

    package_directory = download_package(SPACY_ARCHIVE, _SPACY_SHA256, temp_directory, settings)
    return package_directory / "site-packages" / SPACY_PACKAGE / SPACY.name


SPACY = PinnedModel(
    f"{SPACY_PACKAGE}-{_SPACY_VERSION}",
    f"spaCy's pipeline of that name, from conda-forge's spacy-model-{SPACY_PACKAGE}",
    _download_spacy,
    ("config.cfg", "meta.json", "parser/model"),
)
MINILM = PinnedModel(
    "all-MiniLM-L6-v2",
    f"{' and '.join(_MINILM_SHA256)} of huggingface.co/{_MINILM_REPOSITORY}",
    _download_minilm,
    tuple(_MINILM_SHA256),
)
