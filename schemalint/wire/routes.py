"""Which API a request is for, by the end of its path. Hosts put what they like before that."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from schemalint.wire.apis import ApiName

_GEMINI: ApiName = "gemini-generate-content"
_PATHS: dict[ApiName, str] = {
    "openai-chat": r"/chat/completions",
    "openai-responses": r"/responses(/input_tokens|/compact)?",
    "anthropic-messages": (
        r"/messages(/count_tokens)?"
        r"|/publishers/anthropic/models/(?P<model>[^/]+):(rawPredict|streamRawPredict)"
    ),
    _GEMINI: r"/(?P<model>[^/]+):(generateContent|streamGenerateContent|countTokens)",
    "gemini-interactions": r"/interactions",
}
_ASSISTANTS = r"/threads/[^/]+/messages/?$"  # OpenAI's, which only look like Anthropic's


class Route(NamedTuple):
    api: ApiName
    model: str | None  # if the path names it
    is_streamed: bool  # if the path says so; otherwise the body may
    # Whether a stream starts with an event of its own, before the model has written anything.
    has_opening_event: bool
    takes_comments: bool  # whether its SDKs skip a comment in a stream
    inner_key: str | None = None  # under which the body may hold the whole request


def route_of(path: str) -> Route | None:
    if re.search(_ASSISTANTS, path):
        return None
    for api, ending in _PATHS.items():
        if found := re.search(f"(?:{ending})/?$", path):
            model = found.groupdict().get("model")
            is_streamed = ":stream" in found[0]
            inner_key = "generateContentRequest" if ":countTokens" in found[0] else None
            is_usual = api != _GEMINI
            return Route(api, model and unquote(model), is_streamed, is_usual, is_usual, inner_key)
    return None
