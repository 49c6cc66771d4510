import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Isolate the tests from the developer's settings, except for the model locations.
for name in [name for name in os.environ if name.startswith("S4LENS_")]:
    if name not in ("S4LENS_MODELS_DIR", "S4LENS_SPACY_MODEL"):
        del os.environ[name]


@pytest.fixture(autouse=True)
def _empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_runtest_setup(item):
    """Skip an `item` marked `sentence_transformers` unless `-m` selects exactly that marker."""
    marker = "sentence_transformers"
    if item.get_closest_marker(marker) and item.config.option.markexpr != marker:
        pytest.skip(f"select it with -m {marker}")
