"""How to put tools to each API over HTTP at the least cost, and how to read its answer."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

import msgspec

from schemalint import jsondata
from schemalint.errors import UsageError
from schemalint.jsondata import Json, objects, section
from schemalint.text import series

_PROMPT = "Say OK."
_MESSAGES = [{"role": "user", "content": _PROMPT}]

# Some servers use the status of a refusal for other news. These phrases tell them apart.
ABOUT_THE_ACCOUNT = re.compile(
    r"credit balance|insufficient[ _](quota|balance|funds|credits)|exceeded your current quota"
    r"|quota exceeded|budget has been exceeded|usage limits?\b|rate[ _]limit[ _](reached|exceeded)"
    r"|api[ _]key[ _](not valid|invalid|expired)|(invalid|incorrect) api key"
    r"|too many requests|\boverloaded\b|content[ _](filter|management policy)",
    re.IGNORECASE,
)
ABOUT_THE_LENGTH = re.compile(
    r"context[ _](length|size|window)|prompt is too long|input token count|too many tokens",
    re.IGNORECASE,
)
# The server took the tools, and then its model could do nothing with so few tokens.
ABOUT_THE_OUTPUT = re.compile(r"model output limit was reached|tool_use_failed")


class Endpoint(msgspec.Struct, frozen=True):
    path: str  # after the base URL that the provider's SDK takes
    key_headers: Mapping[str, str]  # what stands before the key in each
    body: Callable[[str], Json]  # for a model
    # Ways to ask for the shortest answer, the best first. Models differ in which they take.
    brevities: tuple[Json, ...]
    has_answer: Callable[[Json], bool]  # whether the body shows that the model ran
    headers: Mapping[str, str] = {}

    def path_for(self, base: str, model: str) -> str:
        path = self.path
        if path.startswith("/v1") and re.search(r"/v1(alpha|beta)?$", base):
            path = path[path.index("/", 1) :]  # the base URL names the version already
        name = model if model.startswith(("models/", "tunedModels/")) else f"models/{model}"
        return base + path.format(model=quote(name, safe="/"))

    def headers_for(self, key: str | None) -> dict[str, str]:
        keyed = {name: lead + key for name, lead in self.key_headers.items()} if key else {}
        return {**self.headers, **keyed}

    def is_reply(self, value: Any) -> bool:
        return type(value) is dict and not value.get("error") and self.has_answer(value)


def _has_choice(body: Json) -> bool:
    """A router reports its provider's failure inside the choice, with status 200."""
    choice = _first_choice(body)
    has_failed = choice.get("error") or choice.get("finish_reason") == "error"
    return type(choice.get("message")) is dict and not has_failed


def _first_choice(body: Json) -> Json:
    return next((choice for _, choice in objects(body.get("choices"))), {})


def _has_output(body: Json) -> bool:
    has_ended = body.get("status") in (None, "completed", "incomplete")
    return type(body.get("output")) is list and has_ended


def _has_content(body: Json) -> bool:
    return type(body.get("content")) is list and bool(body["content"] or body.get("stop_reason"))


def _has_candidate(body: Json) -> bool:
    """A model that spends its one token on thinking gives only a count of tokens."""
    is_blocked = section(body, "promptFeedback").get("blockReason")
    candidates = [each for _, each in objects(body.get("candidates")) if each]
    return bool(candidates or section(body, "usageMetadata")) and not is_blocked


_BEARER = {"Authorization": "Bearer "}
ENDPOINTS = {
    "openai-chat": Endpoint(
        "/chat/completions",
        _BEARER,
        lambda model: {"model": model, "messages": _MESSAGES},
        (
            {"max_tokens": 1},
            {"max_completion_tokens": 1},
            {"max_completion_tokens": 1, "reasoning_effort": "none"},
            {"max_completion_tokens": 16},
        ),
        _has_choice,
    ),
    "openai-responses": Endpoint(
        "/responses",
        _BEARER,
        lambda model: {"model": model, "input": _PROMPT, "store": False},
        ({"max_output_tokens": 1}, {"max_output_tokens": 16}),
        _has_output,
    ),
    "anthropic-messages": Endpoint(
        "/v1/messages",
        _BEARER | {"x-api-key": ""},  # as the SDK sends it now, and as older gateways expect it
        lambda model: {"model": model, "messages": _MESSAGES},
        ({"max_tokens": 1},),
        _has_content,
        {"anthropic-version": "2026-10-21"},
    ),
    "gemini-generate-content": Endpoint(
        "/v1/{model}:generateContent",
        {"x-goog-api-key": ""},
        lambda model: {"contents": [{"role": "user", "parts": [{"text": _PROMPT}]}]},
        ({"generationConfig": {"maxOutputTokens": 1}},),
        _has_candidate,
    ),
}
DEFAULT_API = "openai-chat"


def get_endpoint(api: str) -> Endpoint:
    if api not in ENDPOINTS:
        raise UsageError(f"probe speaks {series(list(ENDPOINTS))}, not {api}; name one with --api")
    return ENDPOINTS[api]


def error_text(value: Any) -> str | None:
    """The server's own words in the parsed body of an error."""
    if type(value) is list and len(value) == 1:
        value = value[0]
    if type(value) is not dict:
        return None
    error = section(value, "error") or section(_first_choice(value), "error")
    # A router says only that its provider failed, and keeps that provider's words apart.
    places = (section(error, "metadata").get("raw"), error.get("message"), value.get("error"))
    said = next(filter(None, (*places, value.get("message"), value.get("detail"))), None)
    return said if said is None or type(said) is str else jsondata.encode(said).decode()
