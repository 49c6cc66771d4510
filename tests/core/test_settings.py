from pathlib import Path

import pytest

from s4lens.errors import SettingsError
from s4lens.settings import Settings


def write_settings_file(text):
    Path("s4lens.toml").write_text(text, encoding="utf-8-sig")


def test_precedence_is_flags_then_environment_then_file(monkeypatch):
    write_settings_file('release = 1709\ntarget = "Cloud"\nfail_on = "hint"')
    monkeypatch.setenv("S4LENS_RELEASE", "1809")
    monkeypatch.setenv("S4LENS_FAIL_ON", "warning")
    settings = Settings.load(fail_on="never", release=None)
    assert (settings.target, settings.release, settings.fail_on) == ("cloud", "1809", "never")


def test_paths_in_settings_file_are_relative_to_its_directory(tmp_path, monkeypatch):
    write_settings_file('db = "data/team.db"')
    (tmp_path / "src").mkdir()
    monkeypatch.chdir("src")
    assert Settings.load().db == tmp_path / "data" / "team.db"
    assert Settings.load(db="mine.db").db == tmp_path / "src" / "mine.db"


@pytest.mark.parametrize(
    "line",
    [
        'llm_url = "https://llm.example/v1"',
        'llm_url = "http://localhost:80@llm.example/v1"',
        'embedding_url = "http://127.0.0.1.example:80"',
        'scheduler = "tcp://127.0.0.1:8786"',
        'spacy_model = "some_package"',
        "db = '\\\\host\\share\\graph.db'",
        "vocabulary = ['ours.toml', '//host/share/words.toml']",
    ],
)
def test_settings_file_cannot_run_code_or_set_remote_host(line):
    name = line.split()[0]
    default = getattr(Settings.load(), name)
    write_settings_file(line)
    settings = Settings.load()
    assert getattr(settings, name) == default
    assert f"S4LENS_{name.upper()}" in settings.warnings[0]


def test_settings_file_accepts_loopback_endpoint():
    write_settings_file('llm_url = "http://127.0.0.1:8080/v1"')
    assert Settings.load().llm_url == "http://127.0.0.1:8080/v1"


def test_repr_omits_api_key():
    assert "hunter2" not in repr(Settings.load(llm_key="hunter2"))


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("relase = 1709", "Did you mean release"),
        ("release = 1999", "one of 1511"),
        ("workers = 0", "above 0"),
        ("db = [", "Cannot read"),
        ('[overrides.KONV]\nstatus = "removed"', "KONV needs a reason"),
        ('[overrides.KONV]\nreason = "x"\nstatus = "fine"', "status of KONV"),
        ('[overrides.KONV]\nreason = "x"\nsuccessor = "Z"', "KONV has unknown key successor"),
    ],
)
def test_invalid_setting_raises_descriptive_error(text, expected_message):
    write_settings_file(text)
    with pytest.raises(SettingsError, match=expected_message):
        Settings.load()
