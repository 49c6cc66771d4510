"""Parsing of OpenAI-compatible endpoint URLs, including Azure's deployment and v1 URLs."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlsplit, urlunsplit

_OPERATION_SUFFIX_PATTERN = re.compile(r"/(?:chat/completions|embeddings|responses)$")
_AZURE_SUFFIX_PATTERN = re.compile(r"/openai(?:/.*)?$")
_DEPLOYMENT_SUFFIX_PATTERN = re.compile(r"/openai/deployments/([^/]+)$")
_AZURE_DOMAINS = (".openai.azure.com", ".services.ai.azure.com")
_V1_API_VERSIONS = ("v1", "preview")


@dataclass(frozen=True)
class EndpointUrl:
    """A parsed endpoint URL and its authentication scheme."""

    base_url: str = field(repr=False)  # without the operation's path and the query
    query: dict[str, str] = field(repr=False)
    deployment: str | None
    uses_api_key_header: bool  # Azure's dated APIs take only Entra ID tokens as `Bearer`

    @property
    def display_url(self) -> str:
        """The `base_url` without the user name and password."""
        parts = urlsplit(self.base_url)
        return urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2]))


def parse_endpoint_url(
    url: str, model: str, api_version: str | None = None, *, override_deployment: bool = False
) -> EndpointUrl:
    """Parse `url`, a base URL or the full URL of an operation, and keep its query.

    `api_version` overrides the query's `api-version`. With a dated Azure API version, `model`
    becomes the deployment if `url` is a resource root or `api_version` is given, except in
    Foundry's `/models` URLs. Without a dated version, an Azure resource root gets the path
    `/openai/v1`. `override_deployment` replaces any deployment in `url` with `model`.
    """
    parts = urlsplit(url)
    path = _OPERATION_SUFFIX_PATTERN.sub("", parts.path.rstrip("/"))
    query = dict(parse_qsl(parts.query, keep_blank_values=True))
    if api_version:
        query["api-version"] = api_version
    version = query.get("api-version")
    has_dated_version = bool(version) and version not in _V1_API_VERSIONS
    is_resource_root = not path or path.endswith("/openai")
    is_foundry = has_dated_version and path.endswith("/models")
    prefix = _AZURE_SUFFIX_PATTERN.sub("", path)

    if (override_deployment and _DEPLOYMENT_SUFFIX_PATTERN.search(path)) or (
        has_dated_version and not is_foundry and (api_version or is_resource_root)
    ):
        path = f"{prefix}/openai/deployments/{quote(model, safe='')}"
    elif is_resource_root and (version or (parts.hostname or "").endswith(_AZURE_DOMAINS)):
        path = f"{prefix}/openai/v1"

    match = _DEPLOYMENT_SUFFIX_PATTERN.search(path)
    return EndpointUrl(
        base_url=urlunsplit((parts.scheme, parts.netloc, path, "", "")),
        query=query,
        deployment=unquote(match[1]) if match else None,
        uses_api_key_header=is_foundry or bool(match and version),
    )
