"""Where an API's requests go and how they carry the key, on clouds that differ from its maker.

Each function does as that cloud's official SDK does.
"""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple
from urllib.parse import parse_qs, quote, urlsplit

from schemalint.errors import UsageError
from schemalint.jsondata import Json, without
from schemalint.wire.endpoints import Endpoint, get_endpoint


class BareRequest(NamedTuple):
    path: str
    headers: dict[str, str]
    body: Json  # without the tools


def route(
    url: str, api: str, model: str, key: str | None, platform: str | None = None
) -> BareRequest:
    """The request for a base URL. With no `platform`, the URL may show which one is meant."""
    if ".." in model.split("/"):
        raise UsageError('the name of a model may not hold ".."')
    endpoint, parts = get_endpoint(api), urlsplit(url)
    base = parts.path.rstrip("/").removesuffix(endpoint.path)
    platform = platform or _platform_of(url)
    # Azure's newer /openai/v1 takes OpenAI's own client.
    if platform == "azure" and api.startswith("openai") and not base.endswith("/openai/v1"):
        if "api-version" not in parse_qs(parts.query):
            raise UsageError("for Azure, --url has to end in /openai/v1, or have ?api-version=DATE")
        return _azure(endpoint, base, model, key)
    if platform == "vertex" and api in _ON_VERTEX:
        return _ON_VERTEX[api](endpoint, base, model, key)
    return BareRequest(
        endpoint.path_for(base, model), endpoint.headers_for(key), endpoint.body(model)
    )


def platform_among(words: Collection[str]) -> str | None:
    """The platform of a target that only one serves, from the words that it is known as."""
    return "vertex" if "vertex" in words else None


def _platform_of(url: str) -> str | None:
    parts = urlsplit(url)
    host = parts.hostname or ""
    if re.search(r"\baiplatform\..*googleapis\.com$", host) or "/locations/" in parts.path:
        return "vertex"
    # Azure's other model servers take an api-version too, but at OpenAI's own paths.
    is_plain = not parts.path.strip("/") or "/openai" in parts.path
    is_azure = re.search(r"\.(openai|cognitiveservices)\.azure\.(com|us|cn)$", host)
    return "azure" if is_azure or (is_plain and "api-version" in parse_qs(parts.query)) else None


def _azure(endpoint: Endpoint, base: str, model: str, key: str | None) -> BareRequest:
    root, _, deployment = re.sub(r"/openai$", "", base).partition("/openai/deployments/")
    path = f"{root}/openai"
    if endpoint.path == "/chat/completions":
        path += f"/deployments/{deployment or quote(model, safe='')}"
    is_token = re.fullmatch(r"eyJ[\w-]*\.[\w-]+\.[\w-]*", key or "")  # of Microsoft Entra
    headers = {"api-key": key} if key and not is_token else endpoint.headers_for(key)
    return BareRequest(path + endpoint.path, headers, endpoint.body(model))


def _gemini_on_vertex(endpoint: Endpoint, base: str, model: str, key: str | None) -> BareRequest:
    name = model
    if not model.startswith(("projects/", "publishers/", "models/")):
        publisher, _, own = model.partition("/") if "/" in model else ("google", "", model)
        name = f"publishers/{publisher}/models/{own}"
    path = f"{_with_version(base, 'v1beta1')}/{quote(name, safe='/@')}:generateContent"
    is_token = key and key.startswith("ya29.")  # as `gcloud auth print-access-token` gives
    headers = _bearer(key) if is_token else endpoint.headers_for(key)
    return BareRequest(path, headers, endpoint.body(model))


def _claude_on_vertex(endpoint: Endpoint, base: str, model: str, key: str | None) -> BareRequest:
    if "/locations/" not in base:
        raise UsageError("for Claude on Vertex, --url has to end in /v1/projects/P/locations/L")
    path = f"{_with_version(base, 'v1')}/publishers/anthropic/models/{quote(model, safe='@')}"
    version = {"anthropic_version": endpoint.headers["anthropic-version"]}
    body = without(endpoint.body(model), "model") | version
    return BareRequest(f"{path}:rawPredict", _bearer(key), body)


def _with_version(base: str, version: str) -> str:
    start, projects, rest = base.partition("/projects/")
    return base if re.search(r"/v1(beta1)?$", start) else f"{start}/{version}{projects}{rest}"


def _bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


_ON_VERTEX: dict[str, Callable[[Endpoint, str, str, str | None], BareRequest]] = {
    "gemini-generate-content": _gemini_on_vertex,
    "anthropic-messages": _claude_on_vertex,
}
