"""Each supported URL form resolves to the right request path and authentication header."""

import pytest

from s4lens.models.endpoint_url import parse_endpoint_url
from s4lens.models.llm import LanguageModel, Prompt
from s4lens.settings import Settings

PROMPT = Prompt("Greet.", {"name": "Ada"})
VERSION_QUERY = "?api-version=2025-01-01-preview"
CHAT_PATH = "/chat/completions"
TARGET_PATH = f"/openai/deployments/prod{CHAT_PATH}{VERSION_QUERY}"


@pytest.mark.parametrize(
    ("path", "expected_path", "expected_header"),
    [
        (TARGET_PATH, TARGET_PATH, "api-key"),
        (f"/gateway{TARGET_PATH}&team=erp", f"/gateway{TARGET_PATH}&team=erp", "api-key"),
        (f"/openai/deployments/prod/{VERSION_QUERY}", TARGET_PATH, "api-key"),
        (f"/{VERSION_QUERY}", f"/openai/deployments/writer{CHAT_PATH}{VERSION_QUERY}", "api-key"),
        (
            f"/openai/responses{VERSION_QUERY}",
            f"/openai/deployments/writer{CHAT_PATH}{VERSION_QUERY}",
            "api-key",
        ),
        (f"/models{CHAT_PATH}{VERSION_QUERY}", f"/models{CHAT_PATH}{VERSION_QUERY}", "api-key"),
        ("/openai/v1/", f"/openai/v1{CHAT_PATH}", "authorization"),
        ("/openai?api-version=v1", f"/openai/v1{CHAT_PATH}?api-version=v1", "authorization"),
        ("/v1beta/openai/", f"/v1beta/openai{CHAT_PATH}", "authorization"),
        (f"/v1{CHAT_PATH}?team=erp", f"/v1{CHAT_PATH}?team=erp", "authorization"),
    ],
)
def test_url_resolves_to_path_and_key_header(llm, path, expected_path, expected_header):
    llm.set_responses("Hello.")
    settings = Settings.load(llm_url=llm.url.removesuffix("/v1") + path, llm_key="secret")
    LanguageModel(settings).complete(PROMPT)
    (request,) = llm.requests
    assert request.path == expected_path
    assert [name for name, value in request.headers.items() if "secret" in value] == [
        expected_header
    ]


def test_judge_model_overrides_url_deployment(llm):
    llm.set_responses("Hello.")
    settings = Settings.load(llm_url=llm.url.removesuffix("/v1") + TARGET_PATH)
    LanguageModel(settings, "judge").complete(PROMPT)
    assert llm.requests[0].path == TARGET_PATH.replace("prod", "judge")


def test_azure_resource_without_api_version_uses_v1_api():
    url = parse_endpoint_url("https://resource.openai.azure.com/", "writer")
    assert url.base_url == "https://resource.openai.azure.com/openai/v1"


def test_display_url_omits_credentials():
    url = parse_endpoint_url("http://user:secret@localhost:1/v1?key=secret", "writer")
    assert url.display_url == "http://localhost:1/v1"
