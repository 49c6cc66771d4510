import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import huggingface_hub
import pytest

from s4lens.errors import ModelError
from s4lens.models.downloads import MINILM, resolve_spacy_pipeline
from s4lens.settings import Settings


@pytest.fixture
def settings():
    return Settings.load(models_dir="models")


def raise_connection_error(temp_directory, settings):
    (temp_directory / "half").touch()
    raise ConnectionError("Name or service not known")


def test_offline_error_names_model_directory(settings):
    model = replace(MINILM, download=raise_connection_error)
    with pytest.raises(ModelError, match="S4LENS_MODELS_DIR") as exc_info:
        model.fetch(settings)
    assert str(model.get_directory(settings)) in str(exc_info.value)
    assert not any(path.is_dir() for path in settings.models_dir.iterdir())

    shutil.copytree(MINILM.fetch(Settings.load()), model.get_directory(settings))
    assert model.fetch(settings) == model.get_directory(settings)


def test_concurrent_fetches_download_once(settings):
    download_directories = []

    def record_download(temp_directory, settings):
        download_directories.append(temp_directory)
        (temp_directory / "model").mkdir()
        (temp_directory / "model" / "weights").touch()
        return temp_directory / "model"

    model = replace(MINILM, download=record_download, required_files=("weights",))
    with ThreadPoolExecutor(4) as executor:
        [directory] = set(executor.map(model.fetch, [settings] * 4))
    assert len(download_directories) == 1 and os.listdir(directory) == ["weights"]


def test_download_with_checksum_mismatch_is_discarded(settings, monkeypatch):
    def write_proxy_login_page(repository, name, revision, local_dir):
        (local_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (local_dir / name).write_text("<html>Please log in</html>")

    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", str)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", write_proxy_login_page)
    with pytest.raises(ModelError, match="checksum"):
        MINILM.fetch(settings)
    assert not MINILM.get_directory(settings).exists()


def test_configured_spacy_pipeline_is_returned_unchanged():
    assert resolve_spacy_pipeline(Settings.load(spacy_model="my_pipeline")) == "my_pipeline"
